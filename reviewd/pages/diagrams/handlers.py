"""Makes the types and functions inside an anonymous handler a part of it. Their names would read as routes."""

import re

from reviewd.records.changemap import Edge, Mark, Node
from reviewd.records.review import Review

_LOCAL_ID = re.compile(r"(?P<handler>.*::[A-Za-z]+ [^.]+)\.(?P<name>.+)")
"""Such a handler is named after its route or its command, with no dots."""


def with_whole_handlers(review: Review) -> Review:
    """Returns the review with their edits and edges given to their edited handlers. The others lose the route."""
    if not any(_local_id(node) for node in review.map.nodes):
        return review
    nodes = {node.id: _with_own_name(node) for node in review.map.nodes}
    cited = {*review.flow, *(id_ for use in review.left_behind for id_ in (use.node, use.owner_node))}
    handler_of = {}
    for node in review.map.nodes:
        handler = nodes.get(match["handler"]) if (match := _local_id(node)) else None
        if handler and node.id not in cited and _is_part_of(handler, node):
            handler_of[node.id] = handler.id
            nodes[handler.id] = handler.but(added=handler.added + node.added, removed=handler.removed + node.removed)
            del nodes[node.id]
    edges = [_from_handler(edge, handler_of) for edge in review.map.edges if edge.target not in handler_of]
    orders = [order for order in review.map.call_orders if order.node not in handler_of]
    return review.but(map=review.map.but(nodes=list(nodes.values()), edges=edges, call_orders=orders))


def _local_id(node: Node) -> re.Match[str] | None:
    return None if node.entry or node.test else _LOCAL_ID.fullmatch(node.id)


def _with_own_name(node: Node) -> Node:
    match = _local_id(node)
    return node.but(name=match["name"]) if match else node


def _is_part_of(handler: Node, local: Node) -> bool:
    """One that moves or is renamed stays apart, since its edit is not all in one handler."""
    is_edited = handler.change is not Mark.UNCHANGED and not handler.is_cosmetic
    has_moved = local.old_id or local.successor or local.former_definitions
    return is_edited and handler.change in (Mark.CHANGED, local.change) and not has_moved


def _from_handler(edge: Edge, handler_of: dict[str, str]) -> Edge:
    return edge.but(source=handler_of[edge.source]) if edge.source in handler_of else edge
