"""Bounds whatever grows and can be done without. Reviews and decisions are kept for good."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from reviewd.git.mirror import Mirror, private_ref
from reviewd.outcomes.spend import Ledger
from reviewd.records.change import Change
from reviewd.records.outcome import Outcome, Stage
from reviewd.stages import recovery
from reviewd.stages.context import StageContext
from reviewd.storage import locked, slug

EVERY = timedelta(days=1)
KEPT_AFTER_CLOSE = timedelta(days=30)
"""A change that reopens later than this is reviewed from its record, and as a whole if its old head is gone."""
UNUSED_MIRROR = timedelta(days=30)
CACHE_BYTES = 500_000_000
GC_DEADLINE = 1800.0


def run(context: StageContext, *, cache_bytes: int = CACHE_BYTES) -> Outcome:
    end = context.begin(Stage.HOUSEKEEPING)
    home = context.home
    board = context.queue.store.read()
    # What frees space comes first, because packing a mirror needs some.
    _trim_cache(home.cache, cache_bytes)
    _clear_temporaries(home.queue, home.runs)
    Ledger(home, context.clock).prune()
    context.queue.store.ensure_snapshot()
    _owe_lost_pages(context)
    expired = list(_expired(context))
    for change in expired:
        _clear_conversations(context.artifacts[change.key].folder)
    in_use = {home.repos / f"{slug(item.change.repo.url)}.git" for item in board.items.values()}
    for path in sorted(home.repos.glob("*.git")):
        if path not in in_use and _unused(path):
            _delete_mirror(path)
        else:
            _pack(Mirror(path), {private_ref(change.key, "") for change in expired})
    return end(summary="Cleared what is no longer needed")


def _owe_lost_pages(context: StageContext) -> None:
    changes = recovery.pageless(context)
    with context.queue.transaction() as board:
        recovery.owe_pages(board, (change for change in changes if change.repo.key in board.repos))


def _expired(context: StageContext) -> Iterator[Change]:
    for change_store in context.artifacts:
        change = recovery.closed(change_store)
        if change and context.clock() - (change.closed_at or change.updated_at) > KEPT_AFTER_CLOSE:
            yield change


def _clear_conversations(change_store: Path) -> None:
    for folder in (*change_store.glob("*/conversations"), *change_store.glob("steps")):
        shutil.rmtree(folder, ignore_errors=True)
    _clear_temporaries(change_store)


def _unused(mirror: Path) -> bool:
    """Every round writes a ref."""
    written = max(path.stat().st_mtime for path in (mirror, *mirror.glob("refs/*"), *mirror.glob("refs/reviewd/*")))
    return time.time() - written > UNUSED_MIRROR.total_seconds()


def _delete_mirror(path: Path) -> None:
    """Renamed first, so that a kill cannot leave half of a mirror under its name."""
    discarded = path.with_name("discarded")
    shutil.rmtree(discarded, ignore_errors=True)
    with locked(path):
        path.rename(discarded)
    shutil.rmtree(discarded)


def _pack(mirror: Mirror, expired: set[str]) -> None:
    refs = mirror.text("for-each-ref", "--format=%(refname)", "refs/reviewd/").split()
    stale = [ref for ref in refs if f"{ref.rpartition('/')[0]}/" in expired]
    with locked(mirror.path):
        if stale:
            mirror.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in stale).encode())
        # Git's own thresholds, which every other command has switched off.
        mirror.run("-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", deadline=GC_DEADLINE)


def _trim_cache(cache: Path, limit: int) -> None:
    files = []
    for path in cache.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file():
                files.append((path.stat().st_mtime, path.stat().st_size, path))
    for _, size, path in sorted(files, reverse=True):
        limit -= size
        if limit < 0:
            path.unlink(missing_ok=True)


def _clear_temporaries(*folders: Path) -> None:
    """A kill in the middle of an atomic write leaves its temporary file behind."""
    for path in (path for folder in folders for path in folder.rglob(".*.tmp")):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > EVERY.total_seconds():
                path.unlink()
