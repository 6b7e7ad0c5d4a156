"""Checks that the working tree is exactly `HEAD`, because the gate records its results for a commit."""

from enum import StrEnum
from typing import NamedTuple

from reviewd.errors import Failure
from reviewd.forges.clone import Clone
from reviewd.git.command import decode_path
from reviewd.rounds.targets import commit_of

MAX_NAMED = 8


class DifferenceKind(StrEnum):
    UNTRACKED = "untracked"
    CHANGED = "changed"
    SKIP_WORKTREE = "hidden by skip-worktree"
    ASSUME_UNCHANGED = "hidden by assume-unchanged"


class TreeDifference(NamedTuple):
    """A file that differs from `HEAD`, or that may differ without git reporting it."""

    path: str
    kind: DifferenceKind

    @property
    def is_hidden(self) -> bool:
        return self.kind in (DifferenceKind.SKIP_WORKTREE, DifferenceKind.ASSUME_UNCHANGED)


def clean_head(clone: Clone) -> str:
    """Returns the full id of `HEAD`, or raises if the tree is dirty."""
    head = commit_of(clone, "HEAD")
    if found := differences(clone):
        hidden = any(difference.is_hidden for difference in found)
        fix = "Clear the flags with `git update-index`." if hidden else "Commit, stash or remove it first."
        raise Failure(f"The tree is dirty: {describe(found)}.", fix=fix)
    return head


def differences(clone: Clone) -> list[TreeDifference]:
    """Returns the differences from `HEAD`, including those that git's settings or index flags would hide."""
    found = []
    status = clone.run(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"
    )
    for row in status.split(b"\0")[:-1]:
        kind = DifferenceKind.UNTRACKED if row.startswith(b"??") else DifferenceKind.CHANGED
        found.append(TreeDifference(decode_path(row[3:]), kind))
    index = clone.run("ls-files", "-v", "-z", "--full-name", "--recurse-submodules", ":/")
    for row in index.split(b"\0")[:-1]:
        # `ls-files -v` tags skip-worktree files with S, and puts the tag in lower case for assume-unchanged.
        tag = row[:1]
        if tag.upper() == b"S":
            found.append(TreeDifference(decode_path(row[2:]), DifferenceKind.SKIP_WORKTREE))
        elif tag.islower():
            found.append(TreeDifference(decode_path(row[2:]), DifferenceKind.ASSUME_UNCHANGED))
    return found


def describe(found: list[TreeDifference]) -> str:
    """Lists the first few differences, and counts the rest."""
    named = ", ".join(f"{path} ({kind})" for path, kind in found[:MAX_NAMED])
    rest = len(found) - MAX_NAMED
    return f"{named} and {rest} more" if rest > 0 else named
