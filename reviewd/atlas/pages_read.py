"""Finds the page of each landed commit, and whether the person has read it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.atlas.changes import footprint_of
from reviewd.atlas.history import BranchHistory, LandedCommit
from reviewd.errors import Failure
from reviewd.records.change import ChangeState

# The titles that GitHub, Gitea and Azure DevOps give to a merge or a squash.
_PULL_NUMBER = re.compile(r"^Merge pull request (?:#|'.*' \(#)(\d+)|^Merged PR (\d+):|\(#(\d+)\)$")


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
        if entry.head in own_ids:
            shown = _commits_shown(history, entry, own_ids[entry.head])
        elif entry.head in merging:
            shown = [merging[entry.head]]
        elif is_merged_head and change.number in numbered:
            shown = [numbered[change.number]]
        else:
            continue
        is_read = entry.last_read is not None and entry.last_read >= (entry.carried_from or entry.round)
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


def _pull_number(title: str) -> int | None:
    match = _PULL_NUMBER.search(title)
    return int(next(filter(None, match.groups()))[:18]) if match else None
