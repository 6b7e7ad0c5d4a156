"""Ranks a change's entry points by how much of the change each one serves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from reviewd.pages.diagrams.graph import MAIN, MapGraph, Path, is_changed, is_way_in, lines
from reviewd.pages.diagrams.noise import is_noise
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind

MAX_CANDIDATES = 200
STEP_DISCOUNT = 0.85
"""Changed code counts this much less for each call that lies between the entry point and it."""
REFERENCE_STEPS = 3
WAY_IN_BONUS = 1.6
"""A route or a command says more than a public function that reaches as much."""
MAX_NEAR_STEPS = 3
"""An entry point is near the code that it reaches in this many edges. A call through an interface is two."""
MAX_FAR_ENTRY_POINTS = 2
"""If more lead to a symbol from afar, it is shared code, and a few of them would be an arbitrary sample."""


class EntryPoint(NamedTuple):
    node: Node
    paths: Mapping[str, Path]
    """The path to each node that it leads to."""


def rank_entry_points(graph: MapGraph, subjects: Sequence[Node]) -> list[EntryPoint]:
    """Returns the entry points that lead to any of the subjects, the one that serves the most first."""
    candidates = [node for node in graph.nodes.values() if _is_candidate(graph, node)]
    candidates.sort(key=lambda node: (not is_way_in(node), not is_changed(node), -lines(node)))
    return _ranked(graph, candidates, subjects)


def worth_drawing(entries: Sequence[EntryPoint], subjects: Sequence[Node]) -> list[EntryPoint]:
    """Leaves out the unchanged routes and commands that are not among the best ways into any of the subjects."""
    subject_ids = {node.id for node in subjects}
    ways: dict[str, list[EntryPoint]] = defaultdict(list)
    for entry in (entry for entry in entries if is_way_in(entry.node)):
        for id_ in subject_ids & entry.paths.keys():
            ways[id_].append(entry)
    best = {entry.node.id for id_, found in ways.items() for entry in _best_ways_in(id_, found)}
    return [entry for entry in entries if entry.node.id in best or is_changed(entry.node) or not is_way_in(entry.node)]


def _best_ways_in(subject_id: str, entries: list[EntryPoint]) -> list[EntryPoint]:
    """`main` leads to nearly everything, so it counts only if nothing else does, or if it calls the subject itself."""
    entries = [entry for entry in entries if entry.node.entry != MAIN or len(entry.paths[subject_id]) <= 1] or entries
    if near := [entry for entry in entries if len(entry.paths[subject_id]) <= MAX_NEAR_STEPS]:
        return near
    return entries if len(entries) <= MAX_FAR_ENTRY_POINTS else []


def find_main_function(graph: MapGraph) -> Node | None:
    """Returns the edited function that newly calls something and from which the most of the change is reached.

    That is where new code is joined to the old, so it matters even if its own edit is one line.
    """
    edited = (node for node in graph.changed if node.change is Mark.CHANGED and node.kind is NodeKind.FUNCTION)
    candidates = [node for node in edited if any(_is_new_call(graph, edge) for edge in graph.out[node.id])]
    return next((entry.node for entry in _ranked(graph, candidates, graph.changed)), None)


def _ranked(graph: MapGraph, candidates: Sequence[Node], subjects: Sequence[Node]) -> list[EntryPoint]:
    sizes = {node.id: 1 + sqrt(lines(node)) for node in subjects}
    # A path ends at another route: what lies behind that is served by it.
    ways_in = {node.id for node in graph.nodes.values() if is_way_in(node)}

    def served(entry: EntryPoint) -> float:
        total = sum(sizes[id_] * STEP_DISCOUNT ** _distance(path) for id_, path in entry.paths.items() if id_ in sizes)
        return total * (WAY_IN_BONUS if is_way_in(entry.node) and entry.node.entry != MAIN else 1)

    entries = (EntryPoint(node, graph.paths_from([node.id], ways_in)) for node in candidates[:MAX_CANDIDATES])
    return sorted(filter(served, entries), key=served, reverse=True)


def _distance(path: Path) -> int:
    """A function that is only named is less certain to run than one that is called."""
    return sum(REFERENCE_STEPS if edge.kind is EdgeKind.REFERENCE else 1 for edge in path)


def _is_new_call(graph: MapGraph, edge: Edge) -> bool:
    return edge.change is Mark.ADDED and edge.kind is EdgeKind.CALL and is_changed(graph.nodes[edge.target])


def _is_candidate(graph: MapGraph, node: Node) -> bool:
    if node.entry is None or node.repo or node.change is Mark.REMOVED:
        return False
    is_function = node.kind is NodeKind.FUNCTION
    return is_way_in(node) or (is_function and not graph.is_interface(node) and not is_noise(node))
