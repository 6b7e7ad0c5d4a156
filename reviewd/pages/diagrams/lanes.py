"""Splits the chosen boxes into separate flows, and puts each box in a lane."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from reviewd.pages.diagrams.arrows import joined_to
from reviewd.pages.diagrams.flow import Flow, FlowArrow, FlowBox, Lane
from reviewd.pages.diagrams.graph import PUBLIC_API, is_way_in
from reviewd.pages.diagrams.services import is_service
from reviewd.records.changemap import Node, NodeKind

_ROUTE = re.compile(r"[A-Z|]+ ")
_EXPORTED = "Exported"
_MIXED = "Entry point or exported"


def split_into_flows(
    boxes: Sequence[FlowBox], arrows: Sequence[FlowArrow], nodes: Mapping[str, Node], inner_steps: Collection[str] = ()
) -> list[Flow]:
    """Returns a flow for each set of boxes that arrows join, in the order of the boxes. A lone box is in none.

    The `inner_steps` stand in the lane of the code, even if they are exported.
    """
    pairs = [(arrow.source, arrow.target) for arrow in arrows]
    flows = []
    placed: set[str] = set()
    for box in boxes:
        joined = joined_to(box.id, pairs)
        if len(joined) > 1 and box.id not in placed:
            placed |= joined
            own_boxes = [other for other in boxes if other.id in joined]
            flows.append(_flow(own_boxes, [arrow for arrow in arrows if arrow.source in joined], nodes, inner_steps))
    return flows


def _flow(
    boxes: Sequence[FlowBox], arrows: Sequence[FlowArrow], nodes: Mapping[str, Node], inner_steps: Collection[str]
) -> Flow:
    sources = {box.id: [arrow.source for arrow in arrows if arrow.target == box.id] for box in boxes}
    clients = _client_ids(arrows, nodes)
    is_library = not any(_ROUTE.match(node.entry or "") for node in nodes.values())
    by_id = {box.id: box for box in boxes}
    lanes: dict[str, Lane] = {}
    for box_id in TopologicalSorter(sources).static_order():
        lanes_before = [lanes[source] for source in sources[box_id]]
        may_be_export = is_library and not by_id[box_id].is_folded and box_id not in inner_steps
        own_lane = Lane.CLIENT if box_id in clients else _lane(nodes[box_id], lanes_before, may_be_export=may_be_export)
        lanes[box_id] = max([own_lane, *lanes_before])
    titles = {
        lane: _capitalized(_title(lane, [nodes[id_] for id_ in lanes if lanes[id_] is lane])) for lane in lanes.values()
    }
    return Flow([replace(by_id[id_], lane=lane) for id_, lane in lanes.items()], arrows, titles)


def with_partial_lanes(flow: Flow, lanes: Iterable[Lane]) -> Flow:
    """Returns the flow with titles which say that there are more entry points, or tables, than these lanes hold."""
    titles = dict(flow.lane_titles)
    for lane in lanes:
        drawn = [box for box in flow.boxes if box.lane is lane]
        has_service = lane is Lane.DATA and any(box.columns is None for box in drawn)
        if titles.get(lane) == _MIXED:
            titles[lane] = "Some entry points or exported"
        elif drawn and not has_service and titles[lane] != _EXPORTED:
            amount = "One" if len(drawn) == 1 and not drawn[0].is_folded else "Some"
            titles[lane] = f"{amount} of the {'tables' if lane is Lane.DATA else 'entry points'}"
    return replace(flow, lane_titles=titles)


def titled_as_entry_points(flows: Iterable[Flow]) -> set[str]:
    """Returns the boxes in the lanes of entry points, unless the title says only that they are exported."""
    titled = (flow for flow in flows if flow.lane_titles.get(Lane.ENTRY) != _EXPORTED)
    return {box.id for flow in titled for box in flow.boxes if box.lane is Lane.ENTRY}


def _client_ids(arrows: Sequence[FlowArrow], nodes: Mapping[str, Node]) -> set[str]:
    """Returns the boxes on the sending side of a request, unless that side serves routes itself."""
    calls = [
        (arrow.source, arrow.target)
        for arrow in arrows
        if not arrow.is_request and not arrow.is_alarm and not _is_store(nodes[arrow.target])
    ]
    sides = [joined_to(arrow.source, calls) for arrow in arrows if arrow.is_request]
    return {id_ for side in sides if not any(is_way_in(nodes[id_]) for id_ in side) for id_ in side}


def _lane(node: Node, lanes_before: Sequence[Lane], *, may_be_export: bool) -> Lane:
    """A public function is an entry point only in code that serves no routes, and only in a box of its own."""
    if _is_store(node):
        return Lane.DATA
    if is_way_in(node) and all(lane is Lane.CLIENT for lane in lanes_before):
        return Lane.ENTRY
    is_first_public_function = node.entry == PUBLIC_API and node.kind is NodeKind.FUNCTION and not lanes_before
    return Lane.ENTRY if may_be_export and is_first_public_function else Lane.CODE


def _is_store(node: Node) -> bool:
    return node.kind is NodeKind.TABLE or is_service(node)


def _title(lane: Lane, nodes: Sequence[Node]) -> str:
    if lane is Lane.DATA:
        kinds = {"outside service" if is_service(node) else "database" for node in nodes}
        return kinds.pop() if len(kinds) == 1 else "data"
    if lane is Lane.ENTRY:
        kinds = {_entry_kind(node.entry or "") for node in nodes}
        if len(kinds) == 1:
            return kinds.pop()
        return _MIXED if _EXPORTED in kinds else "entry point"
    role = "client" if lane is Lane.CLIENT else "code"
    components = Counter(node.component for node in nodes if node.component)
    return f"{role} · {', '.join(components)}" if 0 < len(components) <= 3 else role


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _entry_kind(entry: str) -> str:
    if entry == PUBLIC_API:
        return _EXPORTED
    if _ROUTE.match(entry):
        return "route"
    first_word = entry.partition(" ")[0]
    return first_word if first_word in ("command", "job") else "entry point"
