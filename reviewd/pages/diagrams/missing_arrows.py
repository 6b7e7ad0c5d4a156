"""Says which calls "Where it sits" may lack."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from posixpath import splitext

from reviewd.pages.diagrams.box_names import BoxNames
from reviewd.pages.diagrams.graph import MapGraph, exists_at_head, is_changed, is_test, is_way_in
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.noise import COMPONENT_SUFFIXES
from reviewd.pages.words import code, names, series
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.review import Review

MAX_NAMED_CALLS = 2


def missing_arrows(graph: MapGraph, review: Review, boxes: BoxNames, unjoined: Sequence[NodeGroup]) -> Iterator[str]:
    """Warns of the calls that may join a picture which is in several pieces."""
    calls = (edge for group in unjoined for edge in calls_with(graph, group, boxes.groups)[:1])
    pairs = dict.fromkeys((graph.nodes[edge.source].name, graph.nodes[edge.target].name) for edge in calls)
    if examples := [f"{code(source)} → {code(target)}" for source, target in pairs]:
        yield f"**Not every arrow is drawn,** such as {series(examples[:MAX_NAMED_CALLS])}."
    partly_read = {file.path for file in review.map.partly_read}
    paths = (group.members[0].path for group in boxes.groups)
    suffixes = [splitext(path)[1] for path in paths if path in partly_read]
    if suffixes:
        yield f"**Arrows may be missing:** not every call in {names(suffixes)} files is followed."
    elif _has_route_without_client(graph, boxes.groups):
        yield "**Arrows may be missing:** not every request is matched to its route."


def missing_callers(groups: Iterable[NodeGroup]) -> Iterator[str]:
    """The callers that are drawn read as all that there are, which is seldom certain."""
    if any(_may_have_unknown_caller(node) for group in groups for node in group.members):
        yield "There may be callers that are not drawn."


def _has_route_without_client(graph: MapGraph, groups: Collection[NodeGroup]) -> bool:
    """Whether nothing is known to request a drawn route, though a page or a component changes too."""
    nodes = [node for group in groups for node in group.members]
    if not any(is_changed(node) and node.path.endswith(COMPONENT_SUFFIXES) for node in nodes):
        return False
    routes = (node for node in nodes if " /" in (node.entry or ""))
    return any(all(edge.kind is not EdgeKind.HTTP for edge in graph.into[node.id]) for node in routes)


def _may_have_unknown_caller(node: Node) -> bool:
    is_edited_function = node.kind is NodeKind.FUNCTION and node.change in (Mark.ADDED, Mark.CHANGED)
    return is_edited_function and not (node.callers_complete or is_way_in(node) or is_test(node))


def calls_with(graph: MapGraph, group: NodeGroup, groups: Iterable[NodeGroup]) -> list[Edge]:
    """Returns the calls between a group and the other groups, in either direction."""
    others = {node.id for other in groups if other.id != group.id for node in other.members}
    edges = (edge for node in group.members for edge in (*graph.into[node.id], *graph.out[node.id]))
    edges = (edge for edge in edges if graph.passes_control(edge) and exists_at_head(edge))
    return [edge for edge in edges if edge.source in others or edge.target in others]
