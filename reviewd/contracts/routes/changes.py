"""Finds the routes that a change adds and removes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reviewd.changemap.values import Definition
from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import MAX_DIFFERENCES, Doubt, opposite
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.doubts import RouteDoubts, unnamed_route_changes
from reviewd.contracts.routes.facts import ANY
from reviewd.contracts.routes.handlers import handler_of
from reviewd.contracts.routes.paths import without_parameter_names
from reviewd.contracts.routes.stacks import STACKS, Stack
from reviewd.contracts.routes.table import WholeRoute
from reviewd.records.contract import Contract, ContractKind, ContractNote
from reviewd.records.diff import Side

_MAY_SET_PREFIX = re.compile(r"""(?i)=\s*f?["'`]/|(?:prefix|version|path|url|route|root|base|api)\w*\W*[=:].*["'`]""")


class RouteChange(NamedTuple):
    route: WholeRoute
    side: Side
    """The commit that has the route: the head for an added one."""
    handler: Definition | None


def find_routes(index: ContractIndex) -> Iterator[Contract | Doubt]:
    for change in _compare(index):
        if isinstance(change, Doubt):
            yield change
            continue
        route, side, handler = change
        declaration = Declaration(ContractKind.ROUTE, route.name, route.path, route.line)
        contract = contract_of(None, declaration) if side is Side.NEW else contract_of(declaration, None)
        yield contract.but(
            note=ContractNote.UNKNOWN_PREFIX if route.has_unknown_prefix else None,
            node=index.code.at_head(handler).id if handler else None,
        )


def changed_routes(index: ContractIndex) -> list[RouteChange]:
    """Returns the routes that are certainly added or removed."""
    return [change for change in islice(_compare(index), MAX_DIFFERENCES) if isinstance(change, RouteChange)]


def _compare(index: ContractIndex) -> Iterator[RouteChange | Doubt]:
    """Each language is compared by itself: a route that one server has is still new in another."""
    for stack in STACKS:
        if index.is_touched(*stack.frameworks) or _may_change_prefix(index, stack):
            routes = {side: _by_url(index.computed(stack.routes, side).routes) for side in Side}
            yield from unnamed_route_changes(index, stack)
            for side in Side:
                doubts = RouteDoubts(index, stack, side)
                for url, route in routes[side].items():
                    if url not in routes[opposite(side)] and not _is_widened(url, routes):
                        yield doubts.about(route) or RouteChange(route, side, handler_of(index, stack, side, route))


def _is_widened(url: str, routes: dict[Side, dict[str, WholeRoute]]) -> bool:
    """Whether an old route is still served, by a new one that takes any method."""
    any_method = f"{ANY} {url.partition(' ')[2]}"
    return url in routes[Side.OLD] and any_method in routes[Side.NEW] and any_method not in routes[Side.OLD]


def _may_change_prefix(index: ContractIndex, stack: Stack) -> bool:
    """Whether a changed line sets something like a piece of a path. A prefix may be a constant in any file."""
    diffs = filter(None, map(index.workspace.file, stack.bindings.select(index.changed_paths)))
    return any(_MAY_SET_PREFIX.search(line.text[:200]) for diff in diffs for line in diff.lines() if line.mark != " ")


def _by_url(routes: list[WholeRoute]) -> dict[str, WholeRoute]:
    """Renaming a parameter changes nothing for clients, so the keys leave those names out."""
    found: dict[str, WholeRoute] = {}
    for route in routes:
        found.setdefault(without_parameter_names(route.name), route)
    return found
