"""Runs `prepare` on the default branch, and keeps what it installs until the manifests there change."""

import hashlib
import os
import re
import time
from dataclasses import replace
from pathlib import Path, PurePosixPath

from reviewd.errors import Failure
from reviewd.git.tree import SYMLINK, Tree
from reviewd.sandbox.archives import EXECUTABLE, ArchivedFile
from reviewd.sandbox.bubblewrap import NOBODY, NODE_CACHES
from reviewd.sandbox.folders import remove_folder
from reviewd.sandbox.sandbox import COPY, Sandbox, TimeAllowance
from reviewd.storage import write_atomically

UNUSED_SECONDS = 24 * 3600
MAX_INSTALLED_FILE_BYTES = 20_000_000
FAILURE_FILE = "prepare-failure.txt"

_TRY_IT = "Try it with `reviewd sandbox check`, which allows it more time."
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|[^/]+\.lockb?|pylock[^/]*\.toml"
    r"|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|[^/]+\.gradle(\.kts)?|libs\.versions\.toml"
    r"|[^/]+\.csproj|\.python-version|\.nvmrc|\.tool-versions)$"
)
_BUILD_CACHES = ("home/.cache/go-build", "home/Library/Caches/go-build")
_DOWNLOAD_CACHES = (".cache", ".npm", ".config", "Library")


def is_manifest(path: str) -> bool:
    """Returns whether a file says which dependencies are installed."""
    return bool(_MANIFEST.search(path))


def install(sandbox: Sandbox, default_branch: Tree, warm_up: str, allowance: TimeAllowance) -> None:
    """Gives the sandbox its dependencies. `warm_up` fills a build cache, and may fail."""
    settings = sandbox.settings
    if not (settings.prepare or warm_up):
        return
    manifests = sorted((path, entry.blob) for path, entry in default_branch.entries.items() if is_manifest(path))
    digest = hashlib.sha256(repr((settings.prepare, warm_up, settings.read, manifests)).encode()).hexdigest()
    versions = sandbox.folder / "prepared"
    prepared = versions / digest[:16]
    if not prepared.exists():
        with sandbox.holding([versions], time.monotonic() + allowance.left):
            if not prepared.exists():
                _remove_unused(versions)
                _prepare(sandbox, default_branch, warm_up, prepared, allowance)
    os.utime(prepared)
    (sandbox.folder / FAILURE_FILE).unlink(missing_ok=True)
    _attach(sandbox, prepared)


def require_last_install(sandbox: Sandbox) -> None:
    """Raises the failure of the last `prepare`, if it failed."""
    stored = sandbox.folder / FAILURE_FILE
    if sandbox.settings.prepare and stored.exists():
        raise Failure(stored.read_text(encoding="utf-8"), fix=_TRY_IT)


def _prepare(sandbox: Sandbox, tree: Tree, warm_up: str, prepared: Path, allowance: TimeAllowance) -> None:
    prepare = sandbox.settings.prepare
    unfinished = prepared.with_suffix(".new")
    remove_folder(unfinished)
    unfinished.mkdir()
    if os.geteuid() == 0:
        os.chown(unfinished, NOBODY, NOBODY)
    command = f"unset UV_NO_SYNC; (\n{prepare or 'true'}\n) || exit\n{warm_up}\nexit 0"
    access = replace(sandbox.access, network=bool(prepare), keep_in=unfinished)
    # Installing takes longer than a test, so it may use all of the time that is left.
    own_allowance = TimeAllowance(allowance.left, allowance.left)
    try:
        result = sandbox.run(tree, command, own_allowance, access=access)
        if result.code != 0:
            message = f"`prepare` {result.ending} on the default branch. {result.tail(600)}".strip()
            write_atomically(sandbox.folder / FAILURE_FILE, message)
            raise Failure(message, fix=_TRY_IT)
        # The commit's own files are removed, so that what stays is what was installed.
        _remove_tracked(unfinished / COPY, tree)
        unfinished.rename(prepared)
    finally:
        allowance.left = own_allowance.left
        remove_folder(unfinished)


def _remove_tracked(copy: Path, tree: Tree) -> None:
    """Also lists what is left, in the file `added`. No link is followed, as `prepare` may have made any."""
    tracked_folders = {str(parent) for path in tree.entries for parent in PurePosixPath(path).parents}
    added = []
    pending = [copy] if _is_folder(copy) else []
    while pending:
        for entry in pending.pop().iterdir():
            path = str(entry.relative_to(copy))
            if path in tracked_folders and _is_folder(entry):
                pending.append(entry)
            elif path in tree.entries and not _is_folder(entry):
                entry.unlink()
            elif entry.name != "__pycache__":
                added.append(path)
    write_atomically(copy.parent / "added", "\0".join(added))


def _attach(sandbox: Sandbox, prepared: Path) -> None:
    names = [f"{COPY}/{path}" for path in (prepared / "added").read_text().split("\0") if path]
    if _is_folder(prepared / "home"):
        names += [f"home/{entry.name}" for entry in (prepared / "home").iterdir() if entry.name not in _DOWNLOAD_CACHES]
    placed = {}
    for name in names:
        entry = prepared / name
        if entry.is_symlink():
            sandbox.installed_files[name] = ArchivedFile(os.fsencode(entry.readlink()), SYMLINK)
        elif entry.is_dir():
            placed[name] = entry
            for cache in NODE_CACHES if entry.name == "node_modules" else ():
                if not os.path.lexists(entry / cache):
                    (entry / cache).mkdir(exist_ok=True)
        elif entry.is_file() and entry.stat().st_size <= MAX_INSTALLED_FILE_BYTES:
            sandbox.installed_files[name] = ArchivedFile(entry.read_bytes(), EXECUTABLE)
    real = prepared.resolve()
    copied = {name: real / name for name in _BUILD_CACHES if (real / name).resolve() == real / name}
    copied = {name: folder for name, folder in copied.items() if folder.is_dir()}
    sandbox.access = replace(sandbox.access, placed={**placed, **sandbox.access.placed}, copied=copied)


def _remove_unused(versions: Path) -> None:
    """Another round may still be using the last version, so one is removed only after a day."""
    for version in versions.iterdir():
        if time.time() - version.stat().st_mtime > UNUSED_SECONDS:
            remove_folder(version)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
