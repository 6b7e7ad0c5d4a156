"""Works out which commits the gate looks at."""

import re

from reviewd.forges.clone import Clone

# A line of a pre-push hook's input is: local ref, local commit, remote ref, remote commit. Zeros mean a deletion.
_PUSHED_BRANCH = re.compile(r"^\S+ (?!0+ )([0-9a-f]{40,64}) refs/heads/", re.MULTILINE)


def pushed_commits(hook_input: str) -> list[str]:
    """Returns the commit that each pushed branch will point to. Tags and deleted branches are left out."""
    return _PUSHED_BRANCH.findall(hook_input)


def range_since(clone: Clone, base: str) -> str:
    """Returns the revision range of the commits since the base, or of all commits if the clone lacks the base."""
    return f"{base}..HEAD" if clone.commit(base) else "HEAD"


def default_target(clone: Clone, commit: str) -> str:
    """Returns the name of what `commit` is to be merged into: the default branch, or a remote's copy of it.

    That is the copy with the most of the commit's history, among those that do not have the commit yet.
    """
    default = clone.default_branch()
    if default is None:
        return commit
    copies = [branch for branch in clone.branches(f"--no-contains={commit}") if branch.name == default.name]
    nearest = min(copies, key=lambda copy: _count(clone, copy.commit, commit), default=default)
    return nearest.ref.split("/", 2)[-1]


def _count(clone: Clone, start: str, end: str) -> int:
    return int(clone.text("rev-list", "--count", f"{start}..{end}"))
