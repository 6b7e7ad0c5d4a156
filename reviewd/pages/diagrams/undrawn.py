"""Lists what "Where it sits" leaves out: edits, tests, and the code around the change."""

from collections.abc import Sequence

from reviewd.pages.diagrams.arrows import ArrowSelection
from reviewd.pages.diagrams.graph import MapGraph, is_test, shown_entry
from reviewd.pages.diagrams.places import CodePlace, ListedPlace, PlaceList, list_node, list_nodes, place_of
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.words import count, series
from reviewd.records.changemap import EdgeKind, Mark, Node, NodeKind
from reviewd.records.review import Review

MAX_COUNTS = 4
"""If there would be more, the entry points, tables and arrows share one list, which has no count."""


def undrawn_lists(
    graph: MapGraph,
    review: Review,
    selection: BoxSelection,
    arrows: ArrowSelection,
    other_code: Sequence[Node],
    cosmetic: Sequence[Node],
) -> list[PlaceList]:
    lists = [
        list_nodes(_at_least(len(other_code), "more edit"), other_code),
        list_nodes(f"{_at_least(len(cosmetic), 'edit')} (only comments, imports or formatting)", cosmetic),
        _tests(graph, review),
        _users(graph, selection, is_any_drawn=bool(arrows.drawn)),
    ]
    lists = [listed for listed in lists if listed.items]
    around = {
        "entry points": _entry_points(selection),
        "tables": _tables(selection),
        "arrows": _arrows(selection, arrows),
    }
    around = {noun: listed for noun, listed in around.items() if listed.items}
    if len(around) < 2 or len(lists) + len(around) <= MAX_COUNTS:
        return [*lists, *around.values()]
    items = tuple(item for listed in around.values() for item in listed.items)
    return [*lists, PlaceList(f"other {series(around)}", items)]


def _tests(graph: MapGraph, review: Review) -> PlaceList:
    """The removed symbols of a renamed file have its old path."""
    new_paths = {file.old_path: file.path for file in review.files if file.old_path}
    tests = (node for node in graph.touched if is_test(node) and not graph.is_about_tests)
    paths = dict.fromkeys(new_paths.get(node.path, node.path) for node in tests)
    items = tuple(ListedPlace(path, CodePlace(path, 1, is_edit=True), Mark.CHANGED) for path in paths)
    return PlaceList(f"tests in {count(len(items), 'file')}", items)


def _users(graph: MapGraph, selection: BoxSelection, *, is_any_drawn: bool) -> PlaceList:
    uses = selection.undrawn_uses()
    are_calls = all(edge.kind is EdgeKind.CALL and graph.nodes[edge.target].kind is NodeKind.FUNCTION for edge in uses)
    noun = ("more " if is_any_drawn else "") + ("caller" if are_calls else "use")
    items = tuple(list_node(graph.nodes[edge.source], edge.line) for edge in uses)
    return PlaceList(f"{_at_least(len(items), noun)} of the changed code", items)


def _entry_points(selection: BoxSelection) -> PlaceList:
    items = tuple(ListedPlace(shown_entry(node), place_of(node)) for node in selection.undrawn_entry_points())
    return PlaceList(_at_least(len(items), "more entry point"), items)


def _tables(selection: BoxSelection) -> PlaceList:
    tables = selection.undrawn_tables()
    return list_nodes(f"{_at_least(len(tables), 'table')} that the changed code uses", tables)


def _arrows(selection: BoxSelection, arrows: ArrowSelection) -> PlaceList:
    labels = {group.id: group.name for group in selection.groups}
    items = tuple(
        ListedPlace(f"{labels[arrow.source]} → {labels[arrow.target]}", arrow.place, arrow.mark)
        for arrow in arrows.undrawn
    )
    return PlaceList(_at_least(len(items), "more arrow"), items)


def _at_least(number: int, noun: str) -> str:
    """The map has what was found, and the code may have more."""
    return f"at least {count(number, noun)}"
