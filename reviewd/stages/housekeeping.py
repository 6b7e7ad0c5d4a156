"""The daily stage that deletes old caches, conversations and mirrors. Reviews and decisions are never deleted."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from reviewd.atlas.summaries import folders_of_other_versions
from reviewd.git.mirror import Mirror, private_ref
from reviewd.outcomes.spend import Ledger
from reviewd.records.change import Change
from reviewd.records.outcome import Outcome, Stage
from reviewd.stages import recovery, rewrites
from reviewd.stages.context import StageContext
from reviewd.storage import locked

EVERY = timedelta(days=1)
KEPT_AFTER_CLOSE = timedelta(days=30)
"""A change that reopens later than this is reviewed from its record, and as a whole if its old head is gone."""
UNUSED_MIRROR = timedelta(days=30)
UNUSED_SUMMARIES = timedelta(days=7)
"""Another version may still be running. If it needs its atlas summaries after this long, it makes them again."""
CACHE_BYTES = 500_000_000
GC_DEADLINE = 1800.0


def run(context: StageContext, *, cache_bytes: int = CACHE_BYTES) -> Outcome:
    end = context.begin(Stage.HOUSEKEEPING)
    home = context.home
    queue = context.queue.store.read()
    # The steps that free space come first, because packing a mirror needs some.
    _clear_old_summaries(home.cache)
    _trim_cache(home.cache, cache_bytes)
    _clear_temporaries(home.queue, home.runs)
    Ledger(home, context.clock).prune()
    context.queue.store.ensure_snapshot()
    _schedule_lost_pages(context)
    rewrites.queue_new_rounds(context)
    expired = list(_expired_changes(context))
    for change in expired:
        _clear_conversations(context.artifacts[change.key].folder)
    in_use = {Mirror.path_of(home.repos, item.change.repo.url) for item in queue.items.values()}
    for path in sorted(home.repos.glob("*.git")):
        if path not in in_use and _is_unused(path):
            _delete_mirror(path)
        else:
            _pack(Mirror(path), {private_ref(change.key, "") for change in expired})
    return end(summary="Cleared what is no longer needed")


def _schedule_lost_pages(context: StageContext) -> None:
    changes = recovery.merged_without_page(context)
    with context.queue.transaction() as queue:
        recovery.schedule_pages(queue, (change for change in changes if change.repo.key in queue.repos))


def _expired_changes(context: StageContext) -> Iterator[Change]:
    for change_store in context.artifacts:
        change = recovery.archived_change(change_store)
        if change and context.clock() - (change.closed_at or change.updated_at) > KEPT_AFTER_CLOSE:
            yield change


def _clear_conversations(change_folder: Path) -> None:
    for folder in (*change_folder.glob("*/conversations"), *change_folder.glob("steps")):
        shutil.rmtree(folder, ignore_errors=True)
    _clear_temporaries(change_folder)


def _is_unused(mirror: Path) -> bool:
    """Every round writes a ref, so the dates of the ref folders show when the mirror was last used."""
    folders = (mirror, *mirror.glob("refs/*"), *mirror.glob("refs/reviewd/*"))
    written = max(folder.stat().st_mtime for folder in folders)
    return time.time() - written > UNUSED_MIRROR.total_seconds()


def _delete_mirror(path: Path) -> None:
    """Renames the mirror before deleting it, so that a kill cannot leave half a mirror under its name."""
    discarded = path.with_name("discarded")
    shutil.rmtree(discarded, ignore_errors=True)
    with locked(path):
        path.rename(discarded)
    shutil.rmtree(discarded)


def _pack(mirror: Mirror, expired_prefixes: set[str]) -> None:
    """Deletes the refs of expired changes, and lets git collect garbage."""
    refs = mirror.text("for-each-ref", "--format=%(refname)", "refs/reviewd/").split()
    stale = [ref for ref in refs if f"{ref.rpartition('/')[0]}/" in expired_prefixes]
    with locked(mirror.path):
        if stale:
            mirror.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in stale).encode())
        # 6700 is git's default threshold. reviewd switches automatic collection off in every other command.
        mirror.run("-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", deadline=GC_DEADLINE)


def _clear_old_summaries(cache: Path) -> None:
    """Writing a summary dates the folder of its repository."""
    for folder in folders_of_other_versions(cache):
        with suppress(FileNotFoundError):
            written = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - written > UNUSED_SUMMARIES.total_seconds():
                shutil.rmtree(folder, ignore_errors=True)


def _trim_cache(cache: Path, limit: int) -> None:
    """Keeps the newest files that fit into `limit` bytes, and deletes the rest."""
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
    """Deletes the old temporary files that atomic writes leave behind when they are killed."""
    for path in (path for folder in folders for path in folder.rglob(".*.tmp")):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > EVERY.total_seconds():
                path.unlink()
