"""A repository's open and recently merged changes that have a page, each with what it edits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Self

from reviewd.artifacts import ChangeStore
from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.changemap.paths import is_product
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.queue import Queue
from reviewd.records.change import Change, ChangeState
from reviewd.records.changemap import Dependency, EdgeKind, Mark, Node, NodeKind
from reviewd.records.review import Review

# Most changes edit these, so it means nothing that two do.
_PROSE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".sum")


@dataclass(frozen=True)
class Footprint:
    """The part of a round that is compared with other changes. Symbols are by id, with their names."""

    base: str
    head: str
    edits: Mapping[str, str]
    alters: Mapping[str, str]
    """Those of its edits that others may already rely on: the changed and the removed."""
    calls: frozenset[str]
    components: frozenset[str]
    new_dependencies: tuple[Dependency, ...]

    @classmethod
    def of(cls, review: Review) -> Self:
        graph = review.map
        edited = _edited_nodes(graph.nodes)
        edits = {node.id: node.name for node in edited}
        calls = (edge for edge in graph.edges if edge.change is not Mark.REMOVED and edge.kind is EdgeKind.CALL)
        return cls(
            base=review.base,
            head=review.head,
            edits=edits,
            alters={node.id: node.name for node in edited if node.change is not Mark.ADDED},
            calls=frozenset(edge.target for edge in calls if edge.source in edits),
            components=frozenset(node.component for node in edited if node.component),
            new_dependencies=tuple(link for link in graph.altered_dependencies if link.change is Mark.ADDED),
        )


@dataclass(frozen=True)
class RecentChange:
    """A change, with the footprint of its latest round."""

    change: Change
    footprint: Footprint
    folder: str = ""
    """The name of its folder among the artifacts."""

    @property
    def is_merged(self) -> bool:
        return self.change.state is ChangeState.MERGED


def recent_changes(home: Home, repo_key: str, merged_since: datetime | None = None) -> list[RecentChange]:
    """Returns the open changes, and those merged since a time, newest first.

    Open means in the queue: a branch that was once reviewed from the terminal is not followed.
    """
    queued: Mapping[str, object] = {}
    with suppress(Failure):
        queued = Queue(home).store.read().items
    found = []
    for key, entry in index_of(home).entries().items():
        change = entry.change
        is_open = change.state is ChangeState.OPEN and key in queued
        is_recent_merge = change.state is ChangeState.MERGED and merged_since and _time_of(change) >= merged_since
        if change.repo.key == repo_key and (is_open or is_recent_merge):
            with suppress(Failure):
                found.append(RecentChange(change, footprint_of(home, entry), entry.folder))
    return sorted(found, key=lambda recent: _time_of(recent.change), reverse=True)


def footprint_of(home: Home, entry: IndexEntry) -> Footprint:
    return _load_footprint(home.artifacts / entry.folder, entry.round, entry.finished_at)


@lru_cache(maxsize=1000)
def _load_footprint(folder: Path, round: int, finished_at: datetime) -> Footprint:
    """The time is part of the cache's key, because a round that only had its map is stored again."""
    return Footprint.of(ChangeStore(folder).review(round))


def _edited_nodes(nodes: list[Node]) -> list[Node]:
    changed = [node for node in nodes if node.change is not Mark.UNCHANGED and not node.test]
    symbols = [node for node in changed if node.kind is not NodeKind.FILE]
    # In a parsed file, the file's own node is its imports, which two changes can edit without meeting.
    parsed_paths = {node.path for node in symbols}
    other_files = (node for node in changed if node.path not in parsed_paths)
    return symbols + [node for node in other_files if is_product(node.path) and not node.path.endswith(_PROSE)]


def _time_of(change: Change) -> datetime:
    return change.closed_at or change.updated_at
