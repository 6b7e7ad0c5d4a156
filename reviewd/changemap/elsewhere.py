"""Finds the code in related repositories that uses what a change alters."""

import re
from collections.abc import Iterator, Mapping

from reviewd.changemap.facts import FILE
from reviewd.changemap.index import CodeIndex, edge_of
from reviewd.changemap.links import Linker
from reviewd.changemap.paths import is_product
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.values import Definition
from reviewd.changemap.words import join_some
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
            altered = _altered_symbols(index)
            # Other repositories were written against the base, so their imports are followed into that.
            search = UsageSearch(other.head, Linker(Resolver(upstream=index.base)))
            for node, edge in (
                *_importing_users(altered, index, other, search),
                *_requesting_users(change_map, other),
            ):
                user = node.but(id=f"{repo}:{node.id}", repo=repo, component=repo, change=Mark.UNCHANGED)
                nodes.setdefault(user.id, user)
                edges.setdefault((user.id, edge.target), edge.but(source=user.id))
        if names := [definition.symbol.name for definition in search.cut_short.values()]:
            limits.append(f"Only the likeliest files of {repo} were searched for users of {join_some(names)}.")
    return change_map.but(
        nodes=[*change_map.nodes, *nodes.values()],
        edges=[*change_map.edges, *edges.values()],
        limits=change_map.limits + limits,
    )


def _importing_users(
    altered: list[Definition], index: CodeIndex, other: CodeIndex, search: UsageSearch
) -> Iterator[tuple[Node, Edge]]:
    """Yields the code that imports an altered symbol."""
    for link in search.users(altered, SEARCH_BYTES):
        if link.source.file.snapshot is other.head and link.target.file.snapshot is index.base:
            yield other.node(link.source), edge_of(link, Mark.UNCHANGED).but(target=index.at_head(link.target).id)


def _requesting_users(change_map: ChangeMap, other: CodeIndex) -> Iterator[tuple[Node, Edge]]:
    """Yields the code, in any language, that spells out the path of an altered route."""
    altered = (node for node in change_map.nodes if node.change in (Mark.CHANGED, Mark.REMOVED) and not node.test)
    entries = {node.id: node.entry for node in altered}
    patterns = [(target, pattern) for target, entry in entries.items() if (pattern := _route_pattern(entry or ""))]
    for target, pattern in patterns[:MAX_ROUTES]:
        for path, line, _ in other.workspace.search(pattern, limit=20):
            if is_product(path) and not path.endswith((".md", ".rst", ".txt")):
                node = other.node_at(path, line)
                edge = Edge(
                    source=node.id, target=target, kind=EdgeKind.REFERENCE, change=Mark.UNCHANGED, path=path, line=line
                )
                yield node, edge.but(label="by its path")


def _route_pattern(entry: str) -> str | None:
    """Returns a pattern for `git grep`, or None for a path so short that it would match anything."""
    route = _ROUTE.fullmatch(entry)
    segments = route[1].strip("/").split("/") if route else []
    if sum(len(segment) for segment in segments if not _PARAMETER.search(segment)) < 4:
        return None
    parts = ("[^/]+" if _PARAMETER.search(segment) else re.sub(r"[^\w-]", ".", segment) for segment in segments)
    return f"""["'`}}]/{"/".join(parts)}/?["'`?]"""


def _altered_symbols(index: CodeIndex) -> list[Definition]:
    """Returns the changed and removed symbols, as they are at the base."""
    altered = (edit for edit in index.edits if edit.mark is not Mark.UNCHANGED)
    before = (edit.old.main for edit in altered if edit.old)
    return [definition for definition in before if definition.number != FILE and not definition.test]
