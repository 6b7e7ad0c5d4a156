"""Builds "Where it sits": the flows from a client or an entry point, through the changed code, to the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewd.pages.diagrams.arrangement import arrange, is_mostly_loose
from reviewd.pages.diagrams.box_names import BoxNames
from reviewd.pages.diagrams.boxes import make_boxes
from reviewd.pages.diagrams.flow import Flow, FlowArrow, FlowBox
from reviewd.pages.diagrams.graph import MapGraph, is_test, lines
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.lanes import split_into_flows, titled_as_entry_points, with_partial_lanes
from reviewd.pages.diagrams.missing_arrows import missing_arrows, missing_callers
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
    untested_notes,
)
from reviewd.records.changemap import ChangeMap, Mark, Node
from reviewd.records.review import Review

TITLE = "Where it sits"
MAJOR_SHARE = 0.7
"""If the boxes hold less of the edited lines, the caption says that they are a part of the change."""
MINOR_SHARE = 0.25
"""If they hold less of a change that repeats one edit, they are an arbitrary sample, and none is drawn."""


@dataclass(frozen=True)
class WhereDiagram(Diagram):
    flows: Sequence[Flow] = ()
    loose_boxes: Sequence[FlowBox] = ()
    """The rest of the change, which no arrow joins to a flow."""
    undrawn: Sequence[PlaceList] = ()
    is_mostly_loose: bool = False
    """The loose boxes hold more of the change than the flows, and so go above them."""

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


def where_it_sits(review: Review) -> WhereDiagram:
    with_markup = review.map.paths_with_markup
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

    arrows, in_flows, loose, other_code = arrange(graph, selection, review, markup)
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
    has_alarm_in_flow = any(box.alarm for box in boxes[: len(in_flows)])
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
        is_mostly_loose=is_mostly_loose(graph, in_flows, loose) and not has_alarm_in_flow,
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


def _with_nodes_to_draw(change_map: ChangeMap, markup: Sequence[Node]) -> ChangeMap:
    """Returns the map with the markup of its files, and with the code of cosmetic edits as unchanged."""
    nodes = (
        node.but(change=Mark.UNCHANGED, added=0, removed=0) if node.is_cosmetic else node for node in change_map.nodes
    )
    # The callers of a name that is now imported still call it, though no longer its definition.
    imported = {node.id for node in change_map.nodes if node.is_now_imported}
    edges = [edge for edge in change_map.edges if edge.target not in imported or edge.change is not Mark.REMOVED]
    return change_map.but(nodes=[*nodes, *markup], edges=edges)


def _edited_lines(graph: MapGraph, review: Review) -> int:
    """Returns how many lines are edited outside generated files, and outside tests unless the change is about them."""
    skipped = review.skipped_or_generated_paths
    nodes = (node for node in graph.touched if graph.is_about_tests or not is_test(node))
    return lines(*(node for node in nodes if node.path not in skipped))


def _flow_rank(flow: Flow, groups: dict[str, NodeGroup]) -> tuple[bool, int]:
    return any(box.alarm for box in flow.boxes), sum(lines(*groups[box.id].members) for box in flow.boxes)
