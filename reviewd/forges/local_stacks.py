"""Finds the local branches that stand on other open branches, so that each is reviewed against the one below it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reviewd.forges.clone import Clone
from reviewd.records.change import Change


class _History(NamedTuple):
    """The commits under one commit, itself included, that the default branch lacks."""

    commits: frozenset[str]
    starts: frozenset[str]
    """Their parents on the default branch."""


class _UnmergedCommits:
    def __init__(self, clone: Clone, heads: Sequence[str], default_tip: str) -> None:
        revisions = "".join(f"{revision}\n" for revision in [*heads, f"^{default_tip}"])
        rows = clone.run("rev-list", "--parents", "--stdin", stdin=revisions.encode()).decode().splitlines()
        self._parents = {commit: parents for commit, *parents in map(str.split, rows)}
        self._histories: dict[str, _History] = {}

    def history(self, head: str) -> _History:
        if head not in self._histories:
            reached, waiting = {head}, [head]
            while waiting:
                parents = [parent for parent in self._parents.get(waiting.pop(), ()) if parent not in reached]
                reached.update(parents)
                waiting += parents
            commits = frozenset(commit for commit in reached if commit in self._parents)
            self._histories[head] = _History(commits, frozenset(reached - commits))
        return self._histories[head]


def stacked(clone: Clone, changes: Sequence[Change], default_tip: str, tracked: Sequence[Change]) -> list[Change]:
    """Takes open branches as changes against the default branch, and retargets those that stand on another."""
    if len(changes) < 2:
        return list(changes)
    unmerged = _UnmergedCommits(clone, [change.head for change in changes], default_tip)
    heads = {change.branch: change.head for change in changes}
    as_last_seen = {change.key: change for change in tracked}
    result = []
    for change in changes:
        if below := _layer_below(change, as_last_seen.get(change.key), heads, unmerged):
            target, fork_point = below
            own_commits = clone.describe(change.head, fork_point)
            result.append(own_commits.but(key=change.key, branch=change.branch, target=target, fork_point=fork_point))
        else:
            result.append(change)
    return result


def _layer_below(
    change: Change, last_seen: Change | None, heads: Mapping[str, str], unmerged: _UnmergedCommits
) -> tuple[str, str] | None:
    """Returns the nearest branch that the change stands on, and the commit at which it leaves that branch."""
    history = unmerged.history(change.head)
    layers = list(heads.items())
    # Once the branch below is amended or extended, git cannot tell the two from siblings, so the last answer is kept.
    if last_seen and last_seen.fork_point and last_seen.target in heads:
        is_now_above = change.head in unmerged.history(heads[last_seen.target]).commits
        if not is_now_above:
            layers.insert(0, (last_seen.target, last_seen.fork_point))
    below = [(name, commit) for name, commit in layers if commit != change.head and commit in history.commits]
    # If only this branch has merged newer commits of the default branch, a diff with the other would show those too.
    comparable = [(name, commit) for name, commit in below if unmerged.history(commit).starts == history.starts]
    return max(comparable, key=lambda layer: len(unmerged.history(layer[1]).commits), default=None)
