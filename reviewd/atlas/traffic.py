"""A repository's open and lately merged changes, each with the marks that it leaves on the code."""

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
from reviewd.records.change import ChangeState
from reviewd.records.changemap import ChangeMap, Dependency, EdgeKind, Mark, NodeKind

# Every change edits these, so meeting there says nothing.
_PROSE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".sum")


@dataclass(frozen=True)
class Footprint:
    """What is kept of a map. Symbols are by id, with their names."""

    edits: Mapping[str, str]
    alters: Mapping[str, str]
    """Those of its edits that others may already rely on: the changed and the removed."""
    calls: frozenset[str]
    components: frozenset[str]
    dependencies: tuple[Dependency, ...]
    """Those that it adds or removes."""

    @classmethod
    def of(cls, graph: ChangeMap) -> Self:
        changed = [node for node in graph.nodes if node.change is not Mark.UNCHANGED and not node.test]
        parsed = {node.path for node in changed if node.kind is not NodeKind.FILE}
        # In a parsed file, the file's own node is its imports, which two changes edit without meeting.
        edited = [
            node
            for node in changed
            if node.kind is not NodeKind.FILE
            or (node.path not in parsed and is_product(node.path) and not node.path.endswith(_PROSE))
        ]
        edits = {node.id: node.name for node in edited}
        calls = (edge for edge in graph.edges if edge.change is not Mark.REMOVED and edge.kind is EdgeKind.CALL)
        tests = {each.name for each in graph.components if each.test}
        return cls(
            edits=edits,
            alters={node.id: node.name for node in edited if node.change is not Mark.ADDED},
            calls=frozenset(edge.target for edge in calls if edge.source in edits),
            components=frozenset(node.component for node in edited if node.component),
            dependencies=tuple(
                each for each in graph.dependencies if each.change is not Mark.UNCHANGED and each.source not in tests
            ),
        )


@dataclass(frozen=True)
class RecentChange:
    """One change in the traffic."""

    entry: IndexEntry
    footprint: Footprint
    base: str

    @property
    def merged(self) -> bool:
        return self.entry.change.state is ChangeState.MERGED

    @property
    def at(self) -> datetime:
        return self.entry.change.closed_at or self.entry.change.updated_at

    @property
    def read(self) -> bool:
        return self.entry.last_read is not None


def traffic(home: Home, repo: str, since: datetime) -> list[RecentChange]:
    """Newest first. Open means on the board: a branch that was once reviewed from the terminal is not followed."""
    board: Mapping[str, object] = {}
    with suppress(Failure):
        board = Queue(home).store.read().items
    passages = []
    for key, entry in index_of(home).entries().items():
        change = entry.change
        merged_lately = change.state is ChangeState.MERGED and (change.closed_at or change.updated_at) >= since
        if change.repo.key == repo and (merged_lately or (change.state is ChangeState.OPEN and key in board)):
            with suppress(Failure):
                passages.append(
                    RecentChange(entry, *_marks(home.artifacts / entry.folder, entry.round, entry.finished_at))
                )
    return sorted(passages, key=lambda passage: passage.at, reverse=True)


@lru_cache(maxsize=1000)
def _marks(folder: Path, round: int, finished_at: datetime) -> tuple[Footprint, str]:
    """The time is part of the cache's key: a round that only had its map is filed again."""
    review = ChangeStore(folder).review(round)
    return Footprint.of(review.map), review.base
