"""Finds the page of each landed commit, and whether the person has read it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.atlas.changes import footprint_of
from reviewd.atlas.history import BranchHistory, LandedCommit
from reviewd.errors import Failure
from reviewd.git.mirror import Mirror
from reviewd.records.change import Change, ChangeState

# The titles that GitHub, Gitea and Azure DevOps give to a merge or a squash.
_PULL_NUMBER = re.compile(r"^Merge pull request (?:#|'.*' \(#)(\d+)|^Merged PR (\d+):|\(#(\d+)\)$")
_CLOCK_SKEW = timedelta(days=1)


class CommitPage(NamedTuple):
    folder: str
    is_read: bool


def pages_of(history: BranchHistory, commits: Sequence[LandedCommit]) -> dict[str, CommitPage]:
    """Returns the stored page of each commit that has one, by the commit's id. One that was read is preferred."""
    own_ids = {commit.id: commit for commit in commits}
    merging = {parent: commit.id for commit in commits for parent in commit.parents[1:]}
    numbered = {number: commit.id for commit in commits if (number := _pull_number(commit.title))}
    pages: dict[str, CommitPage] = {}
    for entry in index_of(history.home).entries().values():
        change = entry.change
        # A review of the whole repository has no target, and is no page of any one commit.
        if change.repo.key != history.repo.key or not (change.target or change.state is ChangeState.MERGED):
            continue
        is_merged_head = change.state is ChangeState.MERGED and entry.head == change.head
        is_read = entry.last_read is not None and entry.last_read >= (entry.carried_from or entry.round)
        if entry.head in own_ids:
            shown = _commits_shown(history, entry, own_ids[entry.head])
        elif entry.head in merging:
            shown = [merging[entry.head]]
        elif is_merged_head and change.number in numbered:
            shown = [numbered[change.number]]
        elif is_read and _may_have_landed(change, commits):
            shown = [commit_id for commit_id in _rebased_commits(history, entry, commits[0]) if commit_id in own_ids]
        else:
            continue
        for commit_id in shown:
            if is_read or (commit_id not in pages and len(shown) == 1):
                pages[commit_id] = CommitPage(entry.folder, is_read)
    return pages


def _commits_shown(history: BranchHistory, entry: IndexEntry, head: LandedCommit) -> list[str]:
    """Returns the commits of a change that landed as they were, as by a fast-forward."""
    if not head.parents or entry.change.fork_point == head.parents[0]:
        return [head.id]
    with suppress(Failure):
        base = footprint_of(history.home, entry).base
        return history.mirror.text("rev-list", "--first-parent", head.id, f"^{base}", "--").split()
    return []


def _may_have_landed(change: Change, commits: Sequence[LandedCommit]) -> bool:
    """Whether a change was merged late enough to be among the commits. It saves asking git about every old change."""
    if change.state is not ChangeState.MERGED or not commits:
        return False
    return (change.closed_at or change.updated_at) >= min(commit.at for commit in commits) - _CLOCK_SKEW


def _rebased_commits(history: BranchHistory, entry: IndexEntry, newest: LandedCommit) -> Sequence[str]:
    with suppress(Failure):
        base = footprint_of(history.home, entry).base
        return _same_patches(history.mirror.path, newest.id, base, entry.head)
    return []


@lru_cache(1024)
def _same_patches(mirror: Path, tip: str, base: str, head: str) -> Sequence[str]:
    """Returns the commits up to `tip` whose patch id is that of a commit between `base` and `head`."""
    marked = Mirror(mirror).text("rev-list", "--cherry-mark", "--left-only", f"{tip}...{head}", f"^{base}", "--")
    return [line.removeprefix("=") for line in marked.split() if line.startswith("=")]


def _pull_number(title: str) -> int | None:
    match = _PULL_NUMBER.search(title)
    return int(next(filter(None, match.groups()))[:18]) if match else None
