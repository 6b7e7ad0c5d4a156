"""Decides which route a client's call names. Where that is uncertain, it names none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.routes.facts import ANY, Fact, Request
from reviewd.contracts.routes.paths import join_paths
from reviewd.contracts.routes.resolver import GAP, Place, ValueResolver
from reviewd.contracts.routes.table import RouteTable, WholeRoute
from reviewd.contracts.routes.values import Binding

_ORIGIN = re.compile(r"(?:https?:|\0)?//([^/]*)")
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|0\.0\.0\.0|[^.]*)(?::.*)?")
"""Loopback, or a name without a dot, as services on one network have."""
_GATEWAY_SEGMENT = re.compile(r"api|rest|v\d+")
"""What a base URL or a proxy commonly adds in front of a path."""
_MAX_GATEWAY_SEGMENTS = 2


class ClientCall(NamedTuple):
    method: str
    """GAP if it is not known."""
    url: str
    """Its path, with GAP for each piece that is not known."""
    path: str
    line: int
    has_unknown_origin: bool
    """It starts with a value that is not known, which may be another service's address."""
    has_host: bool
    has_default_path: bool = False
    """A part of its path is a default value, which a caller may replace."""


def resolve_calls(
    commit: CommitFiles, bindings: FileReader[Binding], reader: FileReader[Fact], paths: Iterable[str] | None
) -> list[ClientCall]:
    """Returns the calls in these files, or in all, whose URL may be one of the repository's own."""
    facts = commit.read(reader, paths)
    resolver = ValueResolver(commit, bindings, facts)
    requests = [(path, fact) for path, found in facts.items() for fact in found if isinstance(fact, Request)]

    # A client's base URL is set in the file that makes the client.
    clients = filter(None, (resolver.place(path, request.client) for path, request in requests))
    client_files = {layer.path for client in clients for layer in client.layers()}
    base_urls = RouteTable(ValueResolver(commit, bindings, commit.read(reader, sorted(client_files))))

    def resolve_parts(path: str, request: Request) -> tuple[Place | None, str, str, str]:
        return (
            resolver.place(path, request.client),
            resolver.text(path, request.method),
            resolver.text(path, request.url),
            resolver.text_without_defaults(path, request.url),
        )

    calls = []
    for path, request in requests:
        for client, method, url, fixed_url in resolver.alternatives(partial(resolve_parts, path, request)):
            for base_url in [""] if _ORIGIN.match(url) else base_urls.prefixes(client):
                if call := _own_call(method.upper(), join_paths(base_url, url), path, request.line):
                    calls.append(call._replace(has_default_path=_has_default_path(url, fixed_url)))
    return list(dict.fromkeys(calls))


def _has_default_path(url: str, without_defaults: str) -> bool:
    """A default for the base URL or for the query string does not count."""
    whole, fixed = (re.split("[?#]", text)[0].lstrip(GAP) for text in (url, without_defaults))
    return not fixed or not whole.endswith(fixed)


def _own_call(method: str, url: str, path: str, line: int) -> ClientCall | None:
    has_unknown_origin = url.startswith(GAP)
    if origin := _ORIGIN.match(url):
        is_computed = url.startswith("http") and origin[1].startswith(GAP)
        if is_computed or not _OWN_HOST.fullmatch(origin[1]):
            return None
        has_unknown_origin = origin[1].startswith(GAP)
        url = url[origin.end() :]
    url = re.split("[?#]", url.lstrip(GAP))[0]
    # What follows the last word without a slash is a query string.
    url = re.sub(r"(?<=\w)\0+$", "", url)
    return ClientCall(method, url, path, line, has_unknown_origin, has_host=bool(origin)) if url else None


class RouteMatcher:
    """Matches calls with the routes of one server."""

    def __init__(self, routes: Iterable[WholeRoute]) -> None:
        self._by_length: dict[int, list[tuple[list[str], WholeRoute]]] = defaultdict(list)
        self._route_files: set[str] = set()
        for route in routes:
            self._route_files.add(route.path)
            segments = _segments(route.url_path)
            self._by_length[len(segments)].append((segments, route))

    def match(self, call: ClientCall) -> WholeRoute | None:
        """Returns the route that fits best: an exact path before one with a gateway's prefix, and then by words."""
        segments = _segments(call.url)
        # A server's own calls of other services are written like its calls of itself, so they have to fit exactly.
        needs_exact_fit = call.has_unknown_origin and call.path.endswith(".py")
        if needs_exact_fit and len(segments) < 2:
            return None
        candidates = self._fitting(call, segments, added=0)
        for count in () if needs_exact_fit else range(1, _MAX_GATEWAY_SEGMENTS + 1):
            # An unknown base URL may end in `/api`, so `/tags` and `/api/tags` fit alike.
            prefixed = self._fitting(call, segments, added=count) if call.has_unknown_origin else []
            if candidates and any(all(rank[:-1]) for rank, _ in prefixed):
                return None
            if not candidates and _is_gateway_prefix(segments[:count]):
                candidates = self._fitting(call, segments[count:], added=0)
            if not candidates and not call.has_host:
                candidates = self._fitting(call, segments, added=count)
        best = max((rank for rank, _ in candidates), default=None)
        routes = [route for rank, route in candidates if rank == best]
        is_certain = len({(route.path, route.line) for route in routes}) == 1
        return routes[0] if is_certain and not self._is_sent_by_server(call, routes[0]) else None

    def _is_sent_by_server(self, call: ClientCall, route: WholeRoute) -> bool:
        """A server seldom requests itself. It requests peers and other services, whose paths may be like its own."""
        if call.path.endswith(".py"):
            return route.path.endswith(".py") and _top_folder(call.path) == _top_folder(route.path)
        return call.path in self._route_files and (call.has_host or call.has_unknown_origin)

    def _fitting(self, call: ClientCall, segments: list[str], added: int) -> list[tuple[list[bool], WholeRoute]]:
        """Returns the routes that are `added` gateway segments and then these, each with where its words are."""
        found = []
        for pattern, route in self._by_length.get(len(segments) + added, ()):
            is_method = route.method in (ANY, call.method) or call.method == GAP
            is_doubly_unknown = call.has_unknown_origin and route.has_unknown_prefix
            if is_method and not is_doubly_unknown and _is_gateway_prefix(pattern[:added]):
                words = [given == wanted for given, wanted in zip(segments, pattern[added:], strict=True)]
                fits = all(map(_fits, segments, pattern[added:]))
                named = [given for given, is_word in zip(segments, words, strict=True) if is_word]
                if fits and not _is_gateway_prefix(named):
                    found.append(([*words, route.method != ANY], route))
        return found


def _fits(given: str, wanted: str) -> bool:
    """A fixed word is not taken for a parameter's value: it may name a route that is gone, or that was not found."""
    return given == wanted or (wanted.startswith("{") and (GAP in given or given.isdigit()))


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def _is_gateway_prefix(segments: Sequence[str]) -> bool:
    return all(map(_GATEWAY_SEGMENT.fullmatch, segments))
