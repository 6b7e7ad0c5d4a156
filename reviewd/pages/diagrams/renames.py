"""Joins the two nodes of a renamed symbol, which the map has as one that is removed and one that is added."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from reviewd.pages.diagrams.graph import lines
from reviewd.records.changemap import ChangeMap, Edge, Mark, Node
from reviewd.records.contract import ContractChange, ContractKind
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
    dropped = {old.id: new_id for new_id, old in old_nodes.items()}
    if not new_ids and not dropped and not existing:
        return review.map

    def joined(node: Node) -> Node:
        old = old_nodes.get(node.id)
        if node.id in existing and node.change is Mark.ADDED and not (old and old.successor):
            return node.but(change=Mark.CHANGED, old_id=old.id if old else node.old_id)
        mark = Mark.CHANGED if lines(node, old or node) else Mark.UNCHANGED
        if not old:
            return node
        return node.but(change=mark, old_id=old.id, old_lines=(old.line, old.end_line), removed=old.removed)

    nodes = [joined(node) for node in review.map.nodes if node.id not in dropped]
    return review.map.but(nodes=nodes, edges=_with_old_calls(review.map.edges, new_ids | dropped))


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
    added = {node.id: node for node in nodes if node.change is Mark.ADDED}
    renamed = [(node, added[node.successor]) for node in nodes if node.successor in added]
    taken = {node.id for pair in renamed for node in pair}
    alike = defaultdict(list)
    for node in nodes:
        if node.change in (Mark.ADDED, Mark.REMOVED) and not lines(node) and node.id not in taken:
            path = new_paths.get(node.path, node.path)
            alike[path, node.name.rpartition(".")[2], node.end_line - node.line].append(node)
    pairs = (sorted(same, key=lambda node: node.change is Mark.ADDED) for same in alike.values() if len(same) == 2)
    return renamed + [(old, new) for old, new in pairs if old.change is not new.change]


def _with_old_calls(edges: Sequence[Edge], new_ids: Mapping[str, str]) -> list[Edge]:
    gone = (edge for edge in edges if edge.change is Mark.REMOVED)
    former = {tuple(new_ids.get(end, end) for end in (edge.source, edge.target)) for edge in gone}

    def marked(edge: Edge) -> Edge:
        is_old = edge.change is Mark.ADDED and (edge.source, edge.target) in former
        return edge.but(change=Mark.UNCHANGED) if is_old else edge

    return list(map(marked, edges))
