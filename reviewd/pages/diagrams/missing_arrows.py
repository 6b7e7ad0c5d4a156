"""Says why boxes of "Where it sits" that no arrow joins may still call each other."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from posixpath import splitext

from reviewd.pages.diagrams.box_names import BoxNames
from reviewd.pages.diagrams.graph import MapGraph, exists_at_head, is_changed, is_test
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.words import code, names, series
from reviewd.records.changemap import Edge, EdgeKind, Mark, NodeKind
from reviewd.records.review import Review

MAX_NAMED_CALLS = 2
_PAGE_SUFFIXES = (".tsx", ".jsx", ".vue", ".svelte")


def missing_arrows(graph: MapGraph, review: Review, boxes: BoxNames, unjoined: Sequence[NodeGroup]) -> Iterator[str]:
    """Warns of the calls that may join a picture which is in several pieces."""
    labels = {node.id: boxes.label(group) for group in boxes.groups for node in group.members}
    calls = (edge for group in unjoined for edge in calls_with(graph, group, boxes.groups)[:1])
    pairs = dict.fromkeys((labels[edge.source], labels[edge.target]) for edge in calls)
    if examples := [f"{code(source)} → {code(target)}" for source, target in pairs]:
        yield f"**Not every arrow is drawn,** such as {series(examples[:MAX_NAMED_CALLS])}."
    partly_read = {file.path for file in review.map.partly_read}
    paths = (group.members[0].path for group in boxes.groups)
    suffixes = [splitext(path)[1] for path in paths if path in partly_read]
    if suffixes:
        yield f"**Arrows may be missing:** not every call in {names(suffixes)} files is followed."
    elif _has_route_without_client(graph, boxes.groups):
        yield "**Arrows may be missing:** not every request is matched to its route."
    elif any(_may_have_unknown_caller(graph, group) for group in boxes.groups):
        yield "**Arrows may be missing:** not every call is followed."


def _has_route_without_client(graph: MapGraph, groups: Collection[NodeGroup]) -> bool:
    """Whether nothing is known to request a drawn route, though a page or a component changes too."""
    nodes = [node for group in groups for node in group.members]
    if not any(is_changed(node) and node.path.endswith(_PAGE_SUFFIXES) for node in nodes):
        return False
    routes = (node for node in nodes if " /" in (node.entry or ""))
    return any(all(edge.kind is not EdgeKind.HTTP for edge in graph.into[node.id]) for node in routes)


def _may_have_unknown_caller(graph: MapGraph, group: NodeGroup) -> bool:
    node, *others = group.members
    is_edited_function = node.kind is NodeKind.FUNCTION and node.change in (Mark.ADDED, Mark.CHANGED)
    # Of one name in several files, such as one for each platform, the caller's arrow leads to only one.
    is_called = any(graph.into[other.id] for other in graph.changed if other.name == node.name)
    is_explained = is_called or graph.into[node.id] or node.callers_complete or node.entry or is_test(node)
    return is_edited_function and not others and not is_explained


def calls_with(graph: MapGraph, group: NodeGroup, groups: Iterable[NodeGroup]) -> list[Edge]:
    """Returns the calls between a group and the other groups, in either direction."""
    others = {node.id for other in groups if other.id != group.id for node in other.members}
    edges = (edge for node in group.members for edge in (*graph.into[node.id], *graph.out[node.id]))
    edges = (edge for edge in edges if graph.passes_control(edge) and exists_at_head(edge))
    return [edge for edge in edges if edge.source in others or edge.target in others]
