"""Picks the dozen boxes of the first diagram, the most wanted first, and the arrows between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from posixpath import basename

from reviewd.pages.diagrams.folding import Fold, fold, tally
from reviewd.pages.diagrams.graph import PUBLIC_API, MapGraph, common_mark, edits, is_changed, is_cited, is_door
from reviewd.pages.diagrams.picture import MAX_ARROWS, Arrow, Box, BoxShape, Picture
from reviewd.pages.diagrams.routes import Route
from reviewd.pages.words import size
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind

MAX_PINNED = 8
MAX_UNFOLDED = 8
MAX_FOLDS = 3
LEADS = 5
"""How many changed symbols keep a box of their own when the rest are folded."""
PER_SIDE = 4
"""Of callers and of callees: a taller column is no easier to read than a list."""
MAX_ROUTES = 3
SPARE_ARROWS = 3
"""Beyond those that it takes to attach every box. More make a tangle."""

Pair = tuple[str, str]


class BoxSelection:
    def __init__(self, graph: MapGraph, flow: Sequence[str], routes: Sequence[Route], room: int) -> None:
        self._graph = graph
        self._room = room
        self._boxes: dict[str, Box] = {}
        self._steps: set[Pair] = set(pairwise(flow))
        """The steps of the flow and of the drawn routes."""
        self._shortcuts: list[Arrow] = []
        self.holder: dict[str, str] = {}
        """From a node to the box that shows it."""
        self.folds: list[Fold] = []
        self._pin(flow)
        self._take_changed()
        self._take_surroundings(routes)
        arrows, spare = _spanning(self._arrows())
        found = len(arrows) + len(spare)
        arrows = (arrows + spare[: 1 if self.folds else SPARE_ARROWS])[:MAX_ARROWS]
        self.hidden_arrows = found - len(arrows)
        reached = {arrow.target for arrow in arrows}
        self.picture = Picture([_inside(box) if box.id in reached else box for box in self._boxes.values()], arrows)

    def _pin(self, flow: Sequence[str]) -> None:
        """The reviewer's path, the steps that it cited and uses of what is gone come before any choice of ours."""
        graph = self._graph
        cited = [(edge.source, edge.target) for edge in graph.edges if is_cited(edge)]
        dangling = [(edge.source, edge.target) for edge in graph.edges if graph.dangles(edge)]
        for ids in [*cited[:2], *([id] for id in flow if id in graph.nodes), *dangling[:2], *cited[2:]]:
            self._take([graph.nodes[id] for id in ids], MAX_PINNED)

    def _take_changed(self) -> None:
        rest = [node for node in self._graph.changed if node.id not in self.holder]
        if len(self._graph.changed) > MAX_UNFOLDED or len(self._boxes) + len(rest) > self._room:
            while rest and len(self._boxes) < LEADS:
                self._take([rest.pop(self._next_lead(rest))])
            folds = fold(rest, MAX_FOLDS)
            rest = [each.members[0] for each in folds if len(each.members) == 1]
            self.folds = [each for each in folds if len(each.members) > 1]
        self._take(rest)
        for each in self.folds:
            box = self._folded_box(each)
            self._boxes[box.id] = box
            self.holder |= dict.fromkeys((node.id for node in each.members), box.id)

    def _take_surroundings(self, routes: Sequence[Route]) -> None:
        """Each kind of neighbour takes its turn, so that none crowds out the others."""
        graph = self._graph
        own = [node.id for node in graph.changed if node.id in self._boxes]
        ways_in = self._ways_in(routes)
        on_routes = {node.id for route in ways_in for node in route}
        callers = self._far_ends((edge, edge.source) for id in own for edge in graph.into[id] if self._leads_in(edge))
        callers = [node for node in callers if node.id not in on_routes][: PER_SIDE - len(ways_in)]
        callees = self._far_ends((edge, edge.target) for id in own for edge in graph.out[id] if self._leads_on(edge))
        if self.folds:  # A few neighbours of a few of many symbols say little.
            callers, callees = callers[:1], callees[:2]
        elsewhere = [node for node in graph.nodes.values() if node.repo]
        for user, route, callee, caller in zip_longest(elsewhere[:2], ways_in, callees[:PER_SIDE], callers):
            self._take([user] if user else [])
            if route:
                self._take_route(route)
            for node in filter(None, (callee, caller)):
                self._take([node])

    def _ways_in(self, routes: Sequence[Route]) -> list[Route]:
        """Doors before public API, and ways to a symbol that has a box of its own before ways into a fold."""
        undrawn = [route for route in routes if route[0].id not in self.holder]
        undrawn.sort(key=lambda route: (not is_door(route[0]), route[-1].id not in self._boxes))
        room = MAX_ROUTES - sum(is_door(route[0]) for route in routes if route[0].id in self._boxes)
        return undrawn[:1] + [route for route in undrawn[1 : max(room, 1)] if is_door(route[0]) or not self.folds]

    def _take(self, nodes: Sequence[Node], limit: int | None = None) -> bool:
        """All of them, or none."""
        new = {node.id: self._graph.box(node) for node in nodes if node.id not in self.holder}
        if fits := len(self._boxes) + len(new) <= (limit or self._room):
            self._boxes |= new
            self.holder |= {id: id for id in new}
        return fits

    def _take_route(self, route: Route) -> None:
        """A long way in is drawn as its two ends, and one arrow that counts the steps between."""
        joins = next(index for index, node in enumerate(route) if node.id in self.holder)
        if joins <= 2 and self._take(route[:joins]):
            self._steps.update(pairwise(node.id for node in route))
        elif end := next((end for end in (joins - 1, joins) if end > 1 and self._take([route[0], route[end]])), None):
            label = f"via {route[1].name.rpartition('.')[2]}" if end == 2 else f"via {end - 1} more"
            self._shortcuts.append(Arrow(route[0].id, self.holder[route[end].id], label=label))
            self._steps.update(pairwise(node.id for node in route[end:]))

    def _next_lead(self, ranked: Sequence[Node]) -> int:
        """Among the weightiest, one that joins those already chosen tells more than one that stands alone."""

        def appeal(node: Node) -> float:
            near = any(edge.source in self._boxes or edge.target in self._boxes for edge in self._graph.at(node.id))
            return self._graph.weight(node) + 2.5 * near

        return ranked.index(max(ranked[:20], key=appeal))

    def _far_ends(self, ends: Iterable[tuple[Edge, str]]) -> list[Node]:
        """Calls come first, and new ones before old; and each changed symbol has one before any has two."""
        turns: dict[str, int] = defaultdict(int)
        ranks: dict[str, tuple[bool, bool, int]] = {}
        for edge, id in ends:
            node, near = self._graph.nodes[id], edge.source if id == edge.target else edge.target
            if id not in self.holder and id not in ranks and not node.repo and self._is_current(edge):
                turns[near] += 1
                ranks[id] = edge.kind is not EdgeKind.CALL, edge.change is not Mark.ADDED, turns[near]
        return [self._graph.nodes[id] for id in sorted(ranks, key=ranks.__getitem__)]

    def _leads_in(self, edge: Edge) -> bool:
        """A file that merely names a symbol, to export it say, is no caller."""
        return edge.kind is EdgeKind.CALL or self._graph.nodes[edge.source].kind is not NodeKind.FILE

    def _leads_on(self, edge: Edge) -> bool:
        """Naming a type or a constant is worth a box only when it is new."""
        return edge.change is Mark.ADDED or not (edge.kind is EdgeKind.REFERENCE or self._graph.is_hub(edge.source))

    def _is_current(self, edge: Edge) -> bool:
        """This diagram shows the head, but a removed symbol is shown where it was."""
        gone = [id for id in (edge.source, edge.target) if self._graph.nodes[id].change is Mark.REMOVED]
        return edge.change is not Mark.REMOVED or any(id in self._boxes for id in gone)

    def _folded_box(self, each: Fold) -> Box:
        first = each.members[0]
        return Box(
            f"fold:{each.name}",
            (basename(each.name) if each.name == first.path else each.name) or "elsewhere",
            common_mark((node.change for node in each.members), Mark.CHANGED),
            BoxShape.FOLDED,
            below=f"{tally(self._graph.unfolded(each.members))} {size(*edits(each.members))}".strip(),
            code=first,
        )

    def _arrows(self) -> list[Arrow]:
        pairs: dict[Pair, list[Edge]] = defaultdict(list)
        for edge in self._graph.edges:
            source, target = self.holder.get(edge.source), self.holder.get(edge.target)
            if source and target and source != target and self._is_current(edge):
                pairs[source, target].append(edge)
        ranked = sorted(pairs.items(), key=lambda item: self._urgency(*item), reverse=True)
        return self._shortcuts + _two_way([self._arrow(pair, edges) for pair, edges in ranked])

    def _urgency(self, pair: Pair, edges: Sequence[Edge]) -> tuple[bool, bool, int, int, bool, int]:
        graph = self._graph
        return (
            any(is_cited(edge) or graph.dangles(edge) for edge in edges),
            any((edge.source, edge.target) in self._steps for edge in edges),
            sum(id in graph.nodes for id in pair),
            sum(id in graph.nodes and is_changed(graph.nodes[id]) for id in pair),
            any(edge.kind is EdgeKind.CALL for edge in edges),
            len(edges),
        )

    def _arrow(self, pair: Pair, edges: Sequence[Edge]) -> Arrow:
        if len(edges) == 1:
            return replace(self._graph.arrow(edges[0]), source=pair[0], target=pair[1])
        mark = common_mark((edge.change for edge in edges), Mark.UNCHANGED)
        return Arrow(*pair, mark, cited=all(map(is_cited, edges)))


def _inside(box: Box) -> Box:
    """Public API that the picture's own code calls is not where this flow starts."""
    if box.above != PUBLIC_API:
        return box
    return replace(box, shape=BoxShape.SYMBOL, above="" if box.mark is Mark.UNCHANGED else box.above)


def _two_way(arrows: Sequence[Arrow]) -> list[Arrow]:
    """Opposite arrows that are otherwise alike become one."""
    merged: list[Arrow] = []
    for arrow in arrows:
        if (opposite := replace(arrow, source=arrow.target, target=arrow.source)) in merged:
            merged[merged.index(opposite)] = replace(opposite, both_ways=True)
        else:
            merged.append(arrow)
    return merged


def _spanning(arrows: Sequence[Arrow]) -> tuple[list[Arrow], list[Arrow]]:
    """Those that attach a box or must be seen, and those that only add detail."""
    island: dict[str, set[str]] = {}
    needed: list[Arrow] = []
    spare: list[Arrow] = []
    for arrow in arrows:
        source, target = (island.setdefault(id, {id}) for id in (arrow.source, arrow.target))
        (needed if source is not target or arrow.cited or arrow.alarming else spare).append(arrow)
        island |= dict.fromkeys(source | target, source | target)
    return needed, spare
