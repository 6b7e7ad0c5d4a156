"""Where it sits: from entry points, through the changed code, to what that calls."""

from collections.abc import Sequence
from dataclasses import replace

from reviewd.pages.diagrams import files
from reviewd.pages.diagrams.choice import BoxSelection
from reviewd.pages.diagrams.folding import Fold, grouped, tally
from reviewd.pages.diagrams.graph import MapGraph, is_changed, is_door, lines
from reviewd.pages.diagrams.picture import MAX_BOXES, BoxShape, Diagram
from reviewd.pages.diagrams.routes import Route, routes_into
from reviewd.pages.words import code, count, ending, names, noted, series
from reviewd.records.changemap import ChangeMap, Mark, Node, NodeKind

TITLE = "Where it sits"


def where_it_sits(map: ChangeMap, flow: Sequence[str] = ()) -> Diagram:
    graph = MapGraph(map, fold_types=True, keep=flow)
    if not graph.touched:
        return Diagram(TITLE, "Nothing changed.")
    if not any(node.kind is NodeKind.FUNCTION or graph.at(node.id) for node in graph.changed):
        return _file_level(graph)
    routes = routes_into(graph)
    with_code = {node.path for node in graph.changed}
    others = files.as_files([node for node in graph.touched if node.path not in with_code])
    # A change that is largely in another language, or in settings, must not pass for the part that was mapped.
    unmapped = [file for file in others if not file.test]
    heavy = unmapped if 3 * lines(*unmapped) > lines(*graph.changed) else []
    choice = BoxSelection(graph, flow, routes, MAX_BOXES - bool(heavy))
    loose = files.file_boxes(heavy, min(3, MAX_BOXES - len(choice.picture.boxes)))
    picture = replace(choice.picture, boxes=[*choice.picture.boxes, *loose])
    left_out = _left_out(graph, choice, [file for file in others if file.test or not heavy])
    notes = [_dangling(graph), _untested(graph), _folded(graph, choice.folds), left_out]
    return Diagram(TITLE, _caption(graph, routes, heavy), [picture], [note for note in notes if note])


def _file_level(graph: MapGraph) -> Diagram:
    changed = files.as_files(graph.touched)
    picture = files.tree(changed)
    folded = len(changed) - sum(box.shape is BoxShape.FILE for box in picture.boxes)
    notes = [f"Folded: {folded:,} files with fewer edits."] if folded else []
    return Diagram(TITLE, f"The change is to {files.summary(changed)}; no calls were mapped there.", [picture], notes)


def _caption(graph: MapGraph, routes: Sequence[Route], unmapped: Sequence[Node]) -> str:
    changed = graph.unfolded(graph.changed)
    subject = code(changed[0].name) if len(changed) == 1 else tally(changed)
    place = names((each.name for each in grouped(changed, lambda node: node.component or node.path)), 2, "component")
    if len(paths := {node.path for node in changed}) == 1:
        place = code(ending(paths.pop(), 32))
    users = sorted({node.repo for node in graph.nodes.values() if node.repo})
    abroad = f"; it is also used in {names(users)}" if users else ""
    besides = f" and to {count(len(unmapped), 'other file')}" if unmapped else ""
    return f"The change is to {subject} in {place}{besides}{_reach(graph, routes)}{abroad}."


def _reach(graph: MapGraph, routes: Sequence[Route]) -> str:
    if graph.about_tests:
        return ", and only tests are affected"
    if doors := [route[0].entry or "" for route in routes if is_door(route[0])]:
        return f", and is reached from {names(doors, 2, 'entry point')}"
    if public := [route[0].name for route in routes if len(route) == 1]:
        return ", which is public API" if len(graph.changed) == 1 else f"; the public API changes in {names(public, 2)}"
    if routes:
        return f", and is reached from the public {names((route[0].name for route in routes), 2)}"
    if callers := len(_outside(graph, upward=True)):
        return f"; it has {count(callers, 'caller')}, but no entry point was found"
    return "; nothing else was found to call it"


def _outside(graph: MapGraph, *, upward: bool) -> set[str]:
    """The unchanged nodes that now use the changed code, or that it uses."""
    edges = (edge for node in graph.changed for edge in (graph.into if upward else graph.out)[node.id])
    ends = {edge.source if upward else edge.target for edge in edges if edge.change is not Mark.REMOVED}
    return {id for id in ends if not is_changed(graph.nodes[id])}


def _dangling(graph: MapGraph) -> str:
    gone = [graph.nodes[edge.target].name for edge in graph.edges if graph.dangles(edge)]
    return f"**Removed but still used:** {names(gone)}." if gone else ""


def _untested(graph: MapGraph) -> str:
    living = (node for node in graph.unfolded(graph.changed) if node.change is not Mark.REMOVED)
    untested = [node.name for node in living if node.tested is False]
    return f"**No test calls** {names(untested, 4)}." if untested else ""


def _folded(graph: MapGraph, folds: Sequence[Fold]) -> str:
    inside = {node.id for each in folds for node in each.members}
    types = [graph.nodes[id].name for id in graph.members if id not in inside]
    places = [f"in {code(ending(each.name))}" if each.name else "elsewhere" for each in folds]
    parts = [f"{tally(graph.unfolded(each.members))} {place}" for each, place in zip(folds, places, strict=True)]
    return noted("Folded", [*parts, f"the members of {names(types, 2)}" if types else ""])


def _left_out(graph: MapGraph, choice: BoxSelection, undrawn: Sequence[Node]) -> str:
    others = [file.path for file in undrawn if not file.test]
    numbers = {
        "more caller": len(_outside(graph, upward=True) - choice.holder.keys()),
        "more callee": len(_outside(graph, upward=False) - choice.holder.keys()),
        "arrow": choice.hidden_arrows,
        "test file": len(undrawn) - len(others),
    }
    rest = series(map(code, others)) if len(others) <= 2 else count(len(others), "other file")
    return noted("Not drawn", [*(count(number, noun) for noun, number in numbers.items() if number), rest])
