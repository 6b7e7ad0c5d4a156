"""Chooses the arrows between the boxes of "Where it sits"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams.arrow_text import ArrowText
from reviewd.pages.diagrams.flow import FlowArrow
from reviewd.pages.diagrams.graph import (
    MapGraph,
    Path,
    exists_at_head,
    is_changed,
    is_cited,
    is_edited,
    is_way_in,
    steps,
)
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.places import place_of
from reviewd.records.changemap import Edge, EdgeKind, Mark, NodeKind
from reviewd.records.contract import ContractKind, LeftBehind

SPARE_ARROWS = 3
"""How many are drawn beyond those that attach a box. More make the picture hard to follow."""
FULL_PICTURE = 7
"""With more arrows than this, a direct call is not drawn if a longer path joins the same boxes."""
MAX_EDITED_CALLS = 12
"""Direct calls on edited lines are drawn before all others, up to this number."""
MAX_INCIDENTAL_STEPS = 3
"""A longer way from one changed function to another does not show why both change."""

Pair = tuple[str, str]


class ArrowSelection:
    """Makes the choice when it is created. The arrows form no cycle, and imply no path that the code lacks."""

    def __init__(self, graph: MapGraph, group_of: Mapping[str, NodeGroup], left_behind: Sequence[LeftBehind]) -> None:
        self._graph = graph
        self._text = ArrowText(graph)
        self._box_of = {id_: group.id for id_, group in group_of.items()}
        self._groups = {group.id: group for group in group_of.values()}
        self._truly_reached = self._find_reached()
        self._paths = self._paths_between_boxes()
        self.drawn: dict[Pair, FlowArrow] = {}

        for arrow in self._alarms(left_behind):
            if not self._closes_cycle(arrow):
                self.drawn.setdefault((arrow.source, arrow.target), arrow)
        candidates = sorted(self._paths.items(), key=lambda item: self._rank(item[1]))
        direct = [self._arrow(pair) for pair, paths in candidates if self._is_direct(paths[0])]
        for arrow in [arrow for arrow in direct if self._is_edited_call(arrow)][:MAX_EDITED_CALLS]:
            self._add(arrow)
        for pair, paths in candidates:
            if self._is_needed(pair, paths[0]):
                self._add(self._arrow(pair))
        limit = len(self.drawn) + SPARE_ARROWS
        indirect = [self._arrow(pair) for pair, paths in candidates if self._leads_to_change(paths[0])]
        for arrow in direct + indirect:
            is_wanted = arrow in direct or not self._is_implied(arrow)
            if len(self.drawn) < limit and arrow.mark is not Mark.REMOVED and is_wanted:
                self._add(arrow)
        self._remove_shortcuts()
        self._complete_edited_uses(direct)
        self._label_mutual_calls()
        self.attached = {box_id for pair in self.drawn for box_id in pair}
        """The boxes that have an arrow."""
        self.undrawn = [arrow for arrow in direct if (arrow.source, arrow.target) not in self.drawn]
        """The direct calls between boxes that have no arrow, and the longer ways to changed code that none implies."""
        self.undrawn += [arrow for arrow in indirect if not self._is_implied(arrow)]

    def joined_nodes(self) -> set[str]:
        """Returns the nodes at the two ends of the call that each arrow stands for."""
        paths = (
            self._text.shown_path(self._groups[pair[0]], self._stood_for(pair))
            for pair in self.drawn
            if pair in self._paths
        )
        return {end for path in paths for end in (path[0].source, path[-1].target)}

    def _find_reached(self) -> dict[str, set[str]]:
        """Returns, for each box, the boxes that any of its members leads to in the code."""
        reached = {}
        for box_id, group in self._groups.items():
            node_ids = self._graph.reached_through(edge for node in group.members for edge in self._graph.out[node.id])
            reached[box_id] = {box_id} | {self._box_of[id_] for id_ in node_ids if id_ in self._box_of}
        return reached

    def _alarms(self, left_behind: Sequence[LeftBehind]) -> Iterator[FlowArrow]:
        for use in left_behind:
            source, target = self._box_of.get(use.node or ""), self._box_of.get(use.owner_node or "")
            if use.node and source and target and source != target:
                place = place_of(self._graph.nodes[use.node], use.line)
                is_request = use.kind is ContractKind.ROUTE
                label = "still requests" if is_request else f"still uses {use.name}"
                yield FlowArrow(source, target, place, label=label, is_request=is_request, is_alarm=True)

    def _paths_between_boxes(self) -> dict[Pair, list[Path]]:
        """Returns the edges from one box to another, and the paths that pass only through code without a box."""
        stops = {id_ for id_ in self._box_of if not self._is_folded_interface(id_)}
        found: list[Path] = []
        for group in self._groups.values():
            member_ids = [node.id for node in group.members]
            found += [[edge] for id_ in member_ids for edge in self._graph.out[id_] if self._is_current(edge)]
            found += [path for path in self._graph.paths_from(member_ids, stops).values() if len(path) > 1]
        found = [path for path in found if self._joins_boxes(path) and not self._is_incidental(path)]
        # One call is one arrow: to the implementation if that has a box, and not through its interface's box too.
        dispatched = [path for path in found if len(path) > 1 and _is_one_step(path) and self._joins_boxes(path[1:])]
        parts = {(edge.source, edge.target) for path in dispatched for edge in path}
        paths = defaultdict(list)
        for path in sorted(found, key=lambda path: self._rank([path])):
            source, target = path[0].source, path[-1].target
            if len(path) > 1 or not ((source, target) in parts or self._is_callees_query(path[0])):
                paths[self._box_of[source], self._box_of[target]].append(path)
        return dict(paths)

    def _joins_boxes(self, path: Path) -> bool:
        return self._box_of.get(path[-1].target) not in (None, self._box_of.get(path[0].source))

    def _is_callees_query(self, edge: Edge) -> bool:
        """Whether a query is only the call of a repository's method that has a box, and so an arrow, of its own."""
        return any(method in self._box_of for method in self._graph.repository_methods(edge))

    def _is_folded_interface(self, node_id: str) -> bool:
        """A call of an interface that is one of many things in its box is drawn to the implementation."""
        is_folded = len(self._groups[self._box_of[node_id]].members) > 1
        return is_folded and any(edge.kind is EdgeKind.DISPATCH for edge in self._graph.out[node_id])

    def _is_incidental(self, path: Path) -> bool:
        # An arrow for a request ends at its route.
        if any(edge.kind is EdgeKind.HTTP for edge in path[:-1]):
            return True
        source, target = self._graph.nodes[path[0].source], self._graph.nodes[path[-1].target]
        if target.kind is NodeKind.TABLE and not is_changed(target) and len(steps(path)) > 1:
            return not any(edge.change is Mark.ADDED or is_cited(edge) for edge in path)
        if target.kind is NodeKind.TABLE and len(path) > 1 and not is_changed(source):
            return target.change is Mark.CHANGED and not any(is_edited(edge) or is_cited(edge) for edge in path)
        is_plain = not any(is_cited(edge) or edge.kind in (EdgeKind.HTTP, EdgeKind.DATA) for edge in path)
        joins_edits = is_changed(source) and is_changed(target) and not is_way_in(source)
        return is_plain and joins_edits and len(steps(path)) > MAX_INCIDENTAL_STEPS

    def _is_edited_call(self, arrow: FlowArrow) -> bool:
        edges = (path[0] for path in self._paths[arrow.source, arrow.target] if _is_one_step(path))
        return any(is_edited(edge) and edge.kind is EdgeKind.CALL for edge in edges)

    def _is_current(self, edge: Edge) -> bool:
        """The picture shows the head, but a removed symbol is shown where it was, though not as a user of a new box."""
        ends = (self._graph.nodes[edge.source], self._graph.nodes[edge.target])
        if exists_at_head(edge) or all(node.change is not Mark.REMOVED for node in ends):
            return exists_at_head(edge)
        if edge.is_unconfirmed or self._may_stay_joined(edge):
            return False
        has_moved = ends[1].old_id and ends[1].old_id.partition("::")[0] != ends[1].path
        neighbours = self._groups[self._box_of[edge.target]].members if edge.target in self._box_of else ()
        return not (has_moved and any(node.change is Mark.ADDED for node in neighbours))

    def _may_stay_joined(self, edge: Edge) -> bool:
        """Whether an edge leads from a box that stays into one of whole files that stay, where more may be used."""
        source, target = (self._groups.get(self._box_of.get(id_, "")) for id_ in (edge.source, edge.target))
        if not source or not target or not target.is_files:
            return False
        return all(any(node.change is not Mark.REMOVED for node in group.members) for group in (source, target))

    def _is_direct(self, path: Path) -> bool:
        """Whether a path is one call, or one new use of a type or a value, or one use of a changed value."""
        edge, target = path[0], self._graph.nodes[path[0].target]
        reads_edit = target.kind is NodeKind.VALUE and target.change is Mark.CHANGED
        return _is_one_step(path) and (self._graph.passes_control(edge) or edge.change is Mark.ADDED or reads_edit)

    def _leads_to_change(self, path: Path) -> bool:
        return not _is_one_step(path) and is_changed(self._graph.nodes[path[-1].target])

    def _is_implied(self, arrow: FlowArrow) -> bool:
        return arrow.target in Graph(self.drawn).reachable_from([arrow.source])

    def _rank(self, paths: Sequence[Path]) -> tuple[int, ...]:
        """Orders pairs of boxes by their best path, the most wanted first."""
        path = paths[0]
        ends = (self._graph.nodes[path[0].source], self._graph.nodes[path[-1].target])
        return (
            not any(map(is_cited, path)),
            not self._graph.passes_control(path[0]),
            len(steps(path)),
            not exists_at_head(path[0]),
            len(path),
            path[0].kind is EdgeKind.REFERENCE,
            ends[1].kind is NodeKind.TYPE,
            -sum(map(is_changed, ends)),
            -len(paths),
        )

    def _is_needed(self, pair: Pair, path: Path) -> bool:
        """Whether an arrow was cited, is a request, joins two parts of the picture, or is the first call of a box."""
        source, target = pair
        if any(is_cited(edge) or edge.kind is EdgeKind.HTTP for edge in path):
            return target not in Graph(self.drawn).reachable_from([source]) or len(path) == 1
        is_telling = _is_one_step(path) or is_changed(self._graph.nodes[path[-1].target])
        is_first_call = (
            is_telling and self._graph.passes_control(path[0]) and all(end != target for _, end in self.drawn)
        )
        return is_first_call or target not in joined_to(source, self.drawn)

    def _add(self, arrow: FlowArrow) -> None:
        if not (self._closes_cycle(arrow) or self._implies_false_path(arrow) or self._meets_other_member(arrow)):
            self.drawn.setdefault((arrow.source, arrow.target), arrow)

    def _remove_shortcuts(self) -> None:
        """Removes the arrows that a longer path implies: those that skip code, and all of them in a full picture."""
        is_full = len(self.drawn) > FULL_PICTURE
        for pair, arrow in list(self.drawn.items()):
            if arrow.is_alarm or arrow.is_cited or arrow.is_request or self._is_edited_call(arrow):
                continue
            others = [other for other, drawn in self.drawn.items() if other != pair and drawn.mark is not Mark.REMOVED]
            # A direct call gives way only to other direct calls.
            is_call = self._is_plain_call(pair)
            others = [other for other in others if not is_call or self._is_plain_call(other)]
            if (is_full or not is_call) and arrow.target in Graph(others).reachable_from([arrow.source]):
                del self.drawn[pair]

    def _complete_edited_uses(self, direct: Sequence[FlowArrow]) -> None:
        """Where one edited use of a box is drawn, draws all: a box without the arrow would seem to lack the use."""
        edited = [arrow for arrow in direct if self._is_edited_use(arrow)]
        targets = {arrow.target for arrow in edited if (arrow.source, arrow.target) in self.drawn}
        for arrow in edited:
            if arrow.target in targets:
                self._add(arrow)

    def _is_edited_use(self, arrow: FlowArrow) -> bool:
        return any(is_edited(path[0]) for path in self._stood_for((arrow.source, arrow.target)))

    def _is_plain_call(self, pair: Pair) -> bool:
        if self.drawn[pair].is_alarm:
            return False
        path = self._paths[pair][0]
        return len(path) == 1 and path[0].kind in (EdgeKind.CALL, EdgeKind.DATA)

    def _label_mutual_calls(self) -> None:
        """Only one of two opposite arrows can be drawn. One between other members of the boxes is just listed."""
        for pair, arrow in self.drawn.items():
            if not arrow.label and any(self._is_called_back(path[0]) for path in self._stood_for(pair)):
                self.drawn[pair] = replace(arrow, label="both ways")

    def _is_called_back(self, call: Edge) -> bool:
        back = (edge for edge in self._graph.out[call.target] if edge.target == call.source)
        return any(edge.kind is EdgeKind.CALL and exists_at_head(edge) for edge in back)

    def _closes_cycle(self, arrow: FlowArrow) -> bool:
        return arrow.source in Graph(self.drawn).reachable_from([arrow.target])

    def _implies_false_path(self, arrow: FlowArrow) -> bool:
        """Whether a chain of arrows would lead from some box to one that its code does not reach."""
        calls = [pair for pair, drawn in self.drawn.items() if not drawn.is_alarm]
        before = Graph((target, source) for source, target in calls).reachable_from([arrow.source])
        after = Graph(calls).reachable_from([arrow.target])
        return any(not after <= self._truly_reached[box_id] for box_id in before)

    def _meets_other_member(self, arrow: FlowArrow) -> bool:
        """One arrow into a folded box and one out of it read as a path, though they may meet different members."""
        pair = arrow.source, arrow.target
        calls = [other for other, drawn in self.drawn.items() if not drawn.is_alarm]
        chains = [(other, pair) for other in calls if other[1] == arrow.source]
        chains += [(pair, other) for other in calls if other[0] == arrow.target]
        return not all(self._continues(first, second) for first, second in chains)

    def _continues(self, first: Pair, second: Pair) -> bool:
        if len(self._groups[first[1]].members) == 1:
            return True
        reached = self._graph.reached_through((path[-1] for path in self._stood_for(first)), only_calls=True)
        return any(path[0].source in reached for path in self._stood_for(second))

    def _stood_for(self, pair: Pair) -> list[Path]:
        """Returns the best path between two boxes, and the others of its sort. One arrow stands for them."""

        def sort_of(path: Path) -> tuple[int, bool, bool]:
            return len(path), exists_at_head(path[0]), self._graph.passes_control(path[0])

        paths = self._paths[pair]
        return [path for path in paths if sort_of(path) == sort_of(paths[0])]

    def _arrow(self, pair: Pair) -> FlowArrow:
        return self._text.arrow(self._groups[pair[0]], self._groups[pair[1]], self._stood_for(pair))


def _is_one_step(path: Path) -> bool:
    """Whether a path is one edge, with nothing after it but the dispatch to an implementation."""
    return all(edge.kind is EdgeKind.DISPATCH for edge in path[1:])


def joined_to(box_id: str, pairs: Iterable[Pair]) -> set[str]:
    """Returns a box and all those that arrows join to it, in either direction."""
    both_ways = [either for source, target in pairs for either in ((source, target), (target, source))]
    return Graph(both_ways).reachable_from([box_id])
