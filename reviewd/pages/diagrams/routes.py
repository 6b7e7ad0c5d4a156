"""The ways from entry points down to changed code."""

from collections import deque
from collections.abc import Iterator

from reviewd.pages.diagrams.graph import MapGraph, is_door
from reviewd.records.changemap import Mark, Node

Route = list[Node]
"""Starts at an entry point, and ends at the first changed node that it meets."""


def routes_into(graph: MapGraph) -> list[Route]:
    """The shortest from each entry point that reaches the change. Doors come before public API, and near before far."""
    below: dict[str, Node | None] = {node.id: None for node in graph.changed if node.change is not Mark.REMOVED}
    waiting = deque(graph.nodes[id] for id in below)
    entries = []
    while waiting:
        node = waiting.popleft()
        if node.entry:
            entries.append(node)
        for edge in graph.into[node.id]:
            if edge.source not in below and edge.change is not Mark.REMOVED and not graph.nodes[edge.source].repo:
                below[edge.source] = node
                waiting.append(graph.nodes[edge.source])
    return [list(_descend(entry, below)) for entry in sorted(entries, key=is_door, reverse=True)]


def _descend(node: Node | None, below: dict[str, Node | None]) -> Iterator[Node]:
    while node:
        yield node
        node = below[node.id]
