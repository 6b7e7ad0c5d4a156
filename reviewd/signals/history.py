"""Reports secrets that are in a change's commits and not in its diff, because merging puts them in the history."""

from collections.abc import Iterator
from typing import NamedTuple

from reviewd.git.command import decode_path
from reviewd.git.contents import MAX_FILE_BYTES
from reviewd.git.workspace import Workspace
from reviewd.records.diff import Side
from reviewd.records.finding import Signal
from reviewd.signals import secrets
from reviewd.signals.names import SignalName

MAX_BYTES = 64 * 1024 * 1024
"""The most text of earlier commits that is searched."""


class _Version(NamedTuple):
    """One content that a file had, and the first commit of the change that gave it that content."""

    commit: str
    path: str


def removed_secrets(workspace: Workspace) -> Iterator[Signal]:
    """Yields a signal for each secret that one commit of the change adds and a later one removes."""
    versions = _intermediate_versions(workspace)
    sizes = workspace.contents.sizes(versions)
    if sum(size for size in sizes.values() if size <= MAX_FILE_BYTES) > MAX_BYTES:
        message = f"Its earlier commits hold over {MAX_BYTES >> 20} MiB, so they were not searched for secrets."
        yield SignalName.NOT_CHECKED.at(None, None, message)
        return
    found: dict[str, tuple[_Version, str]] = {}
    for blob, content in workspace.contents.read(versions).items():
        for _, kind, value in secrets.locate(versions[blob].path, content):
            found.setdefault(value, (versions[blob], kind))
    if not found:
        return
    at_either_end = _secrets_at_either_end(workspace, {version.path for version, _ in found.values()})
    # A private key is found line by line, and gets one signal.
    places = dict.fromkeys(place for value, place in found.items() if value not in at_either_end)
    for version, kind in places:
        message = (
            f"Its earlier commit {version.commit[:7]} adds what looks like a secret ({kind}). A later commit removes"
            " it, but it stays in the history. Revoke it, and squash or rewrite the commits."
        )
        yield SignalName.SECRET.at(version.path, None, message)


def is_removed_secret(signal: Signal) -> bool:
    """Returns whether a signal is from `removed_secrets`. It has a file, and no line at the head."""
    return signal.check == SignalName.SECRET and signal.path is not None and signal.line is None


def _intermediate_versions(workspace: Workspace) -> dict[str, _Version]:
    """Returns, by blob id, the contents that the change's commits write and its head does not keep."""
    # With -c, a merge lists only the files that differ from all its parents, and so not the target's own work.
    flags = ("--reverse", "--raw", "-c", "--no-renames", "--no-abbrev", "--no-show-signature", "-z", "--format=%H")
    log = workspace.git.run("log", *flags, f"{workspace.base}..{workspace.head}", "--")
    versions: dict[str, _Version] = {}
    commit = ""
    fields = iter(log.split(b"\0"))
    for field in fields:
        words = field.decode().split()
        if len(words) == 1:
            commit = words[0]
        elif words:
            new_blob = words[-2]
            versions.setdefault(new_blob, _Version(commit, decode_path(next(fields))))
    kept = {file.blob for file in workspace.files}
    return {blob: version for blob, version in versions.items() if blob not in kept}


def _secrets_at_either_end(workspace: Workspace, paths: set[str]) -> set[str]:
    """Returns the secrets that these files and the changed ones hold at the base or at the head."""
    values = set()
    for side in Side:
        wanted = paths | {file.path_on(side) for file in workspace.files}
        for path, content in workspace.tree(side).read(wanted).items():
            values |= {value for _, _, value in secrets.locate(path, content)}
    return values
