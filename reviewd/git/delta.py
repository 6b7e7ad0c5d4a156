"""Finds what the author changed between two rounds, leaving out whatever a rebase brought in.

The old change is applied to the new base (the replay), and the result is compared with the new head.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from reviewd.errors import Cause, Failure
from reviewd.git.diff import changed_pairs
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace
from reviewd.records.diff import Conflict, FileDiff, Side


@dataclass(frozen=True)
class AuthorDelta:
    """The author's edits since an earlier round."""

    workspace: Workspace
    """From the replay to the new head. Its files are the delta outside conflicts."""
    paths: list[str]
    """What the author changed, and every conflicted path."""
    conflicts: list[Conflict] = field(default_factory=list)
    now_included: list[str] = field(default_factory=list)
    """Files that a change of target brought work into. They are in `paths` only if edited or conflicted too."""
    whole: str | None = None
    """Why the whole change should be reviewed instead."""

    @property
    def lines(self) -> int:
        """How many changed lines there are to read. A conflict counts both of its patches."""
        patches = (patch for conflict in self.conflicts for patch in (conflict.before, conflict.after) if patch)
        return _size(self.workspace.files) + _size(patches)

    @property
    def empty(self) -> bool:
        """Whether the replay gave the new head, apart from line endings, so that the earlier review still holds."""
        has_edits = any(not file.only_line_endings for file in self.workspace.files)
        return not (has_edits or self.conflicts or self.whole)


def author_delta(old: Workspace, new: Workspace, *, retargeted: bool) -> AuthorDelta:
    """Compares the earlier round's workspace, `old`, with `new`. Both must be in one mirror."""
    mirror = Mirror(new.git.path)
    if not (mirror.commit(old.head) and mirror.commit(old.base)):
        return _whole_change(new, "the commits that were reviewed before are gone")
    try:
        delta = _compare(mirror, old, new)
        if retargeted:
            delta = _without_old_targets_work(mirror, old, new, delta)
    except Failure as failure:
        if failure.cause is not Cause.TOO_LARGE:
            raise
        return _whole_change(new, "too much has changed since to compare")
    size = _size(new.files)
    if not delta.empty and delta.lines > size:
        return replace(delta, whole=f"the edits since ({delta.lines:,} lines) are larger than the change ({size:,})")
    return delta


def _whole_change(new: Workspace, why: str) -> AuthorDelta:
    return AuthorDelta(new, [file.path for file in new.files], whole=why)


def _size(files: Iterable[FileDiff]) -> int:
    return sum(file.added + file.removed for file in files)


def _compare(mirror: Mirror, old: Workspace, new: Workspace) -> AuthorDelta:
    replay, conflicts = (old.head, []) if old.base == new.base else _replay(mirror, old, new)
    workspace = Workspace(mirror, replay, new.head, new.redact)
    paths = {file.path for file in workspace.files} | {conflict.path for conflict in conflicts}
    return AuthorDelta(workspace, sorted(paths), conflicts)


def _without_old_targets_work(mirror: Mirror, old: Workspace, new: Workspace, delta: AuthorDelta) -> AuthorDelta:
    """Moves the files that only a change of target brought into the change from `paths` to `now_included`.

    The author's own work starts where the head leaves both the old target and the new one.
    """
    both = mirror.commit_tree(f"{new.base}^{{tree}}", old.base, new.base)
    start = mirror.base_of(both, new.head)
    brought = {pair.new_path for pair in changed_pairs(mirror, new.base, start)}
    own = _compare(mirror, old, Workspace(mirror, start, new.head, new.redact)).paths
    untouched = brought.difference(own, (conflict.path for conflict in delta.conflicts))
    return replace(
        delta,
        paths=[path for path in delta.paths if path not in untouched],
        now_included=[path for path in delta.paths if path in brought],
    )


def _replay(mirror: Mirror, old: Workspace, new: Workspace) -> tuple[str, list[Conflict]]:
    """Returns a commit of the old change on the new base, and its conflicts. Those paths come from the new head."""
    # Both sides get the old base as their only parent, which makes it the merge base whatever the real history is.
    sides = [mirror.commit_tree(f"{commit}^{{tree}}", old.base) for commit in (new.base, old.head)]
    tree, unmerged = mirror.merge(*sides)
    conflicts: list[Conflict] = []
    if unmerged:
        # Git moves a file that is in another's way to `name~side`.
        real = {path.removesuffix(f"~{sides[0]}").removesuffix(f"~{sides[1]}") for path in unmerged}
        renames = _upstream_renames(mirror, old, new)
        related = _with_related_paths(real, [*old.files, *new.files], renames)
        conflicts = _conflicts(related, old, new, renames)
        tree = mirror.overlay(tree, new.head, related | unmerged)
    return mirror.commit_tree(tree, new.base), conflicts


def _upstream_renames(mirror: Mirror, old: Workspace, new: Workspace) -> dict[str, str]:
    pairs = changed_pairs(mirror, old.base, new.base)
    return {pair.old_path: pair.new_path for pair in pairs if pair.old_path != pair.new_path}


def _with_related_paths(conflicted: set[str], files: list[FileDiff], renames: Mapping[str, str]) -> set[str]:
    """Adds to the conflicted paths their names before and after a rename, and files that collide with their folders."""
    links = [*renames.items(), *((file.old_path, file.path) for file in files if file.old_path)]
    names = conflicted.union((file.path for file in files), *links)
    links += [(name, str(folder)) for name in names for folder in PurePosixPath(name).parents if str(folder) in names]
    related = set(conflicted)
    while more := {name for link in links if not related.isdisjoint(link) for name in link} - related:
        related |= more
    return related


def _conflicts(paths: set[str], old: Workspace, new: Workspace, renames: Mapping[str, str]) -> list[Conflict]:
    """Returns one conflict for each file, under its latest name."""
    conflicts = []
    covered: set[str] = set()
    for before in (file for file in old.files if file.path in paths):
        source = before.path_on(Side.OLD)
        upstream = renames.get(source, source)
        after = new.file(before.path) or new.file(upstream)
        name = after.path if after else renames.get(before.path, before.path)
        conflicts.append(Conflict(path=name, before=before, after=after))
        covered |= {name, before.path, source, upstream}
    only_new = {file.path for file in new.files if file.path in paths} - {conflict.path for conflict in conflicts}
    in_neither = {path for path in paths - covered if not new.file(path) and path not in renames}
    conflicts += [Conflict(path=path, before=None, after=new.file(path)) for path in only_new | in_neither]
    return sorted(conflicts, key=lambda conflict: conflict.path)
