"""Finds the nodes that can be reached in a directed graph."""

from collections.abc import Iterable


class Graph:
    """A directed graph, built from pairs of a source and a target."""

    def __init__(self, edges: Iterable[tuple[str, str]]) -> None:
        self.targets: dict[str, set[str]] = {}
        for source, target in edges:
            self.targets.setdefault(source, set()).add(target)

    def reachable_from(self, starts: Iterable[str]) -> set[str]:
        """Returns the starting nodes and every node that a path leads to from one of them."""
        pending = list(starts)
        seen = set(pending)
        while pending:
            unseen = self.targets.get(pending.pop(), set()) - seen
            seen |= unseen
            pending += unseen
        return seen

    def shortest_path(self, start: str, end: str) -> list[str]:
        """Returns the nodes from `start` to `end`, both included, or nothing if no path leads there."""
        paths = {start: [start]}
        pending = [start]
        for node in pending:
            for target in sorted(self.targets.get(node, set()) - paths.keys()):
                paths[target] = [*paths[node], target]
                pending.append(target)
        return paths.get(end, [])
