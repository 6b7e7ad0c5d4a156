"""Joins the two nodes of a renamed symbol, which the map has as one that is removed and one that is added."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from reviewd.pages.diagrams.graph import lines
from reviewd.records.changemap import ChangeMap, Edge, FormerDefinition, Mark, Node
from reviewd.records.contract import ContractChange, ContractKind
from reviewd.records.diff import Side
from reviewd.records.review import Review

_CHANGED_API = (ContractKind.API, ContractChange.CHANGED)


def with_renames(review: Review) -> ChangeMap:
    """Returns the map in which a renamed symbol is changed, and its calls are new only if they were not made before."""
    new_paths = {file.old_path: file.path for file in review.files if file.old_path}
    public = {(one.path, one.old_name): one.node for one in review.contracts if one.old_name and one.node}
    removed = (node for node in review.map.nodes if node.change is Mark.REMOVED)
    new_ids = {
        node.id: new_id for node in removed if (new_id := public.get((new_paths.get(node.path, node.path), node.name)))
    }
    # The old node of a symbol that has left code behind is what that code's arrow leads to.
    kept = {use.owner_node for use in review.left_behind}
    # A public symbol that is edited much on its way to another file is added on the map, but its contract is changed.
    existing = {one.node for one in review.contracts if (one.kind, one.change) == _CHANGED_API}
    pairs = [*_namesakes(review.map.nodes, existing), *_with_same_body(review.map.nodes, new_paths)]
    old_nodes = {new.id: old for old, new in pairs if old.id not in kept}
    dropped = {old.id: new.id for old, new in pairs if old.id not in kept}
    imported = {node.id for node in review.map.nodes if node.was_imported}
    if not new_ids and not dropped and not existing and not imported:
        return review.map

    def joined(node: Node) -> Node:
        if former := [one for one in node.former_definitions if one.id not in kept]:
            return _with_former_definitions(node, former)
        old = old_nodes.get(node.id)
        if (node.id in existing or node.id in imported) and node.change is Mark.ADDED and not (old and old.successor):
            return node.but(change=Mark.CHANGED, old_id=old.id if old else node.old_id)
        mark = Mark.CHANGED if lines(node, old or node) else Mark.UNCHANGED
        if not old:
            return node
        return node.but(change=mark, old_id=old.id, old_lines=(old.line, old.end_line), removed=old.removed)

    nodes = [joined(node) for node in review.map.nodes if node.id not in dropped]
    renames = [*new_ids.items(), *dropped.items()]
    renames += [(former.id, node.id) for node in nodes for former in node.former_definitions]
    return review.map.but(nodes=nodes, edges=_with_old_calls(review.map.edges, renames, imported))


def _with_former_definitions(node: Node, former: Sequence[FormerDefinition]) -> Node:
    first, *others = former
    removed = sum(one.removed for one in former)
    return node.but(
        change=Mark.CHANGED if node.added or removed else Mark.UNCHANGED,
        old_id=first.id,
        old_lines=first.lines,
        removed=removed,
        overload_change=None if len(former) > len(node.other_definitions) else node.overload_change,
        other_definitions=(*node.other_definitions, *((Side.OLD, *one.lines) for one in others)),
    )


def _namesakes(nodes: Sequence[Node], new_ids: Collection[str | None]) -> Iterator[tuple[Node, Node]]:
    """Yields the only removed symbol of a name with the only added one, if that has one of these ids."""
    by_name = defaultdict(list)
    for node in nodes:
        by_name[node.name, node.change].append(node)
    for new in (node for node in nodes if node.id in new_ids):
        removed = by_name[new.name, Mark.REMOVED]
        if len(removed) == 1 and by_name[new.name, Mark.ADDED] == [new]:
            yield removed[0], new


def _with_same_body(nodes: Sequence[Node], new_paths: Mapping[str, str]) -> list[tuple[Node, Node]]:
    """Returns each removed symbol with its successor, or with its unedited namesake in an owner that is renamed."""
    added = {node.id: node for node in nodes if node.change is Mark.ADDED or node.former_definitions}
    renamed = [(node, added[node.successor]) for node in nodes if node.successor in added]
    taken = {node.id for pair in renamed for node in pair}
    alike = defaultdict(list)
    for node in nodes:
        if node.change in (Mark.ADDED, Mark.REMOVED) and not lines(node) and node.id not in taken:
            path = new_paths.get(node.path, node.path)
            alike[path, node.name.rpartition(".")[2], node.end_line - node.line].append(node)
    pairs = (sorted(same, key=lambda node: node.change is Mark.ADDED) for same in alike.values() if len(same) == 2)
    return renamed + [(old, new) for old, new in pairs if old.change is not new.change]


def _with_old_calls(edges: Sequence[Edge], renames: Sequence[tuple[str, str]], imported: set[str]) -> list[Edge]:
    """A use is old if it was made under the former names, or if it is an unedited use of a name that was imported."""
    new_ids = defaultdict(list)
    for old_id, new_id in renames:
        new_ids[old_id].append(new_id)
    gone = (edge for edge in edges if edge.change is Mark.REMOVED)
    former = {
        pair for edge in gone for pair in product(*(new_ids.get(end, [end]) for end in (edge.source, edge.target)))
    }

    def marked(edge: Edge) -> Edge:
        is_old = (edge.source, edge.target) in former or (edge.target in imported and not edge.meets_edit)
        return edge.but(change=Mark.UNCHANGED) if is_old and edge.change is Mark.ADDED else edge

    return list(map(marked, edges))
