"""Adds routes to the map of a change: whole routes as entry points, and `http` edges from clients to handlers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from reviewd.changemap.graphs import Graph
from reviewd.changemap.index import edge_of
from reviewd.changemap.links import Link
from reviewd.changemap.old_text import had_text
from reviewd.changemap.values import Definition
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.changes import changed_routes
from reviewd.contracts.routes.handlers import (
    definition_at,
    entry_of,
    handler_of,
    has_other_paths,
    is_passed_to_factory,
    routes_of,
)
from reviewd.contracts.routes.matching import ClientCall, RouteMatcher
from reviewd.contracts.routes.method_branches import lines_skipped
from reviewd.contracts.routes.stacks import STACKS, Stack
from reviewd.contracts.routes.table import WholeRoute
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.diff import FileStatus, Side

CALL_STEPS = 3
"""How many calls are followed from changed client code in search of a request."""
CALL_WIDTH = 40
"""How many functions are followed at each of those steps."""
MAX_CLIENTS = 12
"""How many unchanged clients of one route get a node."""


class _Match(NamedTuple):
    call: ClientCall
    stack: Stack
    route: WholeRoute


def link_routes(index: ContractIndex, change_map: ChangeMap) -> ChangeMap:
    return _RouteLinker(index, change_map).link()


class _RouteLinker:
    def __init__(self, index: ContractIndex, change_map: ChangeMap) -> None:
        self._index = index
        self._code = index.code
        self._map = change_map
        self._matcher = cache(self._make_matcher)
        self._nodes = {node.id: node for node in change_map.nodes}
        self._edges = {(edge.source, edge.target, edge.kind): edge for edge in change_map.edges}
        self._limits: list[str] = []
        self._definitions = {node.id: found for node in change_map.nodes if (found := self._definition_of(node))}
        edited = (node.id for node in change_map.nodes if node.change in (Mark.ADDED, Mark.CHANGED))
        self._changed = [self._definitions[id_] for id_ in edited if id_ in self._definitions]

    def link(self) -> ChangeMap:
        changes = changed_routes(self._index)
        for change in changes:
            if change.handler:
                self._add_node(change.handler)
        added = [change.route for change in changes if change.side is Side.NEW]
        served = [route for definition in self._leading_to_change() for route in routes_of(self._index, definition)]
        self._link_changed_clients(added)
        self._link_clients_of(added + served)
        return self._map.but(
            nodes=[self._with_entry(node) for node in self._nodes.values()],
            edges=list(self._edges.values()),
            limits=self._map.limits + self._limits,
        )

    def _leading_to_change(self) -> list[Definition]:
        """Returns the changed symbols at the head, and the symbols that use them, directly or not."""
        upwards = Graph((edge.target, edge.source) for edge in self._map.edges if edge.change is not Mark.REMOVED)
        users = upwards.reachable_from(definition.id for definition in self._changed)
        return [definition for id_, definition in self._definitions.items() if id_ in users]

    def _link_changed_clients(self, new_routes: Sequence[WholeRoute]) -> None:
        """Adds the requests that changed code makes, by itself or through the functions that it calls."""
        ways = self._ways_from(self._changed)
        paths = {definition.file.path for definition in (*ways, *self._definitions.values())}
        old_paths = {diff.path_on(Side.OLD) if (diff := self._index.workspace.file(path)) else path for path in paths}
        before, after = self._http_edges(Side.OLD, old_paths), self._http_edges(Side.NEW, paths)

        old_requests = {(edge.source, edge.label) for _, _, edge in before.values()}
        old_senders = {source for source, _ in old_requests}
        new_labels = {self._code.redacted(route.path, route.name) for route in new_routes}
        for key, (source, target, edge) in after.items():
            # Unchanged code is in it too if it names another route than before, as after an edit to a table of URLs.
            is_new = key not in before and (edge.source, edge.label) not in old_requests
            is_new = is_new and (edge.source in old_senders or not self._had_path(edge))
            if is_new or (source in ways and source.symbol.kind is NodeKind.FUNCTION):
                for link in ways.get(source, ()):
                    self._add_edge(link.source, link.target, edge_of(link, Mark.UNCHANGED))
                # Old code may have requested an old route with a URL that was spelled elsewhere, and not understood.
                may_be_old = is_new and edge.label not in new_labels and not self._is_new_file(edge.path)
                mark = Mark.ADDED if is_new else Mark.UNCHANGED
                self._add_edge(source, target, edge.but(change=mark, is_unconfirmed=may_be_old))
        for key, (source, target, edge) in before.items():
            if key not in after:
                self._add_edge(source, target, edge.but(change=Mark.REMOVED))

    def _is_new_file(self, path: str) -> bool:
        diff = self._index.workspace.file(path)
        return diff is not None and diff.status is FileStatus.ADDED

    def _had_path(self, request: Edge) -> bool:
        """Whether the client's old text has the route's last word, in a URL that may just not have been understood."""
        words = re.findall(r"/([\w-]+)", request.label or "")[-1:]
        return had_text(self._code.edit_with_id(request.source), [f"(?<=/){word}" for word in words])

    def _link_clients_of(self, routes: Sequence[WholeRoute]) -> None:
        """Adds the clients, anywhere in the repository, of the routes that lead to the change."""
        wanted = {(route.path, route.name) for route in routes}
        counts: Counter[str] = Counter()
        paths = {path for path, _ in wanted}
        servers = [stack for stack in STACKS if any(reader.select(paths) for reader in stack.frameworks)]
        for match in self._matches(Side.NEW, None, servers) if wanted else ():
            if (match.route.path, match.route.name) in wanted:
                counts[match.route.name] += 1
                if counts[match.route.name] <= MAX_CLIENTS and (found := self._http_edge(Side.NEW, match)):
                    self._add_edge(*found)
        for name, count in counts.items():
            if count > MAX_CLIENTS:
                self._limits.append(f"Only {MAX_CLIENTS} of the {count} calls of {name} are on the map.")

    def _ways_from(self, starts: list[Definition]) -> dict[Definition, list[Link]]:
        """Returns the functions that these call, in a language with clients, each with the calls that lead there."""
        readers = [stack.clients for stack in STACKS if stack.clients]
        frontier = [start for start in starts if any(reader.select([start.file.path]) for reader in readers)]
        ways: dict[Definition, list[Link]] = {start: [] for start in frontier}
        for _ in range(CALL_STEPS):
            reached = []
            for source in frontier:
                for link in self._code.linker.out_of(source.file, {source.number}, ()):
                    is_call = link.kind is EdgeKind.CALL and link.target.symbol.kind is NodeKind.FUNCTION
                    if is_call and link.target not in ways:
                        ways[link.target] = [*ways[source], link]
                        reached.append(link.target)
            frontier = reached[:CALL_WIDTH]
        return ways

    def _http_edges(self, side: Side, paths: set[str]) -> dict[tuple[str, str], tuple[Definition, Definition, Edge]]:
        found = filter(None, (self._http_edge(side, match) for match in self._matches(side, sorted(paths), STACKS)))
        return {(edge.source, edge.target): (source, target, edge) for source, target, edge in found}

    def _matches(self, side: Side, paths: list[str] | None, servers: Sequence[Stack]) -> Iterator[_Match]:
        calls = [call for stack in STACKS for call in stack.requests(self._index.commit(side), paths)]
        for call in calls:
            for stack in servers:
                if route := self._matcher(stack, side).match(call):
                    yield _Match(call, stack, route)

    def _make_matcher(self, stack: Stack, side: Side) -> RouteMatcher:
        return RouteMatcher(self._index.computed(stack.routes, side).routes)

    def _http_edge(self, side: Side, match: _Match) -> tuple[Definition, Definition, Edge] | None:
        call = match.call
        source = definition_at(self._index, side, call.path, call.line)
        target = handler_of(self._index, match.stack, side, match.route)
        # A handler that requests its own path passes the request on to another service.
        if source is None or target is None or source == target:
            return None
        edge = Edge(
            source=self._code.at_head(source).id,
            target=self._code.at_head(target).id,
            kind=EdgeKind.HTTP,
            change=Mark.UNCHANGED,
            path=call.path,
            line=call.line,
            label=self._code.redacted(match.route.path, match.route.name),
            skipped_lines=lines_skipped(target, call.method),
            has_default_path=call.has_default_path,
        )
        return source, target, edge

    def _add_edge(self, source: Definition, target: Definition, edge: Edge) -> None:
        self._add_node(source)
        self._add_node(target)
        key = (edge.source, edge.target, edge.kind)
        first = self._edges.get(key, edge)
        # One function may send several methods to one handler.
        skipped_by_both = tuple(line for line in first.skipped_lines if line in edge.skipped_lines)
        has_default_path = first.has_default_path and edge.has_default_path
        self._edges[key] = first.but(skipped_lines=skipped_by_both, has_default_path=has_default_path)

    def _add_node(self, definition: Definition) -> None:
        current = self._code.at_head(definition)
        self._definitions.setdefault(current.id, current)
        if current.id not in self._nodes:
            self._nodes[current.id] = self._code.node(current)

    def _definition_of(self, node: Node) -> Definition | None:
        if node.test or node.repo or node.kind is NodeKind.FILE:
            return None
        side = Side.OLD if node.change is Mark.REMOVED else Side.NEW
        file = self._index.commit(side).snapshot.files.get(node.path)
        if file is None:
            return None
        name = node.id.removeprefix(f"{node.path}::")
        overloads = (Definition(file, number) for number in file.lookup.symbols_named(name))
        return next((overload for overload in overloads if overload.symbol.line == node.line), None)

    def _drawn_overloads(self, node: Node, main: Definition) -> list[Definition]:
        """Returns the definitions that a node stands for: the edited ones, or else those that its edges start from."""
        file = main.file
        numbers = file.lookup.symbols_named(main.symbol.name)
        if len(numbers) < 2:
            return [main]
        own_side = Side.OLD if node.change is Mark.REMOVED else Side.NEW
        lines = [first for side, first, _ in node.other_definitions if side is own_side]
        if node.change is Mark.UNCHANGED:
            edges = (edge for edge in self._edges.values() if edge.source == node.id and edge.path == node.path)
            lines = [edge.line for edge in edges if edge.change is not Mark.REMOVED]
        drawn = {main.number, *map(file.symbol_at, lines)}
        return [Definition(file, number) for number in numbers if number in drawn]

    def _with_entry(self, node: Node) -> Node:
        definition = self._definitions.get(node.id)
        overloads = self._drawn_overloads(node, definition) if definition else []
        routes = [route for overload in overloads for route in routes_of(self._index, overload)]
        entry = self._code.redacted(node.path, entry_of(routes))
        if entry is None:
            return self._with_maps_entry(node, definition) if " /" in (node.entry or "") else node
        # A handler that is written in place is named after its piece of the route.
        is_inline = " " in node.name
        return node.but(
            entry=entry,
            name=entry if is_inline else node.name,
            has_unknown_prefix=any(route.has_unknown_prefix for route in routes),
            has_other_paths=has_other_paths(routes),
        )

    def _with_maps_entry(self, node: Node, definition: Definition | None) -> Node:
        """The map's own readers see one registration: not the routers above it, nor what a factory does."""
        if definition and not definition.symbol.entry and is_passed_to_factory(self._index, definition):
            return node.but(entry=None)
        return node.but(has_unknown_prefix=True)
