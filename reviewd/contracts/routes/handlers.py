"""Ties routes to the symbols of the map that handle them."""

import re
from collections.abc import Sequence

from reviewd.changemap.facts import FILE
from reviewd.changemap.values import Definition
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.facts import METHODS
from reviewd.contracts.routes.paths import merge_paths
from reviewd.contracts.routes.stacks import STACKS, Stack
from reviewd.contracts.routes.table import RouteTable, WholeRoute
from reviewd.records.changemap import NodeKind
from reviewd.records.diff import Side


def definition_at(index: ContractIndex, side: Side, path: str, line: int) -> Definition | None:
    """Returns the innermost symbol at a line, or the file's top level. None if the map cannot read that file."""
    file = index.commit(side).snapshot.files.get(path)
    return Definition(file, file.symbol_at(line)) if file else None


def handler_of(index: ContractIndex, stack: Stack, side: Side, route: WholeRoute) -> Definition | None:
    location = index.computed(stack.routes, side).handler_of(route)
    definition = definition_at(index, side, *location) if location else None
    return definition if definition and not _only_registers(definition, route) else None


def _only_registers(definition: Definition, route: WholeRoute) -> bool:
    """Whether a function sets the route up in its body, with a closure as the handler. A decorator is not the body."""
    file, symbol = definition.file, definition.symbol
    if file.path != route.path or not symbol.line < route.line <= symbol.end_line:
        return False
    lines_before = (line.decode(errors="replace") for line in file.lines[symbol.line - 1 : route.line - 1])
    declaration = re.compile(rf"^(?!\s*[@\[#]).*\b{re.escape(symbol.bare)}\s*[(<=]")
    return symbol.kind is NodeKind.FUNCTION and any(map(declaration.search, lines_before))


def routes_of(index: ContractIndex, definition: Definition) -> list[WholeRoute]:
    """Returns a symbol's routes. A view class's method that is named after an HTTP method has the class's."""
    file, symbol = definition.file, definition.symbol
    if definition.number == FILE or definition.test:
        return []
    numbers = [definition.number]
    if symbol.kind is NodeKind.FUNCTION and symbol.bare.upper() in METHODS and symbol.owner in file.types:
        numbers.insert(0, file.types[symbol.owner])
    handled = (table.by_handler(file) for table in _tables_of(index, definition))
    own = [route for by_symbol in handled for number in numbers for route in by_symbol.get(number, ())]
    return [route for route in own if not _only_registers(definition, route)]


def is_passed_to_factory(index: ContractIndex, definition: Definition) -> bool:
    """Whether a symbol is an argument of a call that makes a route's handler."""
    file = definition.file
    lines = (line for table in _tables_of(index, definition) for line in table.passed_functions.get(file.path, ()))
    return definition.number in map(file.symbol_at, lines)


def _tables_of(index: ContractIndex, definition: Definition) -> list[RouteTable]:
    side = Side.NEW if definition.file.snapshot is index.code.head else Side.OLD
    return [index.computed(stack.routes, side) for stack in STACKS if stack.bindings.select([definition.file.path])]


def entry_of(routes: Sequence[WholeRoute]) -> str | None:
    """Returns the shortest of a symbol's routes, with all its methods there: `GET|POST /orders`.

    A segment to which one registration gives several values is a parameter: what the handler runs may depend on it.
    """
    if not routes:
        return None
    shortest = min(routes, key=_length)
    methods = dict.fromkeys(route.method for route in routes if route.url_path == shortest.url_path)
    variants = [route.url_path for route in routes if _are_variants(route, shortest)]
    return f"{'|'.join(methods)} {merge_paths(variants)}"


def has_other_paths(routes: Sequence[WholeRoute]) -> bool:
    """Whether the routes of a handler have a path that its entry does not stand for."""
    shortest = min(routes, key=_length)
    shown = {route.url_path.rstrip("/") for route in routes if _are_variants(route, shortest)}
    return any(route.url_path.rstrip("/") not in shown for route in routes)


def _length(route: WholeRoute) -> tuple[int, bool]:
    return route.url_path.count("/"), "." in route.url_path


def _are_variants(one: WholeRoute, other: WholeRoute) -> bool:
    """Whether two routes come from one registration, and differ only in the text of some segments."""
    is_same_registration = (one.path, one.line, one.method) == (other.path, other.line, other.method)
    has_same_slash = one.url_path.endswith("/") == other.url_path.endswith("/")
    return is_same_registration and has_same_slash and one.url_path.count("/") == other.url_path.count("/")
