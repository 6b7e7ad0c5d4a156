"""Finds the symbols and files that the reviewer's caption names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from reviewd.pages.diagrams.graph import MapGraph, is_changed, lines
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.review import Review

_NAME = re.compile(r"`([^`]+?)(?:\(\))?`|\b((?:[\w-]+/)*\w+[._]\w[\w.]*\w|[A-Za-z][a-z]+[A-Z]\w+)")


def named_in_caption(graph: MapGraph, review: Review) -> list[Node]:
    """Returns a node for each name that is on the map. It is one that the graph lacks only if no other fits."""
    drawable = _most_edited_first(graph.nodes.values())
    others = _most_edited_first(node for node in review.map.nodes if node.id not in graph.nodes)
    names = (quoted or bare for quoted, bare in _NAME.findall(review.captions.where))
    found = (next(_matches(name, drawable, others), None) for name in names)
    return [node for node in found if node]


def _most_edited_first(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (not is_changed(node), -lines(node)))


def _matches(name: str, drawable: Sequence[Node], others: Sequence[Node]) -> Iterator[Node]:
    """A file is drawn by the box of any of its symbols, which says what file it is in."""
    for nodes in (drawable, others):
        yield from (node for node in nodes if name == node.entry or f".{node.name}".endswith(f".{name}"))
        yield from (node for node in nodes if node.kind is not NodeKind.TABLE and f"/{node.path}".endswith(f"/{name}"))
