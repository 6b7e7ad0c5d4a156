"""Joins the routes, mounts and prefixes of one language into routes with their whole path."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from reviewd.contracts.routes.facts import ANY, METHODS, Mount, Prefix, Route, RouteGenerator
from reviewd.contracts.routes.paths import fill_tokens, join_paths, normalize_path
from reviewd.contracts.routes.resolver import GAP, MAX_ALTERNATIVES, Place, Resolver
from reviewd.contracts.routes.values import Member, Value, unwrapped


class WholeRoute(NamedTuple):
    method: str
    url_path: str
    path: str
    line: int
    handler: Value
    """`RouteTable.handler_of` resolves it, only when that is needed, because it reads the handler's file."""
    has_unknown_prefix: bool

    @property
    def name(self) -> str:
        return f"{self.method} {self.url_path}"


class _Parent(NamedTuple):
    """A mount, resolved, as its child sees it."""

    router: Place | None
    prefix: str
    mount: Mount


class RouteTable:
    """The routes that one language serves in one commit."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._own_prefixes: dict[Place, list[str]] = defaultdict(list)
        self._parents: dict[Place, list[_Parent]] = defaultdict(list)
        self._parents_of_callers: dict[Place, list[_Parent]] = defaultdict(list)
        """For a router that a function returns: the mounts of the calls of that function."""
        self._prefixes: dict[Place, list[str]] = {}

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
        self.routes = [whole for path, route in served for whole in self._whole_routes(path, route)]

    def prefixes(self, router: Place | None) -> list[str]:
        """Returns each path under which a router is served."""
        if router is None:
            return [""]
        if router not in self._prefixes:
            self._prefixes[router] = []  # A router that is mounted in itself gets nothing from that.
            self._prefixes[router] = list(dict.fromkeys(self._find_prefixes(router)))[:MAX_ALTERNATIVES] or [""]
        return self._prefixes[router]

    def handler_of(self, route: WholeRoute) -> tuple[str, int] | None:
        """Returns the file and line of the function or class that handles a route, if that is evident."""
        for value in unwrapped(route.handler):
            place = self.resolver.place(route.path, value)
            if place and place.site and place.site.is_code:
                return place.path, place.site.line
            # A handler that its own file wraps: `exports.list = guarded(async () => ...)`.
            if place and place.call_line and value is route.handler and isinstance(value, Member):
                return place.path, place.call_line
        return None

    def _is_mount(self, path: str, route: Route) -> bool:
        handlers = (self.resolver.place(path, value) for value in unwrapped(route.handler) if route.may_be_mount)
        return any(not self._routers.isdisjoint(handler.layers()) for handler in handlers if handler)

    def _add_mount(self, path: str, mount: Mount) -> None:
        child = self.resolver.place(path, mount.child)
        router = self.resolver.place(path, mount.parent)
        prefix = fill_tokens(self.resolver.text(path, mount.prefix), mount.tokens)
        if child and child != router:
            self._parents[child].append(_Parent(router, prefix, mount))
            for returned in child.layers()[1:]:
                self._parents_of_callers[returned].append(_Parent(router, prefix, mount))

    def _add_prefix(self, path: str, fact: Prefix) -> None:
        router = self.resolver.place(path, fact.router)
        prefix = self.resolver.text(path, fact.prefix)
        if router:
            self._own_prefixes[router].append(prefix)

    def _find_prefixes(self, router: Place) -> Iterator[str]:
        layers = router.layers()
        own = next((self._own_prefixes[layer] for layer in layers if layer in self._own_prefixes), [""])
        parents = self._parents[router] + self._parents_of_callers[router]
        parents = parents or [parent for layer in layers[1:] for parent in self._parents[layer]]
        parents = [parent for parent in parents if not parent.mount.fallback] or parents
        if not parents:
            yield from own
        for parent in parents:
            for outer, inner in product(self.prefixes(parent.router), [""] if parent.mount.replaces_prefix else own):
                yield join_paths(join_paths(outer, parent.prefix), inner)

    def _whole_routes(self, path: str, route: Route) -> Iterator[WholeRoute]:
        resolver, file = self.resolver, route.file or path

        def resolve_parts() -> tuple[Place | None, str, str]:
            method = resolver.text(file, route.method).upper()
            return resolver.place(path, route.router), method, resolver.text(file, route.path)

        for router, method, own_path in resolver.alternatives(resolve_parts):
            # A path may start with an unknown prefix. With a gap anywhere else, it cannot be named.
            if own_path == GAP or GAP in own_path.lstrip(GAP):
                continue
            is_unknown_router = router is None and isinstance(route.router, Member)
            for prefix in [GAP] if is_unknown_router else self.prefixes(router):
                joined = fill_tokens(join_paths(prefix, own_path), route.tokens, use_defaults=True)
                url_path = normalize_path(joined.replace(GAP, ""), keeps_slash=route.keeps_slash)
                known_method = method if method in METHODS else ANY
                yield WholeRoute(known_method, url_path, file, route.line, route.handler, GAP in joined)
