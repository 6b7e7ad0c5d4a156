"""Lists what "Where it sits" leaves out: edits, tests, and the code around the change."""

from collections.abc import Iterator, Sequence

from reviewd.pages.diagrams.arrows import ArrowSelection
from reviewd.pages.diagrams.entries import EntryPoint
from reviewd.pages.diagrams.flow import Flow, Lane
from reviewd.pages.diagrams.graph import MapGraph, is_changed, is_test, is_way_in, shown_entry
from reviewd.pages.diagrams.leftovers import only_renamed_paths
from reviewd.pages.diagrams.places import CodePlace, ListedPlace, PlaceList, list_node, list_nodes, place_of
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.diagrams.subjects import is_migration_file
from reviewd.pages.words import count
from reviewd.records.changemap import EdgeKind, Mark, Node, NodeKind
from reviewd.records.review import Review


def undrawn_lists(
    graph: MapGraph,
    review: Review,
    selection: BoxSelection,
    arrows: ArrowSelection,
    other_code: Sequence[Node],
    cosmetic: Sequence[Node],
) -> list[PlaceList]:
    renamed_paths = only_renamed_paths(review)
    tables = [node for node in other_code if node.kind is NodeKind.TABLE]
    edited = [node for node in other_code if node.path not in renamed_paths and node.kind is not NodeKind.TABLE]
    renamed = {node.path: node for node in other_code if node.path in renamed_paths and node not in tables}
    lists = [
        list_nodes("other edits", edited),
        list_nodes("other changed tables", tables),
        _migrations(selection),
        list_nodes("files that are renamed or moved", list(renamed.values())),
        list_nodes("edits to comments, imports or formatting", cosmetic),
        _tests(graph, review),
        _users(graph, selection, is_any_drawn=bool(arrows.drawn)),
        _entry_points(selection),
        _tables(graph, selection),
        _arrows(selection, arrows),
    ]
    return [listed for listed in lists if listed.items]


def partial_lanes(graph: MapGraph, selection: BoxSelection, flow: Flow) -> Iterator[Lane]:
    """Yields the lanes that lack one of the entry points, or of the tables, of a flow's changed code."""
    members = (node for box in flow.boxes for node in selection.group_of[box.id].members)
    changed = {node.id for node in members if is_changed(node)}
    if any(not changed.isdisjoint(entry.paths) for entry in _other_ways_in(selection)):
        yield Lane.ENTRY
    undrawn = graph.paths_from(changed).keys() - selection.group_of.keys()
    if any(graph.nodes[id_].kind is NodeKind.TABLE for id_ in undrawn):
        yield Lane.DATA


def _migrations(selection: BoxSelection) -> PlaceList:
    """A migration may do more than its table's box shows, such as adding an index."""
    files = {node.path: node for node in selection.table_declarations() if is_migration_file(node.path)}
    items = tuple(ListedPlace(path, place_of(node), node.change) for path, node in files.items())
    return PlaceList(count(len(items), "migration file"), items)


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
    nodes = (entry.node for entry in _other_ways_in(selection) if not is_changed(entry.node))
    items = tuple(ListedPlace(shown_entry(node), place_of(node)) for node in nodes)
    return PlaceList(_at_least(len(items), "more entry point"), items)


def _other_ways_in(selection: BoxSelection) -> list[EntryPoint]:
    ways_in = (entry for entry in selection.all_entry_points if is_way_in(entry.node))
    return [entry for entry in ways_in if entry.node.id not in selection.group_of]


def _tables(graph: MapGraph, selection: BoxSelection) -> PlaceList:
    edges = (edge for node in selection.subjects for edge in graph.out[node.id] if edge.kind is EdgeKind.DATA)
    tables = (graph.nodes[id_] for id_ in dict.fromkeys(edge.target for edge in edges))
    undrawn = [table for table in tables if table.id not in selection.group_of and not is_changed(table)]
    other = "other " * any(group.members[0].kind is NodeKind.TABLE for group in selection.groups)
    return list_nodes(f"{other}tables that the changed code uses", undrawn)


def _arrows(selection: BoxSelection, arrows: ArrowSelection) -> PlaceList:
    labels = {group.id: group.name for group in selection.groups}
    items = tuple(
        ListedPlace(f"{labels[arrow.source]} → {labels[arrow.target]}", arrow.place, arrow.mark)
        for arrow in arrows.undrawn
    )
    return PlaceList("some calls between these boxes", items)


def _at_least(number: int, noun: str) -> str:
    """The map has what was found, and the code may have more."""
    return f"at least {count(number, noun)}"
