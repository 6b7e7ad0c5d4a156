"""Builds "Where it sits": the flows from a client or an entry point, through the changed code, to the data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.arrows import ArrowSelection, joined_to
from reviewd.pages.diagrams.box_names import BoxNames
from reviewd.pages.diagrams.boxes import make_boxes
from reviewd.pages.diagrams.flow import Flow, FlowArrow, FlowBox
from reviewd.pages.diagrams.graph import MAIN, MapGraph, is_changed, is_test, is_way_in, lines
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.lanes import split_into_flows, titled_as_entry_points, with_partial_lanes
from reviewd.pages.diagrams.leftovers import (
    add_to_boxes_of_their_files,
    files_without_symbols,
    is_changed_code,
    leftover_nodes,
    loose_groups,
    tidied,
)
from reviewd.pages.diagrams.missing_arrows import calls_with, missing_arrows, missing_callers
from reviewd.pages.diagrams.moves import describe_repeats
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace, PlaceList
from reviewd.pages.diagrams.remainders import remainder_nodes
from reviewd.pages.diagrams.renames import with_renames
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.diagrams.services import with_services
from reviewd.pages.diagrams.undrawn import partial_lanes, undrawn_lists
from reviewd.pages.diagrams.where_text import (
    caption_of_boxes,
    caption_without_code,
    describe_files,
    is_aside,
    untested_notes,
)
from reviewd.records.changemap import ChangeMap, Coverage, Mark, Node, NodeKind
from reviewd.records.review import Review

TITLE = "Where it sits"
MAJOR_SHARE = 0.7
"""If the boxes hold less of the edited lines, the caption says that they are a part of the change."""
MINOR_SHARE = 0.25
"""If they hold less of a change that repeats one edit, they are an arbitrary sample, and none is drawn."""
INCIDENTAL_SHARE = 0.2
"""Code with less of the edited lines gets no flow of its own only to show its users."""
MAX_INCIDENTAL_LINES = 20
LOOSE_FACTOR = 2
"""The boxes without an arrow come first if they hold over this many times the edited lines of flows that small."""


@dataclass(frozen=True)
class WhereDiagram(Diagram):
    flows: Sequence[Flow] = ()
    loose_boxes: Sequence[FlowBox] = ()
    """The rest of the change, which no arrow joins to a flow."""
    undrawn: Sequence[PlaceList] = ()
    is_mostly_loose: bool = False
    """The flows hold only an incidental edit, so the loose boxes go above them."""

    @property
    def is_one_line(self) -> bool:
        return not self.flows and not self.loose_boxes

    @property
    def loose_rows(self) -> dict[str, list[FlowBox]]:
        """Returns the loose boxes under their headings."""
        heading = "Also changed" if self.flows and not self.is_mostly_loose else "Changed"
        rows = {
            heading: [box for box in self.loose_boxes if box.mark is not Mark.UNCHANGED],
            "Unchanged": [box for box in self.loose_boxes if box.mark is Mark.UNCHANGED],
        }
        return {heading: boxes for heading, boxes in rows.items() if boxes}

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
    with_markup = _paths_with_markup(review)
    markup = [node for node in remainder_nodes(review) if node.path in with_markup]
    change_map = with_renames(review)
    cosmetic = [node for node in change_map.nodes if node.is_cosmetic]
    graph = MapGraph(with_services(_with_nodes_to_draw(change_map, markup)))
    written = review.captions.where.strip()
    if not graph.touched and not cosmetic:
        return WhereDiagram(TITLE, written or "The map has no changed file.")
    selection = BoxSelection(graph, review)
    if not selection.groups:
        return WhereDiagram(TITLE, written or caption_without_code(graph, review, cosmetic))

    arrows, in_flows, loose, other_code = _arrange(graph, selection, review, markup)
    named_ids = {node.id for node in selection.named}
    names = BoxNames(in_flows + loose, review.files, arrows.joined_nodes() | named_ids)
    boxes = make_boxes(graph, review, names, arrows.drawn.values())
    flows = _flows(graph, selection, boxes, list(arrows.drawn.values()))
    groups = {group.id: group for group in names.groups}
    flows.sort(key=lambda flow: _flow_rank(flow, groups), reverse=True)
    loose_boxes = boxes[len(in_flows) :]

    drawn_lines = lines(*(node for group in groups.values() for node in group.members), *selection.table_declarations())
    all_lines = _edited_lines(graph, review)
    repeats = describe_repeats(review)
    needs_boxes = selection.named or any(box.alarm for box in boxes)
    if repeats and drawn_lines < MINOR_SHARE * all_lines and not needs_boxes:
        return WhereDiagram(TITLE, written or f"In {describe_files([*graph.touched, *cosmetic])}. {repeats}")

    is_partial = drawn_lines < MAJOR_SHARE * all_lines
    caption = caption_of_boxes(
        graph,
        review,
        selection,
        flows,
        loose_boxes,
        names,
        is_partial=is_partial,
        is_mostly_cosmetic=lines(*cosmetic) > all_lines,
    )
    if written and named_ids <= {node.id for group in groups.values() for node in group.members}:
        caption = written
    warnings = list(missing_arrows(graph, review, names, loose)) if len(flows) + len(loose_boxes) > 1 else []
    seems_complete = len(boxes) > 1 and not warnings and not selection.undrawn_uses()
    is_lone_symbol = len(boxes) == 1 and not (boxes[0].is_folded or boxes[0].entry or boxes[0].alarm)
    return WhereDiagram(
        TITLE,
        caption,
        notes=[
            *warnings,
            *untested_notes(graph, review, boxes, groups),
            *missing_callers(names.groups if seems_complete else ()),
        ],
        flows=flows,
        loose_boxes=[] if is_lone_symbol else loose_boxes,
        is_mostly_loose=_is_mostly_loose(in_flows, loose) and not any(box.alarm for box in boxes[: len(in_flows)]),
        undrawn=undrawn_lists(graph, review, selection, arrows, other_code, cosmetic),
    )


def _flows(graph: MapGraph, selection: BoxSelection, boxes: list[FlowBox], arrows: list[FlowArrow]) -> list[Flow]:
    """A public function with a caller in its own file may be titled as exported, but not as an entry point."""

    def split(inner_steps: set[str]) -> list[Flow]:
        flows = split_into_flows(boxes, arrows, graph.nodes, inner_steps)
        return [with_partial_lanes(flow, partial_lanes(graph, selection, flow)) for flow in flows]

    flows = split(set())
    inner_steps = titled_as_entry_points(flows) & graph.called_in_own_file()
    return split(inner_steps) if inner_steps else flows


def _paths_with_markup(review: Review) -> set[str]:
    return {file.path for file in review.map.partly_read if file.coverage is Coverage.SCRIPTS_ONLY}


def _with_nodes_to_draw(change_map: ChangeMap, markup: Sequence[Node]) -> ChangeMap:
    """Returns the map with the markup of its files, and with the code of cosmetic edits as unchanged."""
    nodes = (
        node.but(change=Mark.UNCHANGED, added=0, removed=0) if node.is_cosmetic else node for node in change_map.nodes
    )
    # The callers of a name that is now imported still call it, though no longer its definition.
    imported = {node.id for node in change_map.nodes if node.is_now_imported}
    edges = [edge for edge in change_map.edges if edge.target not in imported or edge.change is not Mark.REMOVED]
    return change_map.but(nodes=[*nodes, *markup], edges=edges)


def _arrange(graph: MapGraph, selection: BoxSelection, review: Review, markup: Sequence[Node]) -> _Parts:
    leftovers = leftover_nodes(graph, selection, review, markup)
    add_to_boxes_of_their_files(selection, leftovers, _paths_with_markup(review))
    arrows = ArrowSelection(graph, selection.group_of, review.left_behind)
    loose = loose_groups(selection, arrows.attached, leftovers)
    # A box that stands apart reads as unrelated, so it joins a flow if a call joins it and there is room.
    unchosen = (group for group in loose if group.id not in selection.group_of and is_product(group.members[0].path))
    if joinable := [group for group in unchosen if calls_with(graph, group, [*selection.groups, *loose])]:
        for group in joinable:
            selection.take(group)
        arrows = ArrowSelection(graph, selection.group_of, review.left_behind)
    if incidental := _incidental(graph, selection, arrows, review):
        selection.drop(incidental)
        arrows = ArrowSelection(graph, selection.group_of, review.left_behind)
    in_flows = [group for group in selection.groups if group.id in arrows.attached]
    apart = {group.id: group for group in (*filter(selection.is_essential, selection.groups), *loose)}
    loose = tidied(
        [group for group in apart.values() if group.id not in arrows.attached], in_flows, review, selection.named
    )
    return _Parts(arrows, in_flows, loose, _without_box(graph, selection, in_flows + loose, markup))


def _incidental(graph: MapGraph, selection: BoxSelection, arrows: ArrowSelection, review: Review) -> list[NodeGroup]:
    """Returns the unchanged groups of the flows that only show the surroundings of a minor edit, or of none."""
    essential = {group.id for group in selection.groups if selection.is_essential(group)}
    # An essential group without edited code is a table, was left behind, or is named in the reviewer's caption.
    wanted = {*review.flow, *(id_ for id_ in essential if not is_changed_code(selection.group_of[id_]))}
    for arrow in arrows.drawn.values():
        joins_edits = {arrow.source, arrow.target} <= essential
        if joins_edits or arrow.is_cited or arrow.mark is not Mark.UNCHANGED:
            wanted.add(arrow.source)
    all_lines = lines(*(node for node in graph.touched if not is_test(node) and not is_aside(node)))

    def is_incidental(box_ids: set[str]) -> bool:
        nodes = [node for box_id in box_ids for node in selection.group_of[box_id].members]
        has_route = any(is_way_in(node) and node.entry != MAIN for node in nodes)
        is_minor = not has_route and lines(*nodes) < INCIDENTAL_SHARE * all_lines
        return wanted.isdisjoint(box_ids) and (is_minor or essential.isdisjoint(box_ids))

    surroundings = (group for group in selection.groups if group.id in arrows.attached - essential)
    return [group for group in surroundings if is_incidental(joined_to(group.id, arrows.drawn))]


def _without_box(
    graph: MapGraph, selection: BoxSelection, groups: Sequence[NodeGroup], markup: Sequence[Node]
) -> list[Node]:
    """A table stands for its model and its migration, and a file's only box for all of it but its entry points."""
    shown_ids = {node.id for group in groups for node in group.members}
    shown_ids |= {node.id for node in selection.table_declarations()}
    tables = [node for node in graph.touched if node.kind is NodeKind.TABLE]
    whole_paths = {path for group in groups if group.is_files for path in group.paths}
    files = (node for node in graph.nodes.values() if node.kind is NodeKind.FILE and is_changed(node))
    top_levels = [node for node in files if node.path not in whole_paths]
    boxes_in = Counter(path for group in groups if is_changed_code(group) for path in group.paths)
    held_paths = {path for path in whole_paths if boxes_in[path] == 1}
    symbols = (node for node in graph.changed if node.path not in held_paths or is_way_in(node))
    nodes = (*tables, *symbols, *files_without_symbols(graph), *top_levels, *markup)
    return list({node.id: node for node in nodes if node.id not in shown_ids}.values())


def _edited_lines(graph: MapGraph, review: Review) -> int:
    """Returns how many lines are edited outside generated files, and outside tests unless the change is about them."""
    skipped = review.skipped_or_generated_paths
    nodes = (node for node in graph.touched if graph.is_about_tests or not is_test(node))
    return lines(*(node for node in nodes if node.path not in skipped))


def _is_mostly_loose(in_flows: Sequence[NodeGroup], loose: Sequence[NodeGroup]) -> bool:
    joined = lines(*(node for group in in_flows for node in group.members if node.kind is not NodeKind.FILE))
    apart = lines(*(node for group in loose for node in group.members if not is_aside(node)))
    return bool(in_flows) and joined <= MAX_INCIDENTAL_LINES and apart > LOOSE_FACTOR * joined


def _flow_rank(flow: Flow, groups: dict[str, NodeGroup]) -> tuple[bool, int]:
    return any(box.alarm for box in flow.boxes), sum(lines(*groups[box.id].members) for box in flow.boxes)
