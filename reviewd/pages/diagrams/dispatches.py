"""Decides which callers of an interface or a base method are drawn as reaching its implementation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from posixpath import basename, dirname

from reviewd.records.changemap import Edge, EdgeKind, Mark, Node


def stops_at_base(edge: Edge) -> bool:
    """Whether a path does not go on from an edge's target to the methods that override it."""
    return edge.is_through_super or edge.has_unlikely_dispatch


def without_unlikely_callers(edges: Sequence[Edge], nodes: Mapping[str, Node]) -> list[Edge]:
    edges = _without_users_of_other_folders(_without_dispatches_to_callers(edges), nodes)
    return _without_users_of_siblings(edges, nodes)


def _without_dispatches_to_callers(edges: Sequence[Edge]) -> list[Edge]:
    """Where only its overrides call a base method, the calls run from them to it, and not the other way."""
    calls = [edge for edge in edges if edge.kind is not EdgeKind.DISPATCH]
    only_by_overrides = {edge.target for edge in calls} - {edge.target for edge in calls if not edge.is_through_super}
    only_by_overrides -= {edge.target for edge in edges if edge.kind is EdgeKind.DISPATCH}
    return [edge for edge in edges if not (edge.kind is EdgeKind.DISPATCH and edge.source in only_by_overrides)]


def _without_users_of_other_folders(edges: Sequence[Edge], nodes: Mapping[str, Node]) -> list[Edge]:
    """Of the callers of an interface, keeps only those named after its changed implementation's folder, if any are.

    `AddMongo` and `AddRedis` may both call `Provider.Connect`, but only the first reaches the one in `mongo/`.
    """
    folders = defaultdict(set)
    for edge in edges:
        if edge.kind is EdgeKind.DISPATCH and nodes[edge.target].change is not Mark.UNCHANGED:
            folders[edge.source].add(basename(dirname(nodes[edge.target].path)).lower())

    def is_named_alike(edge: Edge) -> bool:
        return any(folder in nodes[edge.source].name.lower() for folder in folders.get(edge.target, ()))

    decided = {edge.target for edge in edges if is_named_alike(edge)}
    return [
        edge
        for edge in edges
        if edge.target not in decided or is_named_alike(edge) or nodes[edge.source].change is not Mark.UNCHANGED
    ]


def _without_users_of_siblings(edges: Sequence[Edge], nodes: Mapping[str, Node]) -> list[Edge]:
    """Where a base class calls its own abstract method, keeps its callers in the subclass's file, if any are there.

    Every worker's loop calls `Worker.run`, but only the one beside `MailWorker` reaches `MailWorker.process`.
    """
    owner = {id_: (node.path, node.name.rpartition(".")[0]) for id_, node in nodes.items()}
    self_called = {edge.target for edge in edges if owner[edge.source] == owner[edge.target]}
    homes = defaultdict(set)
    for edge in edges:
        if edge.kind is EdgeKind.DISPATCH and edge.source in self_called:
            homes[owner[edge.source]].add(nodes[edge.target].path)

    def is_at_home(edge: Edge) -> bool:
        return nodes[edge.source].path in homes.get(owner[edge.target], ())

    decided = {edge.target for edge in edges if is_at_home(edge)}

    def is_foreign(edge: Edge) -> bool:
        is_inside = is_at_home(edge) or owner[edge.source] == owner[edge.target]
        return edge.target in decided and not is_inside and nodes[edge.target].change is Mark.UNCHANGED

    return [edge for edge in edges if not is_foreign(edge)]
