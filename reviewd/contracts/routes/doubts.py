"""Tells a route that comes or goes from one that the other commit has in a form which is not understood."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from reviewd.changemap.paths import is_test
from reviewd.changemap.values import Definition
from reviewd.contracts.api.kept import bases_of, markers_of
from reviewd.contracts.doubts import Doubt, EditedLine, edited_lines, opposite, path_at
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.handlers import definition_at, handler_of, routes_of
from reviewd.contracts.routes.languages.rust import without_tests
from reviewd.contracts.routes.paths import normalize_path, without_parameter_names
from reviewd.contracts.routes.stacks import Stack
from reviewd.contracts.routes.table import WholeRoute
from reviewd.contracts.routes.values import last_name, unwrapped
from reviewd.records.diff import FileDiff, Side

_UNKNOWN_MOUNT = "its routes may have moved or not, because a prefix or a method is not known at one commit"
_UNKNOWN_REGISTRATION = "it seems to register routes in a way that is not understood"
_LIBRARY_ROUTES = "it includes a library's routes at one commit only, and those are not read"
_INCLUDE = re.compile(r"""["']\^?([^"'\s]*)["'],\s*(?:include\(\s*\(?["']([\w.]+)["']|admin\.site\.urls)""")
_STRING = re.compile(r"""["'`](?:[A-Z]+ )?([^"'`\s]+)["'`]""")
_MOUNT_CALL = re.compile(r"\b(?:include|use|[mM]ount)\(")
_LINES_OF_A_CALL = 3
"""How far apart a registration's path and its handler may stand."""


class RouteDoubts:
    """Judges the routes that only the commit at `side` has."""

    def __init__(self, index: ContractIndex, stack: Stack, side: Side) -> None:
        self._index = index
        self._stack = stack
        self._side = side
        self._other_side = opposite(side)
        self._other_table = index.computed(stack.routes, self._other_side)

    def about(self, route: WholeRoute) -> Doubt | None:
        for other in self._ending_like(route):
            if not self._may_have_same_url(route, other):
                continue
            if self._is_same_registration(route, other) or self._may_replace(route, other):
                return Doubt(route.path, _UNKNOWN_MOUNT)
        for other in self._other_table.computed_routes:
            if self._is_same_line(route, other) or self._has_same_handler(route, other):
                return Doubt(other.path, _UNKNOWN_REGISTRATION)
        if line := self._unread_registration(route):
            return Doubt(line.path, _UNKNOWN_REGISTRATION)
        if handler := self._handler_with_unread_route(route):
            return Doubt(handler.file.path, _UNKNOWN_REGISTRATION)
        for path, prefix in self._library_mounts:
            if path == route.path and f"{_comparable(route.own_path)}/".startswith(f"{prefix}/"):
                return Doubt(path, _LIBRARY_ROUTES)
        return None

    def _handler_with_unread_route(self, route: WholeRoute) -> Definition | None:
        """Returns the other commit's handler, if it has no known route and something there may give it one."""
        handler = handler_of(self._index, self._stack, self._side, route)
        other = handler and self._counterpart(handler)
        if not handler or not other or routes_of(self._index, other):
            return None
        own_type, other_type = map(self._index.code.linker.resolver.owner, (handler, other))
        has_other_base = bases_of(self._index, other_type) - bases_of(self._index, own_type)
        has_other_marker = markers_of(self._index, other) - markers_of(self._index, handler)
        return other if has_other_base or has_other_marker or self._is_passed_on(other, route) else None

    def _counterpart(self, handler: Definition) -> Definition | None:
        path = path_at(self._index, self._other_side, handler.file.path)
        file = self._index.commit(self._other_side).snapshot.files.get(path)
        names = [symbol.name for symbol in file.facts.symbols] if file else []
        is_there = handler.symbol.name and handler.symbol.name in names
        return Definition(file, names.index(handler.symbol.name)) if file and is_there else None

    def _is_passed_on(self, handler: Definition, route: WholeRoute) -> bool:
        """Whether an edited line of the route's file has the handler as an argument, at the other commit."""
        argument = re.compile(rf"[(,]\s*(?:\w+(?:\.|::))*{re.escape(handler.symbol.bare)}\s*[,)]")
        lines = edited_lines(self._index, self._other_side, {path_at(self._index, self._other_side, route.path)})
        read = {(each.path, each.line) for each in self._other_table.routes}
        return any(argument.search(line.text) and (line.path, line.number) not in read for line in lines)

    @cached_property
    def _library_mounts(self) -> list[tuple[str, str]]:
        """The file and the prefix of each `include` of a library's URLs that only the other commit has."""
        mounts = _library_mounts(self._index, self._other_side)
        return [(diff.path_on(self._side), _comparable(prefix)) for diff, prefix in mounts]

    def _ending_like(self, route: WholeRoute) -> Sequence[WholeRoute]:
        """Returns the other commit's routes whose own path may end with this one's, or be its end."""
        if ending := _last_segment(route):
            return [*self._by_last_segment.get(ending, ()), *self._by_last_segment.get("", ())]
        return self._other_table.routes

    @cached_property
    def _by_last_segment(self) -> dict[str, list[WholeRoute]]:
        routes = defaultdict(list)
        for route in self._other_table.routes:
            routes[_last_segment(route)].append(route)
        return routes

    def _may_have_same_url(self, route: WholeRoute, other: WholeRoute) -> bool:
        """Whether the two differ only in parts that one of them does not know."""
        has_unknown_method = route.has_unknown_method or other.has_unknown_method
        if route.method != other.method and not has_unknown_method:
            return False
        if not _one_ends_with_other(route.own_path, other.own_path):
            return False
        if route.has_unknown_prefix or other.has_unknown_prefix:
            return True
        if _comparable(route.url_path) == _comparable(other.url_path):
            return has_unknown_method
        # A router whose mount is not understood passes for an application of its own, and loses the outer prefixes.
        is_shortened = _one_ends_with_other(route.url_path, other.url_path)
        return is_shortened and self._root_of(route, self._side) != self._root_of(other, self._other_side)

    def _is_same_registration(self, route: WholeRoute, other: WholeRoute) -> bool:
        old, new = self._handler_id(route, self._side), self._handler_id(other, self._other_side)
        if old and new:
            return old == new
        is_same_file = path_at(self._index, self._other_side, route.path) == other.path
        return is_same_file and _comparable(route.own_path) == _comparable(other.own_path)

    def _may_replace(self, route: WholeRoute, other: WholeRoute) -> bool:
        """Whether a route that only the other commit has ends alike, whatever its file and its handler."""
        ends_alike = _last_segment(route) == _last_segment(other)
        return ends_alike and without_parameter_names(other.name) not in self._own_urls

    @cached_property
    def _own_urls(self) -> set[str]:
        table = self._index.computed(self._stack.routes, self._side)
        return {without_parameter_names(route.name) for route in table.routes}

    def _has_same_handler(self, route: WholeRoute, other: WholeRoute) -> bool:
        """Whether a handler's other registration has a computed path that the first commit does not have as well."""
        handler = self._handler_id(route, self._side)
        if handler is None or handler != self._handler_id(other, self._other_side):
            return False
        own_computed = self._index.computed(self._stack.routes, self._side).computed_routes
        return all(self._handler_id(each, self._side) != handler for each in own_computed)

    def _is_same_line(self, route: WholeRoute, other: WholeRoute) -> bool:
        if path_at(self._index, self._other_side, route.path) != other.path:
            return False
        return self._text(self._side, route.path, route.line) == self._text(self._other_side, other.path, other.line)

    def _unread_registration(self, route: WholeRoute) -> EditedLine | None:
        """Returns a line of the other commit that has the route's own path near its handler, as a table's row does."""
        handler = handler_of(self._index, self._stack, self._side, route)
        names = {last_name(value) for value in unwrapped(route.handler)} | {handler.symbol.bare if handler else ""}
        own_file = path_at(self._index, self._other_side, route.path)
        for line in self._unread_lines.get(_comparable(route.own_path), ()):
            lines = self._index.commit(self._other_side).source(line.path).lines
            around = b"\n".join(lines[max(line.number - 1 - _LINES_OF_A_CALL, 0) : line.number + _LINES_OF_A_CALL])
            names_handler = not names.isdisjoint(re.findall(r"\w+", around.decode(errors="replace")))
            # A handler that is written in place has no name to look for, and a library's router has its own.
            is_inline = handler is not None and " " in handler.symbol.name
            may_serve_path = is_inline or _MOUNT_CALL.search(line.text)
            if names_handler or (may_serve_path and line.path == own_file):
                return line
        return None

    @cached_property
    def _unread_lines(self) -> dict[str, list[EditedLine]]:
        """The other commit's edited lines that register no known route, by each path that they quote."""
        routes = self._other_table.routes
        read = {(route.path, route.line + offset, _comparable(route.own_path)) for route in routes for offset in (0, 1)}
        paths = set(self._stack.bindings.select(self._index.changed_paths))
        found = defaultdict(list)
        commit = self._index.commit(self._other_side)
        rust_paths = [path for path in paths if path.endswith(".rs") and path in commit.snapshot.paths]
        rust_lines = {source.path: without_tests(source).lines for source in commit.sources(rust_paths)}
        for line in edited_lines(self._index, self._other_side, paths):
            if line.path in rust_lines and not rust_lines[line.path][line.number - 1].strip():
                continue
            quoted_paths = (_comparable(text) for text in _STRING.findall(line.text) if "/" in text)
            for quoted in quoted_paths:
                if (line.path, line.number, quoted) not in read:
                    found[quoted].append(line)
        return found

    def _handler_id(self, route: WholeRoute, side: Side) -> str | None:
        handler = handler_of(self._index, self._stack, side, route)
        return self._index.code.at_head(handler).id if handler else None

    def _root_of(self, route: WholeRoute, side: Side) -> tuple[str, bytes]:
        """Returns what identifies a route's outermost router in both commits: the symbol and the line that make it."""
        path, line = route.root
        definition = definition_at(self._index, side, path, line) if line else None
        if definition is None:
            return path, b""
        return self._index.code.at_head(definition).id, self._text(side, path, line)

    def _text(self, side: Side, path: str, line: int) -> bytes:
        return self._index.commit(side).source(path).lines[line - 1].strip()


def unnamed_route_changes(index: ContractIndex, stack: Stack) -> Iterator[Doubt]:
    """Yields each file that gains or loses routes whose path is computed, or that a library supplies."""
    for side in Side:
        yield from (Doubt(diff.path, _LIBRARY_ROUTES) for diff, _ in _library_mounts(index, side))
    before, after = (index.computed(stack.routes, side).computed_routes for side in (Side.OLD, Side.NEW))
    counts = Counter(route.path for route in after)
    counts.subtract(path_at(index, Side.NEW, route.path) for route in before)
    yield from (Doubt(path, _UNKNOWN_REGISTRATION) for path, count in counts.items() if count)


def _library_mounts(index: ContractIndex, side: Side) -> Iterator[tuple[FileDiff, str]]:
    """Yields the file and the prefix of each `include` of a library's URLs that only this commit has."""
    paths = index.commit(side).snapshot.paths
    for diff in index.workspace.files:
        own, other = (_includes(index, diff.path_on(each), each) for each in (side, opposite(side)))
        for prefix, module in own - other:
            file = "/" + module.replace(".", "/")
            if not any(f"/{path}".endswith((f"{file}.py", f"{file}/__init__.py")) for path in paths if module):
                yield diff, prefix


def _includes(index: ContractIndex, path: str, side: Side) -> set[tuple[str, str]]:
    commit = index.commit(side)
    is_there = path.endswith(".py") and "urls" in path and path in commit.snapshot.paths
    return set(_INCLUDE.findall(commit.source(path).text)) if is_there and not is_test(path) else set()


def _last_segment(route: WholeRoute) -> str:
    return _comparable(route.own_path).rpartition("/")[2]


def _one_ends_with_other(first: str, second: str) -> bool:
    shorter, longer = sorted((_comparable(first), _comparable(second)), key=len)
    return longer.endswith(shorter)


def _comparable(path: str) -> str:
    """Returns a piece of a path as `/orders/{}`, and the root as an empty text."""
    return without_parameter_names(normalize_path(path, keeps_slash=False)).rstrip("/")
