"""Decides which boxes of "Where it sits" are in a flow, which stand apart, and what has no box."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.arrows import ArrowSelection, joined_to
from reviewd.pages.diagrams.graph import MAIN, MapGraph, is_changed, is_test, is_way_in, lines
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.leftovers import (
    CODE_BONUS,
    MINOR_LINES,
    add_to_boxes_of_their_files,
    files_without_symbols,
    is_changed_code,
    is_minor,
    leftover_nodes,
    loose_groups,
    tidied,
)
from reviewd.pages.diagrams.missing_arrows import calls_with
from reviewd.pages.diagrams.noise import is_data
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.diagrams.where_text import is_aside, source_lines
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.review import Review

INCIDENTAL_SHARE = 0.2
"""Code with less of the edited lines gets no flow of its own only to show its users."""


class Arrangement(NamedTuple):
    """The groups that have a box, and the changed nodes that have none."""

    arrows: ArrowSelection
    in_flows: list[NodeGroup]
    loose: list[NodeGroup]
    other_code: list[Node]


def arrange(graph: MapGraph, selection: BoxSelection, review: Review, markup: Sequence[Node]) -> Arrangement:
    def choose_arrows() -> ArrowSelection:
        return ArrowSelection(graph, selection.group_of, review.left_behind)

    leftovers = leftover_nodes(graph, selection, review, markup)
    add_to_boxes_of_their_files(selection, leftovers, review.map.paths_with_markup)
    arrows = choose_arrows()
    loose = loose_groups(selection, arrows.attached, leftovers)
    if joinable := _joinable(graph, selection, loose):
        for group in joinable:
            selection.take(group)
        arrows = choose_arrows()
    if incidental := _incidental(graph, selection, arrows, review):
        selection.drop(incidental)
        arrows = choose_arrows()
    if main_parts := _main_parts(graph, _in_flows(selection, arrows), loose):
        for group in main_parts:
            selection.take_with_way_in(group)
        arrows = choose_arrows()
    in_flows = _in_flows(selection, arrows)
    apart = {group.id: group for group in (*loose, *filter(selection.is_essential, selection.groups))}
    loose = [group for group in apart.values() if group.id not in arrows.attached]
    loose = tidied(loose, in_flows, review, selection.named)
    return Arrangement(arrows, in_flows, loose, _without_box(graph, selection, in_flows + loose, markup))


def is_mostly_loose(graph: MapGraph, in_flows: Sequence[NodeGroup], loose: Sequence[NodeGroup]) -> bool:
    """Whether more of the change stands apart than is in the flows."""
    return bool(in_flows) and _weight(graph, loose) > _weight(graph, in_flows)


def _in_flows(selection: BoxSelection, arrows: ArrowSelection) -> list[NodeGroup]:
    return [group for group in selection.groups if group.id in arrows.attached]


def _weight(graph: MapGraph, groups: Sequence[NodeGroup]) -> float:
    """Returns the edited lines of source. Those of data, and those outside any symbol, count for less."""
    nodes = [node for group in groups for node in group.members]
    plain = source_lines(node for node in nodes if node.kind is NodeKind.FILE or is_data(graph, node))
    return source_lines(nodes) - plain + plain / CODE_BONUS


def _joinable(graph: MapGraph, selection: BoxSelection, loose: Sequence[NodeGroup]) -> list[NodeGroup]:
    """Returns the leftovers to offer to the arrows, since a box that stands apart reads as unrelated.

    A few lines of declarations that use nothing are worth an arrow only for a call.
    """

    def may_join(group: NodeGroup) -> bool:
        if any(graph.out[node.id] for node in group.members):
            return True
        if is_minor(group):
            return bool(calls_with(graph, group, [*selection.groups, *loose]))
        return any(graph.into[node.id] for node in group.members)

    unchosen = (group for group in loose if group.id not in selection.group_of)
    return [group for group in unchosen if is_product(group.members[0].path) and may_join(group)]


def _main_parts(graph: MapGraph, in_flows: Sequence[NodeGroup], loose: Sequence[NodeGroup]) -> list[NodeGroup]:
    """Returns the loose symbols, types and files that each hold more of the change than all the flows do."""
    least = max(_weight(graph, in_flows), MINOR_LINES)
    return [group for group in loose if group.is_one_thing and _weight(graph, [group]) > least]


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
