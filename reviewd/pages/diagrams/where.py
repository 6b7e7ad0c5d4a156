"""Builds "Where it sits": the flows from a client or an entry point, through the changed code, to the data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import dirname
from typing import NamedTuple

from reviewd.changemap.graphs import Graph
from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.arrows import ArrowSelection
from reviewd.pages.diagrams.boxes import make_boxes
from reviewd.pages.diagrams.flow import Flow, FlowBox, Lane
from reviewd.pages.diagrams.graph import MAIN, PUBLIC_API, MapGraph, is_changed, is_test, lines
from reviewd.pages.diagrams.groups import NodeGroup, alone, by_folder, by_path, group_by
from reviewd.pages.diagrams.lanes import split_into_flows
from reviewd.pages.diagrams.missing_arrows import has_call_with, missing_arrows
from reviewd.pages.diagrams.moves import describe_repeats
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace, ListedPlace, PlaceList, list_node, list_nodes, place_of
from reviewd.pages.diagrams.remainders import remainder_nodes
from reviewd.pages.diagrams.renames import with_renames
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.diagrams.services import with_services
from reviewd.pages.words import code, count, names, series
from reviewd.records.changemap import Coverage, Mark, Node, NodeKind
from reviewd.records.review import Review

TITLE = "Where it sits"
MAX_LOOSE_BOXES = 4
MAJOR_SHARE = 0.7
"""If the boxes hold less of the edited lines, the caption says how much they hold."""
MINOR_SHARE = 0.25
"""If they hold less of a change that repeats one edit, they are an arbitrary sample, and none is drawn."""


@dataclass(frozen=True)
class WhereDiagram(Diagram):
    flows: Sequence[Flow] = ()
    loose_boxes: Sequence[FlowBox] = ()
    """The rest of the change, which no arrow joins to a flow."""
    undrawn: Sequence[PlaceList] = ()

    @property
    def is_one_line(self) -> bool:
        return not self.flows and not self.loose_boxes

    @property
    def cites_reviewer(self) -> bool:
        return any(arrow.is_cited for flow in self.flows for arrow in flow.arrows)

    def targets(self) -> Iterator[CodePlace | PlaceList]:
        for flow in self.flows:
            yield from (box.target for box in flow.boxes)
            yield from (arrow.place for arrow in flow.arrows)
        yield from (box.target for box in self.loose_boxes)
        yield from self.undrawn


class _Parts(NamedTuple):
    """The groups that have a box, and the changed nodes that have none."""

    arrows: ArrowSelection
    in_flows: list[NodeGroup]
    loose: list[NodeGroup]
    other_code: list[Node]


def where_it_sits(review: Review) -> WhereDiagram:
    with_markup = [file.path for file in review.map.partly_read if file.coverage is Coverage.SCRIPTS_ONLY]
    markup = [node for node in remainder_nodes(review) if node.path in with_markup]
    change_map = with_renames(review)
    graph = MapGraph(with_services(change_map.but(nodes=[*change_map.nodes, *markup])))
    if not graph.touched:
        return WhereDiagram(TITLE, "The map has no changed file.")
    selection = BoxSelection(graph, review)
    if not selection.groups:
        return WhereDiagram(TITLE, _caption_without_code(graph, review))

    arrows, in_flows, loose, other_code = _arrange(graph, selection, review, markup)
    boxes = make_boxes(graph, review, in_flows + loose)
    flows = split_into_flows(boxes, list(arrows.drawn.values()), graph.nodes)
    groups = {group.id: group for group in in_flows + loose}
    flows.sort(key=lambda flow: _flow_rank(flow, groups), reverse=True)
    loose_boxes = boxes[len(in_flows) :]

    drawn_lines = lines(*(node for group in groups.values() for node in group.members), *selection.table_declarations())
    all_lines = _edited_lines(graph, review)
    repeats = describe_repeats(review)
    if repeats and drawn_lines < MINOR_SHARE * all_lines and not any(box.alarm for box in boxes):
        return WhereDiagram(TITLE, f"In {_files(graph)}. {repeats}")

    is_partial = drawn_lines < MAJOR_SHARE * all_lines
    caption = _caption(graph, selection, flows, loose_boxes, groups, is_partial=is_partial)
    if is_partial and drawn_lines:
        caption += f" The boxes hold {drawn_lines:,} of the {count(all_lines, 'edited line')} outside tests."
    unjoined = [box.label for box in loose_boxes if has_call_with(graph, groups[box.id], groups.values())]
    is_in_pieces = len(flows) + len(loose_boxes) > 1
    is_lone_symbol = len(boxes) == 1 and not (boxes[0].is_folded or boxes[0].entry or boxes[0].alarm)
    return WhereDiagram(
        TITLE,
        caption,
        notes=[*(missing_arrows(graph, review, groups, unjoined) if is_in_pieces else ()), *_untested(graph)],
        flows=flows,
        loose_boxes=[] if is_lone_symbol else loose_boxes,
        undrawn=[listed for listed in _undrawn(graph, selection, arrows, other_code) if listed.items],
    )


def _arrange(graph: MapGraph, selection: BoxSelection, review: Review, markup: Sequence[Node]) -> _Parts:
    arrows = ArrowSelection(graph, selection.group_of, review.left_behind)
    loose, other_code = _loose_groups(graph, selection, arrows.attached, review, markup)
    # A box that stands apart reads as unrelated, so it joins a flow if a call joins it and there is room.
    unchosen = (group for group in loose if group.id not in selection.group_of and is_product(group.members[0].path))
    if joinable := [group for group in unchosen if has_call_with(graph, group, [*selection.groups, *loose])]:
        for group in joinable:
            selection.take(group)
        arrows = ArrowSelection(graph, selection.group_of, review.left_behind)
    in_flows = [group for group in selection.groups if group.id in arrows.attached]
    apart = {group.id: group for group in (*filter(selection.is_essential, selection.groups), *loose)}
    return _Parts(arrows, in_flows, [group for group in apart.values() if group.id not in arrows.attached], other_code)


def _edited_lines(graph: MapGraph, review: Review) -> int:
    """Returns how many lines are edited outside generated files, and outside tests unless the change is about them."""
    skipped = {file.path for file in review.files if file.skipped}
    nodes = (node for node in graph.touched if graph.is_about_tests or not is_test(node))
    return lines(*(node for node in nodes if node.path not in skipped))


def _flow_rank(flow: Flow, groups: dict[str, NodeGroup]) -> tuple[bool, int]:
    return any(box.alarm for box in flow.boxes), sum(lines(*groups[box.id].members) for box in flow.boxes)


def _loose_groups(
    graph: MapGraph, selection: BoxSelection, attached: set[str], review: Review, markup: Sequence[Node]
) -> tuple[list[NodeGroup], list[Node]]:
    """Returns the groups that show what is in no flow, and the changed nodes for which there is no box at all."""
    chosen = [group for group in selection.groups if group.id not in attached and selection.is_essential(group)]
    mapped_paths = {node.path for node in graph.touched if node.kind is not NodeKind.FILE}
    files = [node for node in graph.nodes.values() if is_changed(node) and node.path not in mapped_paths]
    candidates = {node.id: node for node in (*selection.subjects, *files, *markup) if node.id not in selection.group_of}
    skipped = {file.path for file in review.files if file.skipped}
    rest = [node for node in candidates.values() if node.path not in skipped]
    room = max(MAX_LOOSE_BOXES - len(chosen), 1)
    groups = list(map(alone, rest))
    for key in (by_path, by_folder):
        if len(groups) > room:
            groups = group_by(rest, key)
    groups.sort(key=lambda group: (group.members[0].kind is NodeKind.FILE, -lines(*group.members)))
    shown = chosen + groups[:room]
    shown_ids = {node.id for group in shown for node in group.members} | selection.group_of.keys()
    tables = [node for node in graph.touched if node.kind is NodeKind.TABLE]
    others = {node.id: node for node in (*tables, *graph.changed, *files, *markup) if node.id not in shown_ids}
    return shown, list(others.values())


def _undrawn(
    graph: MapGraph, selection: BoxSelection, arrows: ArrowSelection, other_code: Sequence[Node]
) -> Iterator[PlaceList]:
    yield list_nodes(count(len(other_code), "more edit"), other_code)

    items = tuple(ListedPlace(node.entry or "", place_of(node)) for node in selection.undrawn_entry_points())
    yield PlaceList(count(len(items), "more entry point"), items)

    items = tuple(list_node(graph.nodes[edge.source], edge.line) for edge in selection.undrawn_uses())
    yield PlaceList(count(len(items), "more caller"), items)

    tables = selection.undrawn_tables()
    yield list_nodes(count(len(tables), "more table"), tables)

    labels = {group.id: group.name for group in selection.groups}
    items = tuple(
        ListedPlace(f"{labels[arrow.source]} → {labels[arrow.target]}", arrow.place, arrow.mark)
        for arrow in arrows.undrawn
    )
    yield PlaceList(count(len(items), "more arrow"), items)

    tests = {node.path: node for node in graph.touched if is_test(node) and not graph.is_about_tests}
    items = tuple(ListedPlace(path, CodePlace(path, 1, is_edit=True), Mark.CHANGED) for path in tests)
    yield PlaceList(count(len(items), "test file"), items)


def _untested(graph: MapGraph) -> Iterator[str]:
    untested = [node.name for node in graph.changed if node.tested is False and node.change is not Mark.REMOVED]
    if untested:
        yield f"**No test calls** {names(untested, 4)}."


def _files(graph: MapGraph) -> str:
    paths = list(dict.fromkeys(node.path for node in graph.touched))
    if len(paths) <= 2:
        return names(paths)
    folders = Counter(f"{dirname(path)}/" for path in paths)
    return f"{len(paths):,} files in {names((folder for folder, _ in folders.most_common()), 2, 'folder')}"


def _caption_without_code(graph: MapGraph, review: Review) -> str:
    where = _files(graph)
    if review.map.unparsed_paths:
        return f"In {where}. Its code was not read."
    has_test_code = any(node.kind is not NodeKind.FILE for node in graph.touched)
    return f"In {where}. No changed function was found{' outside tests' if has_test_code else ''}."


def _caption(
    graph: MapGraph,
    selection: BoxSelection,
    flows: Sequence[Flow],
    loose: Sequence[FlowBox],
    groups: dict[str, NodeGroup],
    *,
    is_partial: bool,
) -> str:
    """Returns a caption that names nothing but boxes of the picture."""
    boxes = [box for flow in flows for box in flow.boxes] + list(loose)
    changed = [box for box in boxes if box.mark is not Mark.UNCHANGED] or boxes
    changed.sort(key=lambda box: (box in loose, -lines(*groups[box.id].members)))
    if graph.is_about_tests:
        return f"The change is to tests, in {_largest(changed)}."
    tables = [box.label for box in changed if box.columns is not None]
    code_boxes = [box for box in changed if box.columns is None]
    subjects = [f"the table{'s' * (len(tables) > 1)} {names(tables)}" if tables else "", _largest(code_boxes)]
    opening = "Part of the change is" if is_partial else "The change is"
    sentences = [f"{opening} to {', and to '.join(filter(None, subjects))}."]
    if flows:
        # A sentence that names some of many entry points would be read as naming all.
        has_all_entries = len(flows) == 1 and not selection.undrawn_entry_points() and not selection.undrawn_uses()
        sentences.append(_describe_flow(graph, flows[0]) if has_all_entries and not graph.is_cut_short else "")
    elif len(changed) == 1 and not changed[0].entry and not selection.undrawn_uses():
        is_certain = all(node.callers_complete for node in groups[changed[0].id].members)
        sentences.append("Nothing else in the repository calls it." if is_certain else "No caller was found.")
    if stale := [box.label for box in boxes if box.alarm]:
        sentences.append(f"{names(stale)} {'is' if len(stale) == 1 else 'are'} left behind.")
    return " ".join(filter(None, sentences))


def _largest(boxes: Sequence[FlowBox]) -> str:
    labels = list(dict.fromkeys(box.label for box in boxes))
    return names(labels) if len(labels) <= 3 else f"{code(labels[0])}, {code(labels[1])} and more"


def _describe_flow(graph: MapGraph, flow: Flow) -> str:
    """Says which routes or commands lead to the changed code, if they are few, and which changed tables it uses."""
    arrows = Graph((arrow.source, arrow.target) for arrow in flow.arrows if not arrow.is_alarm)
    changed_ids = {box.id for box in flow.boxes if box.mark in (Mark.ADDED, Mark.CHANGED)}
    entries = [box for box in flow.boxes if box.lane is Lane.ENTRY and changed_ids & arrows.reachable_from([box.id])]
    starts = [graph.nodes[box.id].entry or "" for box in entries]
    if not 0 < len(entries) <= 2 or any(box.is_folded for box in entries) or {MAIN, PUBLIC_API} & set(starts):
        return ""
    reached = arrows.reachable_from([box.id for box in entries])
    has_other_entry = any(box.entry and box not in entries and box.lane is not Lane.CLIENT for box in flow.boxes)
    if has_other_entry or any(box.lane is Lane.CODE and box.id in changed_ids - reached for box in flow.boxes):
        return ""
    stores = [box for box in flow.boxes if box.lane is Lane.DATA and box.id in reached & changed_ids]
    ends = series(code(box.label) for box in stores)
    return f"The flow runs through {names(starts)}" + (f" to {ends}." if ends else ".")
