"""Joins the routes, mounts and prefixes of one language into routes with their whole path."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from posixpath import dirname
from typing import NamedTuple

from reviewd.changemap.fact_lookup import FactLookup
from reviewd.changemap.language import parents as folders_around
from reviewd.changemap.snapshot import SourceFile
from reviewd.contracts.routes.facts import ANY, METHODS, Mount, Prefix, Route, RouteGenerator, SlugTokens
from reviewd.contracts.routes.paths import fill_tokens, join_paths, normalize_path, slug
from reviewd.contracts.routes.resolver import GAP, MAX_ALTERNATIVES, Place, ValueResolver
from reviewd.contracts.routes.values import (
    CALLED_AT_ONCE,
    CallValue,
    Member,
    Parameter,
    Value,
    last_name,
    unwrapped,
    wrapped_arguments,
)

_UNKNOWN_START = re.compile(f"^[/{GAP}]*{GAP}(?=[^{GAP}])")
"""A path may start with an unknown prefix. With a gap anywhere else, it cannot be named."""


class RouterOrigin(NamedTuple):
    """Where a router is made. The line is 0 for one that a framework supplies."""

    path: str = ""
    line: int = 0


class WholeRoute(NamedTuple):
    method: str
    url_path: str
    path: str
    line: int
    handler: Value
    """`RouteTable.handler_of` resolves it, only when that is needed, because it reads the handler's file."""
    has_unknown_prefix: bool
    has_unknown_method: bool
    own_path: str
    """The piece of the path that its registration gives."""
    root: RouterOrigin
    """The outermost router that it is known to be under."""
    choices: Mapping[Place, int]
    """The loop items, branches and callers that gave its path. They decide its handler too."""

    @property
    def name(self) -> str:
        return f"{self.method} {self.url_path}"


class _Parent(NamedTuple):
    """A mount, resolved, as its child sees it."""

    router: Place | None
    prefix: str
    mount: Mount
    origin: RouterOrigin


class _Prefix(NamedTuple):
    text: str
    root: RouterOrigin


class RouteTable:
    """The routes that one language serves in one commit."""

    def __init__(self, resolver: ValueResolver) -> None:
        self.resolver = resolver
        self._by_handler: dict[FactLookup, dict[int, list[WholeRoute]]] = {}
        self._own_prefixes: dict[Place, list[str]] = defaultdict(list)
        self._parents: dict[Place, list[_Parent]] = defaultdict(list)
        self._parents_of_callers: dict[Place, list[_Parent]] = defaultdict(list)
        """For a router that a function returns: the mounts of the calls of that function."""
        self._prefixes: dict[Place, list[_Prefix]] = {}
        self._slug_projects = tuple(_slug_projects(resolver))

        registered: list[tuple[str, Route]] = []
        for path, facts in resolver.facts.items():
            for fact in facts:
                if isinstance(fact, Route):
                    registered.append((path, fact))
                elif isinstance(fact, Mount):
                    resolver.alternatives(partial(self._add_mount, path, fact))
                elif isinstance(fact, Prefix):
                    resolver.alternatives(partial(self._add_prefix, path, fact))
                elif isinstance(fact, RouteGenerator):
                    registered += [(path, route) for route in fact.generate(path, resolver)]
        routers = {resolver.place(path, route.router) for path, route in registered}
        self._routers = routers | {parent.router for parents in self._parents.values() for parent in parents}
        served = [(path, route) for path, route in registered if not self._is_mount(path, route)]
        found = [whole for path, route in served for whole in self._whole_routes(path, route)]
        self.routes = [route for route in found if GAP not in route.own_path]
        self.computed_routes = [route for route in found if GAP in route.own_path]
        """The registrations whose own path is not known, so that they cannot be named."""

    def prefixes(self, router: Place | None) -> list[str]:
        """Returns each path under which a router is served."""
        return list(dict.fromkeys(prefix.text for prefix in self._prefixes_of(router, RouterOrigin())))

    def handler_of(self, route: WholeRoute) -> tuple[str, int] | None:
        """Returns the file and line of the function or class that handles a route, if that is evident."""
        if len(passed := self._functions_passed(route)) > 1:
            rarest, second, *_ = sorted(passed, key=self._combinations.__getitem__)
            return rarest if self._combinations[rarest] < self._combinations[second] else None
        return self._first_code(route, route.handler)

    def _functions_passed(self, route: WholeRoute) -> tuple[tuple[str, int], ...]:
        """Returns the functions among the several arguments of a route's wrapper, the last first."""
        if not isinstance(route.handler, CallValue) or len(route.handler.arguments) < 2:
            return ()
        arguments = wrapped_arguments(route.handler, partial(self._may_wrap, route))
        return tuple(dict.fromkeys(filter(None, (self._first_code(route, argument) for argument in arguments))))

    def _may_wrap(self, route: WholeRoute, call: CallValue, key: int | str) -> bool:
        """An argument that a factory only calls while it makes the handler does not run on a request."""
        factory = self.resolver.place_given(route.choices, route.path, call.callee)
        return factory is None or self.resolver.member(factory, CALLED_AT_ONCE.format(key)) is None

    @cached_property
    def _combinations(self) -> Counter[tuple[str, int]]:
        """In how many different lists of arguments each function is. A middleware is in more than a handler."""
        return Counter(function for passed in set(map(self._functions_passed, self.routes)) for function in passed)

    def _first_code(self, route: WholeRoute, wrapped: Value) -> tuple[str, int] | None:
        for value in unwrapped(wrapped, partial(self._may_wrap, route)):
            place = self.resolver.place_given(route.choices, route.path, value)
            if place and place.site and place.site.is_code:
                return place.path, place.site.line
            # A handler that its own file wraps: `exports.list = guarded(async () => ...)`.
            if place and place.call_line and value is route.handler and isinstance(value, Member):
                return place.path, place.call_line
        return None

    @cached_property
    def passed_functions(self) -> dict[str, set[int]]:
        """The lines of the functions that are an argument where a handler is made, by file."""
        found = defaultdict(set)
        for route in self.routes:
            arguments = route.handler.arguments.values() if isinstance(route.handler, CallValue) else ()
            for path, line in filter(None, (self._first_code(route, argument) for argument in arguments)):
                found[path].add(line)
        return found

    def by_handler(self, file: SourceFile) -> dict[int, list[WholeRoute]]:
        """Returns the routes that a file handles, by the index of the handler's symbol."""
        if file.lookup not in self._by_handler:
            routes = self._by_handler[file.lookup] = defaultdict(list)
            for line, route in self.by_handler_file.get(file.path, ()):
                routes[file.symbol_at(line)].append(route)
        return self._by_handler[file.lookup]

    @cached_property
    def by_handler_file(self) -> dict[str, list[tuple[int, WholeRoute]]]:
        """The routes by their handler's file, each with the handler's line."""
        found = defaultdict(list)
        for route in self.routes:
            if location := self.handler_of(route):
                found[location[0]].append((location[1], route))
        return found

    def _is_mount(self, path: str, route: Route) -> bool:
        handlers = (self.resolver.place(path, value) for value in unwrapped(route.handler) if route.may_be_mount)
        return any(not self._routers.isdisjoint(handler.layers()) for handler in handlers if handler)

    def _add_mount(self, path: str, mount: Mount) -> None:
        child = self.resolver.place(path, mount.child)
        router = self.resolver.place(path, mount.parent)
        prefix = fill_tokens(self.resolver.text(path, mount.prefix), self._spelt(path, mount.tokens))
        parent = _Parent(router, prefix, mount, _origin(path, mount.parent, router))
        if child and child != router:
            self._parents[child].append(parent)
            for returned in child.layers()[1:]:
                self._parents_of_callers[returned].append(parent)

    def _spelt(self, path: str, tokens: Mapping[str, str]) -> Mapping[str, str]:
        return {name: slug(text) for name, text in tokens.items()} if path.startswith(self._slug_projects) else tokens

    def _add_prefix(self, path: str, fact: Prefix) -> None:
        router = self.resolver.place(path, fact.router)
        prefix = self.resolver.text(path, fact.prefix)
        if router:
            self._own_prefixes[router].append(prefix)

    def _prefixes_of(self, router: Place | None, origin: RouterOrigin) -> list[_Prefix]:
        if router is None:
            return [_Prefix("", origin)]
        if router not in self._prefixes:
            self._prefixes[router] = []  # A router that is mounted in itself gets nothing from that.
            found = list(dict.fromkeys(self._find_prefixes(router, origin)))
            self._prefixes[router] = found[:MAX_ALTERNATIVES] or [_Prefix("", origin)]
        return self._prefixes[router]

    def _find_prefixes(self, router: Place, origin: RouterOrigin) -> Iterator[_Prefix]:
        layers = router.layers()
        own = next((self._own_prefixes[layer] for layer in layers if layer in self._own_prefixes), [""])
        parents = self._parents[router] + self._parents_of_callers[router]
        parents = parents or [parent for layer in layers[1:] for parent in self._parents[layer]]
        parents = [parent for parent in parents if not parent.mount.fallback] or parents
        if not parents:
            yield from (_Prefix(text, origin) for text in own)
        for parent in parents:
            outer_prefixes = self._prefixes_of(parent.router, parent.origin)
            for outer, inner in product(outer_prefixes, [""] if parent.mount.replaces_prefix else own):
                yield _Prefix(join_paths(join_paths(outer.text, parent.prefix), inner), outer.root)

    def _whole_routes(self, path: str, route: Route) -> Iterator[WholeRoute]:
        resolver, file = self.resolver, route.file or path
        tokens = self._spelt(path, route.tokens)

        def resolve_parts() -> tuple[Place | None, str, str, Mapping[Place, int]]:
            method = resolver.text(file, route.method).upper()
            return resolver.place(path, route.router), method, resolver.text(file, route.path), resolver.choices

        for router, method, own_path, choices in resolver.alternatives(resolve_parts):
            origin = _origin(path, route.router, router)
            is_unknown_router = router is None and _may_have_prefix(route.router)
            for prefix in [_Prefix(GAP, origin)] if is_unknown_router else self._prefixes_of(router, origin):
                joined = fill_tokens(join_paths(prefix.text, own_path), tokens, use_defaults=True)
                yield WholeRoute(
                    method=method if method in METHODS else ANY,
                    url_path=normalize_path(joined.replace(GAP, ""), keeps_slash=route.keeps_slash),
                    path=file,
                    line=route.line,
                    handler=route.handler,
                    has_unknown_prefix=GAP in joined,
                    has_unknown_method=GAP in method,
                    own_path=_UNKNOWN_START.sub("", own_path),
                    root=prefix.root,
                    choices=choices,
                )


def _slug_projects(resolver: ValueResolver) -> Iterator[str]:
    """Yields what the paths start with in each project that writes its tokens as slugs."""
    for path, facts in resolver.facts.items():
        for fact in (fact for fact in facts if isinstance(fact, SlugTokens)):
            projects = {dirname(each) for each in resolver.paths if each.endswith(fact.manifest_suffix)}
            project = next((folder for folder in folders_around(path) if folder in projects), "")
            yield f"{project}/".lstrip("/")


def _may_have_prefix(router: Value) -> bool:
    """Whether a router that could not be followed is taken for a group of routes, and not for the application."""
    if isinstance(router, Parameter):
        return last_name(router.fallback).endswith("Group")
    return isinstance(router, Member)


def _origin(path: str, written: Value, router: Place | None) -> RouterOrigin:
    """Returns where a router is made; for a parameter that no known call supplies, where its function is."""
    if router:
        innermost = router.layers()[-1]
        return RouterOrigin(innermost.path, innermost.site.line if innermost.site else innermost.call_line)
    return RouterOrigin(path, written.function.line) if isinstance(written, Parameter) else RouterOrigin()
