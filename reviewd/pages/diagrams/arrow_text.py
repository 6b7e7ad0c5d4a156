"""Decides what an arrow of "Where it sits" says: its colour and its label."""

from collections.abc import Sequence

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams.flow import FlowArrow
from reviewd.pages.diagrams.graph import MapGraph, Path, exists_at_head, is_changed, is_cited, steps
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.places import place_of
from reviewd.records.changemap import Edge, EdgeKind, Mark, NodeKind
from reviewd.records.diff import Side

_LABELS = {
    EdgeKind.DISPATCH: "may dispatch to",
    EdgeKind.INHERIT: "inherits",
    EdgeKind.REFERENCE: "uses",
    EdgeKind.HTTP: "HTTP",
}


class ArrowText:
    def __init__(self, graph: MapGraph) -> None:
        self._graph = graph
        old_edges = (edge for edge in graph.edges if edge.change is not Mark.ADDED)
        self._old_calls = Graph((edge.source, edge.target) for edge in old_edges if graph.passes_control(edge))

    def arrow(self, source: NodeGroup, target: NodeGroup, paths: Sequence[Path]) -> FlowArrow:
        """Returns the arrow for paths of one length. It is new if all of them are."""
        new = [path for path in paths if self._is_new(source, path)]
        path = self.shown_path(source, paths)
        first = path[0]
        is_new_link = self._are_callees_new(paths) or not self._led_to_its_files(source, target)
        is_all_new = len(new) == len(paths) and is_new_link
        mark = Mark.ADDED if is_all_new else Mark.UNCHANGED if exists_at_head(first) else Mark.REMOVED
        words = self._words(path)
        if new and mark is not Mark.ADDED and self._graph.passes_control(first):
            words.append("with a new call")
        caller = self._graph.nodes[first.target if first.kind is EdgeKind.DISPATCH else first.source]
        return FlowArrow(
            source.id,
            target.id,
            place_of(caller, first.line, Side.NEW if exists_at_head(first) else Side.OLD),
            mark=mark,
            label=", ".join(filter(None, words)),
            is_request=_is_request(path),
            is_cited=any(map(is_cited, path)),
        )

    def shown_path(self, source: NodeGroup, paths: Sequence[Path]) -> Path:
        """Returns the path that an arrow describes and opens: the first new one, or else the first."""
        return next((path for path in paths if self._is_new(source, path)), paths[0])

    def _is_new(self, source: NodeGroup, path: Path) -> bool:
        """Whether a path from edited code ends in a new call, and its box did not lead to that symbol at the base."""
        call = steps(path)[-1]
        callers = (self._graph.nodes[edge.source] for edge in (path[0], call))
        if call.change is not Mark.ADDED or call.is_unconfirmed or not all(map(is_changed, callers)):
            return False
        target = path[-1].target
        member_ids = {node.id for node in source.members}
        # Old code may have reached an old table through an association, which the map does not follow.
        if path[-1].kind is EdgeKind.DATA and (not self._has_new_end(path) or self._may_have_moved(path[-1])):
            return False
        if len(path) == 1 and path[0].kind not in (EdgeKind.DATA, EdgeKind.HTTP):
            return all(edge.change is Mark.ADDED for edge in self._graph.into[target] if edge.source in member_ids)
        return target not in self._old_calls.reachable_from(member_ids)

    def _led_to_its_files(self, source: NodeGroup, target: NodeGroup) -> bool:
        """Whether a box of whole files was used at the base too, in a symbol that is not among its members."""
        paths = {node.path for node in target.members} if target.is_files else set()
        edges = (edge for node in source.members for edge in self._graph.out[node.id])
        return any(edge.change is not Mark.ADDED and self._graph.nodes[edge.target].path in paths for edge in edges)

    def _has_new_end(self, path: Path) -> bool:
        return any(self._graph.nodes[id_].change is Mark.ADDED for id_ in (path[0].source, path[-1].target))

    def _may_have_moved(self, query: Edge) -> bool:
        """Whether the change also removes a query of the same table."""
        return not all(map(exists_at_head, self._graph.into[query.target]))

    def _are_callees_new(self, paths: Sequence[Path]) -> bool:
        return all(self._graph.nodes[path[-1].target].change is Mark.ADDED for path in paths)

    def _words(self, path: Path) -> list[str]:
        """Conditions are not examined, so anything but one call is only a possibility."""
        if len(path) > 1:
            # Of a client's requests to one handler, the nearest may not be the one that goes on to the next box.
            if _is_request(path):
                return ["may request"]
            return ["may reach", "via interface" if len(steps(path)) == 1 else ""]
        edge = path[0]
        if is_cited(edge):
            return [edge.label or ""]
        if edge.has_default_path:
            return ["may request"]
        constructs = edge.kind is EdgeKind.CALL and self._graph.nodes[edge.target].kind is NodeKind.TYPE
        label = "uses" if constructs else _LABELS.get(edge.kind, "")
        place = "in an anonymous class" if edge.is_in_anonymous_class else ""
        return [label, place, "unless overridden" if edge.may_run_override else ""]


def _is_request(path: Path) -> bool:
    return any(edge.kind is EdgeKind.HTTP for edge in path)
