"""Before and after: what the changed code called, and what it calls now."""

from collections.abc import Sequence
from dataclasses import replace

from reviewd.pages.diagrams.files import as_files
from reviewd.pages.diagrams.graph import MapGraph, is_cited
from reviewd.pages.diagrams.picture import Box, BoxShape, Diagram, Picture
from reviewd.pages.diagrams.turns import alternating
from reviewd.pages.words import code, count, names, noted, sentence, series
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind

TITLE = "Before and after"
MAX_CALLERS = 3
MAX_NODES = 10
"""Over both pictures."""
PER_CALLER = 5
MAX_SNIPPETS = 3
"""Signatures and edits together."""


def before_and_after(map: ChangeMap) -> Diagram:
    graph = MapGraph(map)
    if not graph.touched:
        return Diagram(TITLE, "Nothing changed.")
    rewired = [node for node in graph.changed if _differences(graph, node)]
    rewired = [node for node in rewired if node.kind is NodeKind.FUNCTION] or rewired
    rewired.sort(key=_lives_on, reverse=True)
    resigned = [node for node in graph.changed if node.old_signature]
    calls = _choose(graph, rewired)
    edited = [] if rewired and _lives_on(rewired[0]) else _edited(graph, rewired + resigned)
    signatures = resigned[:MAX_SNIPPETS]
    edits = edited[: MAX_SNIPPETS - len(signatures)]
    left = {
        "more new or lost call": sum(len(_differences(graph, node)) for node in rewired) - len(_differing(calls)),
        "more signature": len(resigned) - len(signatures),
        "more edit": len(edited) - len(edits),
    }
    note = noted("Not shown", (count(number, noun) for noun, number in left.items() if number))
    return Diagram(
        TITLE,
        sentence([_calls_clause(graph, rewired), _signatures_clause(resigned)]),
        [_side(graph, calls, "Before", Mark.ADDED), _side(graph, calls, "After", Mark.REMOVED)] if calls else [],
        [note] if note else [],
        signatures,
        edits,
    )


def _lives_on(node: Node) -> bool:
    return node.change is Mark.CHANGED


def _calls(graph: MapGraph, node: Node) -> list[Edge]:
    return [edge for edge in graph.out[node.id] if edge.kind is EdgeKind.CALL or is_cited(edge)]


def _marked(edges: Sequence[Edge], mark: Mark) -> list[Edge]:
    return [edge for edge in edges if edge.change is mark]


def _differing(edges: Sequence[Edge]) -> list[Edge]:
    """Lost and new calls by turns, so that many of one kind do not hide the other."""
    return alternating(_marked(edges, Mark.REMOVED), _marked(edges, Mark.ADDED))


def _differences(graph: MapGraph, node: Node) -> list[Edge]:
    return _differing(_calls(graph, node))


def _choose(graph: MapGraph, rewired: Sequence[Node]) -> list[Edge]:
    """Calls that come or go; then where new code leads; then a little of what stayed, for bearings."""
    living = [node for node in rewired if _lives_on(node)][:MAX_CALLERS]
    whole = ([node for node in rewired if node.change is mark] for mark in (Mark.REMOVED, Mark.ADDED))
    callers = living or [max(nodes, key=lambda node: len(_calls(graph, node))) for nodes in whole if nodes]
    chosen: list[Edge] = []
    _extend(chosen, alternating(*(_differences(graph, node)[:PER_CALLER] for node in callers)))
    for edge in chosen:  # It grows as we go, so a chain of new code is followed to its end.
        if (callee := graph.nodes[edge.target]).change in (Mark.ADDED, Mark.REMOVED):
            _extend(chosen, _calls(graph, callee)[:2])
    drawn = {edge.source for edge in chosen if not graph.is_hub(edge.source)}
    kept = (_marked(_calls(graph, node), Mark.UNCHANGED)[:2] for node in living if node.id in drawn)
    _extend(chosen, alternating(*kept)[:3])
    return chosen


def _extend(chosen: list[Edge], edges: Sequence[Edge]) -> None:
    """No more arrows than boxes: callers that share their callees soon make a tangle."""
    for edge in edges:
        ends = {id for each in (*chosen, edge) for id in (each.source, each.target)}
        if edge not in chosen and len(chosen) < len(ends) <= MAX_NODES:
            chosen.append(edge)


def _side(graph: MapGraph, calls: Sequence[Edge], title: str, absent: Mark) -> Picture:
    def exists(id: str) -> bool:
        return graph.nodes[id].change is not absent

    edges = [edge for edge in calls if edge.change is not absent and exists(edge.source) and exists(edge.target)]
    ids = dict.fromkeys([edge.source for edge in calls if exists(edge.source)] + [edge.target for edge in edges])
    boxes = [_box(graph, graph.nodes[id], absent, calls) for id in ids]
    return Picture(boxes, [graph.arrow(edge) for edge in edges], title)


def _box(graph: MapGraph, node: Node, absent: Mark, drawn: Sequence[Edge]) -> Box:
    """A caller says how many of its calls are not drawn, lest it seem to make no others."""
    mark = Mark.UNCHANGED if absent is Mark.ADDED and _lives_on(node) else node.change
    rest = sum(edge.change is not absent and edge not in drawn for edge in _calls(graph, node))
    below = count(rest, "other call") if rest and any(edge.source == node.id for edge in drawn) else ""
    return replace(graph.box(node), mark=mark, shape=BoxShape.SYMBOL, above="", below=below)


def _edited(graph: MapGraph, shown: Sequence[Node]) -> list[Node]:
    if not graph.changed:
        return sorted(as_files(graph.touched), key=lambda file: (file.test, not _lives_on(file)))
    taken = {node.id for node in shown}
    rest = [node for node in graph.changed if node.id not in taken]
    return [node for node in rest if _lives_on(node)] or ([] if shown else rest)


def _calls_clause(graph: MapGraph, rewired: Sequence[Node]) -> str:
    if not graph.changed:
        return "with no calls to compare, these are the largest edits"
    if not rewired:
        return "no call within the repository comes or goes"
    if not _lives_on(first := rewired[0]):
        kinds = series(sorted({"new" if node.change is Mark.ADDED else "removed" for node in rewired}))
        return f"only the calls of {kinds} code differ"
    edges = _differences(graph, first)
    verbs = {"now calls": _marked(edges, Mark.ADDED), "no longer calls": _marked(edges, Mark.REMOVED)}
    parts = (f"{verb} {names((graph.nodes[e.target].name for e in own), 2)}" for verb, own in verbs.items() if own)
    others = sum(map(_lives_on, rewired[1:]))
    too = f"; calls differ in {count(others, 'other symbol')} too" if others else ""
    return f"{code(first.name)} {', and '.join(parts)}{too}"


def _signatures_clause(resigned: Sequence[Node]) -> str:
    return f"{count(len(resigned), 'signature changes', 'signatures change')}" if resigned else ""
