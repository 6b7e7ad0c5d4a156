"""Chooses the boxes of "Where it sits": the main changed code, then what leads to it and what it leads to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log2
from posixpath import dirname

from reviewd.pages.diagrams.caption_names import named_in_caption
from reviewd.pages.diagrams.entries import EntryPoint, find_main_function, rank_entry_points, worth_drawing
from reviewd.pages.diagrams.graph import (
    MAIN,
    MapGraph,
    Path,
    exists_at_head,
    has_new_step,
    is_changed,
    is_cited,
    is_edited,
    is_way_in,
    lines,
    steps,
)
from reviewd.pages.diagrams.groups import NodeGroup, alone, by_folder, by_path, group_by, group_changed
from reviewd.pages.diagrams.noise import is_data, is_helper, is_minor_group, is_noise, is_widely_used
from reviewd.pages.diagrams.services import is_service
from reviewd.pages.diagrams.subjects import declares_table, find_subjects, product_if_most
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.review import Review

MAX_BOXES = 14
MAX_PINNED = 8
MAX_CHANGED = 7
MAX_OF_A_KIND = 3
"""The most entry points, tables, clients, callers or callees that are drawn."""
MAX_STEPS_TO_TABLE = 3
MAX_STEPS_TO_OLD_ROUTE = 2
SMALL_PICTURE = 7
"""Unchanged callers and callees are added only until the picture has this many boxes."""
NEAR_BONUS = 2.5
"""Added to the weight of changed code that is joined to a box that has been chosen."""


class BoxSelection:
    """Makes the choice when it is created. `groups` then has one group of nodes for each box."""

    def __init__(self, graph: MapGraph, review: Review) -> None:
        self._graph = graph
        self._review = review
        self.groups: list[NodeGroup] = []
        self.group_of: dict[str, NodeGroup] = {}
        """By the id of each node that a box stands for."""
        self._tables = [node for node in graph.nodes.values() if node.kind is NodeKind.TABLE and is_changed(node)]
        self._tables.sort(key=lambda table: -len(graph.into[table.id]))
        self.subjects = find_subjects(graph, review, self._tables)
        """The code that the change is about, the most important first."""
        self.named = named_in_caption(graph, review)
        """What the reviewer's caption names."""
        self._main_subjects = product_if_most(self.subjects)
        traced = self._traced(self._main_subjects) or self._tables
        self.all_entry_points = rank_entry_points(graph, traced)
        entry_points = worth_drawing(self.all_entry_points, traced)
        examples = {node.id for node in self.subjects} - {node.id for node in self._main_subjects}
        self.entry_points = [entry for entry in entry_points if entry.node.id not in examples]

        self._take_left_behind()
        self._take_reviewers_choice()
        self._take_main_entry_point()
        self._take_nodes(self._tables, MAX_OF_A_KIND + 1)
        self._take_changed()
        self._take_destinations()
        self._take_more_entry_points()
        self._take_users_of_tables()
        self._take_clients()
        self._take_callers()
        self._take_callees()

    def undrawn_uses(self) -> list[Edge]:
        """Returns one edge from each unchanged user of the changed code that has no box."""
        uses = {edge.source: edge for edge in reversed(self._outside_uses(self.subjects))}
        return [edge for source, edge in reversed(uses.items()) if source not in self.group_of]

    def table_declarations(self) -> list[Node]:
        """Returns the models and migrations for which the boxes of changed tables stand."""
        nodes = (node for node in self._graph.touched if node.kind is not NodeKind.TABLE)
        undrawn = (node for node in nodes if node.id not in self.group_of)
        return [node for node in undrawn if declares_table(node, self._tables, self._review)]

    def is_essential(self, group: NodeGroup) -> bool:
        """Whether a group is to be shown even if no arrow joins it to another."""
        first = group.members[0]
        is_left_behind = any(use.node == first.id for use in self._review.left_behind)
        is_edit = any(map(is_changed, group.members))
        return is_edit or is_left_behind or first in self.subjects or first in self.named

    def _outside_uses(self, nodes: Iterable[Node]) -> list[Edge]:
        edges = (edge for node in nodes for edge in self._graph.uses_of(node))
        return [edge for edge in edges if not is_changed(self._graph.nodes[edge.source]) and self._is_real_use(edge)]

    def _take_left_behind(self) -> None:
        nodes = self._graph.nodes
        places = [place for place in self._review.left_behind if place.node in nodes]
        users = [nodes[id_] for id_ in dict.fromkeys(place.node or "" for place in places)]
        groups = list(map(alone, users)) if len(users) <= MAX_OF_A_KIND else group_by(users, by_path)
        for group in groups[:MAX_OF_A_KIND]:
            self.take(group)
        owners = (place.owner_node for place in places if place.node in self.group_of)
        self._take_nodes((nodes[id_] for id_ in owners if id_ in nodes), MAX_OF_A_KIND)

    def _take_reviewers_choice(self) -> None:
        """Takes what the reviewer's caption names, the steps that it cited, and its flow."""
        graph = self._graph
        cited = [id_ for edge in graph.edges if is_cited(edge) for id_ in (edge.source, edge.target)]
        chosen = [graph.nodes[id_] for id_ in (*cited[:4], *self._review.flow, *cited[4:]) if id_ in graph.nodes]
        self._take_nodes((node for node in self.named if node.id in graph.nodes), MAX_BOXES)
        self._take_nodes(chosen, MAX_PINNED)

    def _take_main_entry_point(self) -> None:
        """Of many changed routes, no single one is the main one: they are grouped like other changed code."""
        changed_ways_in = sum(map(is_way_in, self.subjects))
        if self.entry_points and changed_ways_in <= MAX_OF_A_KIND:
            self.take(alone(self.entry_points[0].node))
        main_function = find_main_function(self._graph)
        if main_function and main_function in self._main_subjects and not is_way_in(main_function):
            self.take(alone(main_function))

    def _take_changed(self) -> None:
        """Takes the most important groups, and prefers those that are joined to what has been taken."""
        taken = sum(node.id in self.group_of for node in self.subjects)
        room = max(MAX_CHANGED - taken, MAX_OF_A_KIND)
        data = self._data_files()
        code = [node for node in self._main_subjects if node.id not in data]
        groups = group_changed(code, room, self.group_of) + group_by(data.values(), by_folder)
        if len(self.subjects) > MAX_CHANGED:
            groups = [group for group in groups if not is_minor_group(group)]
        weights = {group.id: log2(sum(2 ** self._graph.weight(node) for node in group.members)) for group in groups}
        groups.sort(key=lambda group: -weights[group.id])
        for _ in range(min(room, len(groups))):
            near = self._near_ids()
            appeals = [
                weights[group.id] + NEAR_BONUS * any(node.id in near for node in group.members) for group in groups
            ]
            self.take(groups.pop(appeals.index(max(appeals))))

    def _data_files(self) -> dict[str, Node]:
        """Returns the tables of data that are all that changes in their files, if they are too many for a box each."""
        in_file = Counter(node.path for node in self._main_subjects)
        nodes = (node for node in self._main_subjects if in_file[node.path] == 1 and node.id not in self.group_of)
        data = {node.id: node for node in nodes if is_data(self._graph, node)}
        return data if len(data) > MAX_OF_A_KIND else {}

    def _near_ids(self) -> set[str]:
        """Returns the nodes that the boxes lead to, and their direct users."""
        graph = self._graph
        users = {edge.source for id_ in self.group_of for edge in graph.into[id_]}
        used = {edge.target for id_ in self.group_of for edge in graph.out[id_]}
        return users | used | graph.paths_from(self.group_of).keys()

    def _take_destinations(self) -> None:
        """Takes the routes that the changed code requests, and then the tables and services that it uses."""
        paths = self._graph.paths_from(node.id for node in self._drawn_subjects())
        ranked = sorted(filter(None, paths.values()), key=lambda path: (path[-1].change is not Mark.ADDED, len(path)))
        requests = [path for path in ranked if path[-1].kind is EdgeKind.HTTP]
        # The routes that a client has always used would distract if they are many, or if others lead to the change.
        serving = {entry.node.id for entry in self.entry_points if is_way_in(entry.node) and entry.node.entry != MAIN}
        if serving or any(map(is_way_in, self.subjects)) or len(requests) > MAX_OF_A_KIND:
            requests = list(filter(has_new_step, requests))
        requests = [path for path in requests if len(path) <= MAX_STEPS_TO_OLD_ROUTE or has_new_step(path)]
        self._take_nodes((self._graph.nodes[path[-1].target] for path in requests), MAX_OF_A_KIND)
        self._take_nodes(filter(is_service, (self._graph.nodes[path[-1].target] for path in ranked)), MAX_OF_A_KIND)
        # Beside a changed table, those that merely serve a check of permissions or a join would distract.
        if not self._tables:
            self._take_old_tables([path for path in ranked if path[-1].kind is EdgeKind.DATA])

    def _take_old_tables(self, paths: Sequence[Path]) -> None:
        """Takes those that an edited line queries, and those that new calls lead to if all of them fit."""
        nodes = self._graph.nodes
        queried = {path[-1].target for path in paths if is_edited(path[0]) and len(steps(path)) == 1}
        near = (path for path in paths if len(steps(path)) <= MAX_STEPS_TO_TABLE)
        reached = queried | {path[-1].target for path in near if path[0].change is Mark.ADDED}
        tables = (nodes[id_] for id_ in sorted(reached if len(reached) <= MAX_OF_A_KIND else queried))
        self._take_nodes(sorted(tables, key=self._table_rank), MAX_OF_A_KIND)

    def _table_rank(self, table: Node) -> tuple[bool, int]:
        """A table that is newly queried comes first, and then the one that the most boxes query."""
        queries = [edge for edge in self._graph.into[table.id] if edge.source in self.group_of]
        return all(edge.change is not Mark.ADDED for edge in queries), -len(queries)

    def _take_more_entry_points(self) -> None:
        """Takes the routes and commands that reach a box which none reaches yet, and the others if all of them fit."""
        # Every route that reads a changed table reaches it, so those count only if no changed code is drawn.
        subjects = {node.id for node in self._drawn_subjects() or self._tables}
        ways_in = [entry for entry in self.entry_points if is_way_in(entry.node) and subjects & entry.paths.keys()]
        drawn, reached = self._drawn_and_reached(ways_in)
        are_few = sum(is_way_in(entry.node) for entry in self.all_entry_points) <= MAX_OF_A_KIND
        for must_reach_more in (True, not are_few):
            for entry in ways_in:
                if len(drawn) >= MAX_OF_A_KIND:
                    return
                own = self._boxes_of(subjects & entry.paths.keys())
                if own - reached or (not must_reach_more and len(self.groups) < SMALL_PICTURE):
                    boxes_before = len(self.groups)
                    self.take(alone(entry.node))
                    if len(self.groups) > boxes_before:
                        drawn, reached = self._drawn_and_reached(ways_in)

    def _drawn_and_reached(self, entries: Sequence[EntryPoint]) -> tuple[set[str], set[str]]:
        """Returns the boxes that hold one of these entry points, and the boxes that those lead to."""
        drawn = [entry for entry in entries if entry.node.id in self.group_of]
        reached = (id_ for entry in drawn for id_ in entry.paths)
        return self._boxes_of(entry.node.id for entry in drawn), self._boxes_of(reached)

    def _boxes_of(self, node_ids: Iterable[str]) -> set[str]:
        return {self.group_of[id_].id for id_ in node_ids if id_ in self.group_of}

    def _take_users_of_tables(self) -> None:
        """Of a table that stays, takes only the users that name a changed column."""
        for table in self._tables:
            uses = [use for use in self._graph.uses_of(table) if is_edited(use) or table.change is not Mark.CHANGED]
            users = [self._graph.nodes[use.source] for use in uses]
            if table.id in self.group_of and table.id not in self._graph.paths_from(self.group_of.keys() - {table.id}):
                self._take_nodes(sorted(users, key=lambda user: not is_way_in(user)), 2)

    def _take_clients(self) -> None:
        """Takes one client for each route's box that no drawn code requests, if it reaches all that the route does."""
        requested = self._graph.paths_from(node.id for node in self._drawn_subjects() if not is_way_in(node))
        clients = []
        for group in self.groups:
            edges = [edge for node in group.members for edge in self._graph.into[node.id] if edge.kind is EdgeKind.HTTP]
            if not any(edge.source in requested for edge in edges):
                requests = (edge for edge in edges if exists_at_head(edge) and self._reaches_all_boxes(edge))
                senders = (self._graph.nodes[edge.source] for edge in requests)
                clients += [node for node in senders if node.kind is not NodeKind.VALUE][:1]
        self._take_nodes(clients, MAX_OF_A_KIND)

    def _reaches_all_boxes(self, request: Edge) -> bool:
        behind_route = self._graph.reached_through(self._graph.out[request.target]) & self.group_of.keys()
        return behind_route <= self._graph.reached_through([request])

    def _take_callers(self) -> None:
        """Takes users in related repositories, then the last step from the main entry point, then other callers."""
        graph = self._graph
        uses = self._outside_uses(self._drawn_subjects())
        # What calls a route's handler is mostly the code that builds the router.
        uses = [edge for edge in uses if not is_way_in(graph.nodes[edge.target]) or graph.nodes[edge.source].repo]
        callers = [graph.nodes[edge.source] for edge in sorted(uses, key=self._caller_rank)]
        self._take_nodes((node for node in callers if node.repo), 2)
        callers = [node for node in callers if _is_known_to_run(graph, node)] or callers
        self._take_nodes(callers, min(SMALL_PICTURE - len(self.groups), MAX_OF_A_KIND))
        # Even a full picture shows where the rest of the system comes in, if no box does yet.
        folders = {dirname(node.path) for node in self.subjects}
        drawn = (group.members[0] for group in self.groups)
        if all(dirname(node.path) in folders and not is_way_in(node) for node in drawn):
            self._take_nodes((node for node in callers if dirname(node.path) not in folders), 1)

    def _caller_rank(self, edge: Edge) -> tuple[bool, bool]:
        is_on_main_path = bool(self.entry_points) and edge.source in self.entry_points[0].paths
        return not self._graph.passes_control(edge), not is_on_main_path

    def _is_real_use(self, edge: Edge) -> bool:
        """A file that only exports a symbol is no user of it, and nor is another implementation of its interface."""
        source = self._graph.nodes[edge.source]
        is_export = source.kind is NodeKind.FILE and edge.kind is EdgeKind.REFERENCE
        target = self._graph.nodes[edge.target]
        passes_call_on = self._graph.is_interface(target) and source.name.endswith(f".{target.name.rpartition('.')[2]}")
        return edge.kind is not EdgeKind.HTTP and not is_export and not passes_call_on

    def _take_callees(self) -> None:
        """Takes what the changed code newly calls, in a small picture. What it has always called says nothing."""
        graph = self._graph
        decorators = {
            call.target for order in self._review.map.call_orders for call in order.after if call.is_decorator
        }
        calls = [edge for node in self._drawn_subjects() for edge in graph.out[node.id] if edge.kind is EdgeKind.CALL]
        callees = []
        new_calls = (edge for edge in calls if edge.change is Mark.ADDED and not edge.is_through_super)
        for callee in (graph.nodes[edge.target] for edge in new_calls if not self._would_displace_arrow(edge)):
            is_minor = is_noise(callee) or is_helper(callee) or callee.id in decorators
            if callee.kind is NodeKind.FUNCTION and not is_minor and not is_changed(callee):
                callees.append(callee)
        self._take_nodes(callees, min(SMALL_PICTURE - len(self.groups), 2))

    def _would_displace_arrow(self, call: Edge) -> bool:
        """Whether the caller's box has edited uses from other boxes, none of which leads to the caller."""
        members = {node.id for node in self.group_of[call.source].members}
        others = self.group_of.keys() - members
        uses = [edge for id_ in members for edge in self._graph.into[id_] if edge.source in others and is_edited(edge)]
        return bool(uses) and call.source not in self._graph.reached_through(uses, only_calls=True)

    def _drawn_subjects(self) -> list[Node]:
        return [node for node in self._traced(self.subjects) if node.id in self.group_of]

    def _traced(self, nodes: Sequence[Node]) -> list[Node]:
        """Leaves out the types and values whose users would be an arbitrary sample, or would say nothing."""
        return [node for node in nodes if not is_widely_used(self._graph, node) and not is_data(self._graph, node)]

    def _take_nodes(self, nodes: Iterable[Node], limit: int) -> None:
        """Gives a box each to the first `limit` of the nodes that have none."""
        new = {node.id: node for node in nodes if node.id not in self.group_of}
        for node in list(new.values())[: max(limit, 0)]:
            self.take(alone(node))

    def take_with_way_in(self, group: NodeGroup) -> None:
        """Takes a group, and the best route or command that leads to its most edited symbol, or else a caller."""
        graph = self._graph
        main = max(group.members, key=lines)
        self.take(group)
        if group.id in self.group_of and not is_way_in(main) and self._traced([main]):
            entries = (entry.node for entry in self.entry_points if main.id in entry.paths)
            ways_in = [node for node in entries if is_way_in(node) and node.entry != MAIN]
            callers = [graph.nodes[edge.source] for edge in self._outside_uses([main]) if graph.passes_control(edge)]
            callers.sort(key=lambda node: not _is_known_to_run(graph, node))
            self._take_nodes(ways_in + callers, 1)

    def widen(self, group: NodeGroup) -> None:
        """Puts a group in place of the one with the same first member."""
        self.groups = [group if other.id == group.id else other for other in self.groups]
        self.group_of |= {node.id: group for node in group.members}

    def drop(self, groups: Sequence[NodeGroup]) -> None:
        self.groups = [group for group in self.groups if group not in groups]
        self.group_of = {id_: group for id_, group in self.group_of.items() if group not in groups}

    def take(self, group: NodeGroup) -> None:
        """Gives a group a box, unless the picture is full."""
        if len(self.groups) < MAX_BOXES and group.id not in self.group_of:
            self.groups.append(group)
            self.group_of |= {node.id: group for node in group.members}


def _is_known_to_run(graph: MapGraph, node: Node) -> bool:
    """Code that nothing uses may be dead, and a type that only holds another one runs nothing."""
    is_used = bool(node.entry or graph.into[node.id]) or node.kind is NodeKind.FILE
    return is_used and node.kind is not NodeKind.TYPE
