"""Says why boxes of "Where it sits" that no arrow joins may still call each other."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from posixpath import splitext

from reviewd.pages.diagrams.graph import MapGraph, is_changed, is_test
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.words import names
from reviewd.records.changemap import EdgeKind, Mark, NodeKind
from reviewd.records.review import Review

_PAGE_SUFFIXES = (".tsx", ".jsx", ".vue", ".svelte")


def missing_arrows(
    graph: MapGraph, review: Review, groups: dict[str, NodeGroup], unjoined: Sequence[str]
) -> Iterator[str]:
    """Warns of the calls that may join a picture which is in several pieces."""
    if unjoined:
        yield f"**Arrows are left out** between other boxes and {names(unjoined)}."
    partly_read = {file.path for file in review.map.partly_read}
    paths = (group.members[0].path for group in groups.values())
    suffixes = [splitext(path)[1] for path in paths if path in partly_read]
    if suffixes:
        yield f"**Arrows may be missing:** not every call in {names(suffixes)} files is followed."
    elif unrequested := _routes_without_client(graph, groups.values()):
        yield f"**Arrows may be missing:** no request for {names(unrequested)} was found, but there may be one."
    elif uncalled := [group.name for group in groups.values() if _may_have_unknown_caller(graph, group)]:
        yield f"**Arrows may be missing:** no caller of {names(uncalled)} was found, but there may be one."


def _routes_without_client(graph: MapGraph, groups: Collection[NodeGroup]) -> list[str]:
    """Returns the drawn routes that nothing is known to request, if a page or a component changes too."""
    nodes = [node for group in groups for node in group.members]
    if not any(is_changed(node) and node.path.endswith(_PAGE_SUFFIXES) for node in nodes):
        return []
    routes = (node for node in nodes if " /" in (node.entry or ""))
    return [node.entry or "" for node in routes if all(edge.kind is not EdgeKind.HTTP for edge in graph.into[node.id])]


def _may_have_unknown_caller(graph: MapGraph, group: NodeGroup) -> bool:
    node, *others = group.members
    is_edited_function = node.kind is NodeKind.FUNCTION and node.change in (Mark.ADDED, Mark.CHANGED)
    is_explained = graph.into[node.id] or node.callers_complete or node.entry or is_test(node)
    return is_edited_function and not others and not is_explained


def has_call_with(graph: MapGraph, group: NodeGroup, groups: Iterable[NodeGroup]) -> bool:
    """Whether a group calls another of the groups, or is called by one."""
    edges = (edge for node in group.members for edge in (*graph.into[node.id], *graph.out[node.id]))
    ends = {end for edge in edges if graph.passes_control(edge) for end in (edge.source, edge.target)}
    return any(node.id in ends for other in groups if other.id != group.id for node in other.members)
