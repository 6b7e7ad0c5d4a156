"""The users, in related repositories, of what a change alters."""

import re
from collections.abc import Iterator, Mapping

from reviewd.changemap.facts import FILE
from reviewd.changemap.flow import listed
from reviewd.changemap.index import CodeIndex, edge_of
from reviewd.changemap.links import Linker
from reviewd.changemap.paths import is_product
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.values import Definition
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node

SEARCH_BYTES = 1_000_000
"""How much source is parsed in each related repository."""
MAX_ROUTES = 20

_ROUTE = re.compile(r"\S+ (/\S*)")
_PARAMETER = re.compile(r"[<{:*(]")


def with_users_elsewhere(change_map: ChangeMap, index: CodeIndex, related: Mapping[str, CodeIndex]) -> ChangeMap:
    """Adds nodes whose `repo` is set and whose ids start with it, and their edges to changed and removed symbols."""
    nodes: dict[str, Node] = {}
    edges: dict[tuple[str, str], Edge] = {}
    limits = []
    for repo, other in related.items():
        with index.locked(), other.locked():
            # Other repositories were written against the base, so their imports are followed into that.
            search = UsageSearch(other.head, Linker(Resolver(upstream=index.base)))
            for node, edge in (*_importers(index, other, search), *_requesters(change_map, index, other)):
                user = node.but(id=f"{repo}:{node.id}", repo=repo, component=repo, change=Mark.UNCHANGED)
                nodes.setdefault(user.id, user)
                edges.setdefault((user.id, edge.target), edge.but(source=user.id))
        if names := [each.symbol.name for each in search.cut_short.values()]:
            limits.append(f"Only the likeliest files of {repo} were searched for users of {listed(names)}.")
    return change_map.but(
        nodes=[*change_map.nodes, *nodes.values()],
        edges=[*change_map.edges, *edges.values()],
        limits=change_map.limits + limits,
    )


def _importers(index: CodeIndex, other: CodeIndex, search: UsageSearch) -> Iterator[tuple[Node, Edge]]:
    for link in search.users(_altered(index), SEARCH_BYTES):
        if link.source.file.snapshot is other.head and link.target.file.snapshot is index.base:
            yield other.node(link.source), edge_of(link, Mark.UNCHANGED).but(target=index.at_head(link.target).id)


def _requesters(change_map: ChangeMap, index: CodeIndex, other: CodeIndex) -> Iterator[tuple[Node, Edge]]:
    """Code in any language that spells out the path of an altered route."""
    entries = {node.id: node.entry for node in change_map.nodes if node.change is Mark.CHANGED and not node.test}
    entries |= {index.at_head(each).id: each.symbol.entry for each in _altered(index) if each.symbol.entry}
    patterns = [(target, pattern) for target, entry in entries.items() if (pattern := _route_pattern(entry or ""))]
    for target, pattern in patterns[:MAX_ROUTES]:
        for path, line, _ in other.workspace.search(pattern, limit=20):
            if is_product(path) and not path.endswith((".md", ".rst", ".txt")):
                node = other.node_at(path, line)
                kind, change = EdgeKind.REFERENCE, Mark.UNCHANGED
                edge = Edge(source=node.id, target=target, kind=kind, change=change, path=path, line=line)
                yield node, edge.but(label="by its path")


def _route_pattern(entry: str) -> str | None:
    """For git grep. A path with hardly a word in it would match anything."""
    route = _ROUTE.fullmatch(entry)
    segments = route[1].strip("/").split("/") if route else []
    if sum(len(segment) for segment in segments if not _PARAMETER.search(segment)) < 4:
        return None
    parts = ("[^/]+" if _PARAMETER.search(segment) else re.sub(r"[^\w-]", ".", segment) for segment in segments)
    return f"""["'`}}]/{"/".join(parts)}/?["'`?]"""


def _altered(index: CodeIndex) -> list[Definition]:
    before = (edit.old.main for edit in index.edits if edit.old and edit.mark is not Mark.UNCHANGED)
    return [each for each in before if each.number != FILE and not each.test]
