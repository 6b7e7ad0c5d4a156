"""Finds the URLs that name a removed route, and the uses of a removed route's name."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import basename
from typing import NamedTuple

from reviewd.changemap.paths import is_test
from reviewd.contracts.files import CommitFiles
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence
from reviewd.contracts.left_behind.old_names import OldName
from reviewd.contracts.routes.facts import ANY
from reviewd.contracts.routes.handlers import routes_of
from reviewd.contracts.routes.matching import ClientCall, RouteMatcher
from reviewd.contracts.routes.stacks import STACKS
from reviewd.contracts.routes.table import WholeRoute
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.diff import Side

_SHORTEST_WORD = 4
_PLACEHOLDER = r"(?:\$?\{\{?[^{}]*\}\}?|#\{[^{}]*\}|%[sdv]|<%=[^%]*%>)"
_URL_START = rf"""(?:["'`]|{_PLACEHOLDER}|//(?:localhost|127\.0\.0\.1)(?::\d+)?)"""
_SEGMENT = rf"""(?:{_PLACEHOLDER}|["'`]\s*\+[^+]+\+\s*["'`]|[\w.-]+)"""
_LAST_SEGMENT = rf"""(?:{_SEGMENT}|(?=["'`]\s*\+))"""
_URL_END = r"""/?(?:\?|["'`](?!\s*\+)|(?<=/)["'`])"""
_REQUEST = re.compile(
    r"(?i)fetch|axios|request|http|client|curl|url|api|href|action|src|redirect|\b(get|post|put|patch|delete)\b"
)
_DECLARATION = re.compile(
    r"""(?i)\bpath\s*[=:]|\b(route|handle|handlefunc|mock\w*|register\w*)\s*\(|^\s*@\w|\b(app|router)\."""
)
_METHOD = re.compile(r"""(?i)(?:\.|\bmethod\W{1,4}|Method|-X\s*|^\s*|["'])(get|post|put|patch|delete)\b(?!\w)""")


class _RouteNaming(NamedTuple):
    """How a framework gives names to routes. `NAME` stands for one in the last two patterns."""

    paths: str
    declaration: str
    use: str
    other_declaration: str
    """What may still provide the name."""


_NAMINGS = (
    _RouteNaming(  # Django
        paths=r"urls(/\w+)?\.py$",
        declaration=r"""\bname=["']([\w-]+)["']""",
        use=r"""(?:\{%\s*url|\b(?:reverse|reverse_lazy|redirect)\()\s*["'](?:[\w:-]+:)?NAME["']""",
        other_declaration=r"""(name=|register\w*\(.*)["']NAME["']""",
    ),
    _RouteNaming(  # Rails
        paths=r"routes(/\w+)?\.rb$",
        declaration=r"""\bas(?::| =>) *[:"'](\w+)""",
        use=r"(?<![\w@:.])NAME_(?:path|url)\b(?!\s*[=:])",
        other_declaration=r"""(as:|:as =>|resources?|get|post) *[:"']/?NAMEs?\b(?!/)|def NAME_(path|url)""",
    ),
)
_GENERATES_NAMES = re.compile(r"\b(resources?|namespace|scope|include|register)\b")
"""These make or prefix the names of routes, so that no line spells them."""
_URL_FOR = r"""\burl_for\(\s*["'][\w.]*(?<!\w)NAME["']"""
_VIEW = r"""\bdef NAME\(|(endpoint=|name=|as_view\()["']NAME["']"""


def old_route_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    removed = [each for each in contracts if each.kind is ContractKind.ROUTE and each.change is ContractChange.REMOVED]
    served = [route for stack in STACKS for route in index.computed(stack.routes, Side.NEW).routes] if removed else []
    for contract in removed:
        old_name = partial(OldName, contract.name, contract.kind, contract.name, contract.node)
        method, _, url_path = contract.name.partition(" ")
        word = max(re.split(r"/?\{[^{}]*\}/?", url_path), key=len).strip("/")
        if len(word) >= _SHORTEST_WORD and not contract.note:
            yield old_name(partial(_url_uses, method, url_path, word, served), word=word)
        yield old_name(partial(_client_calls, index, contract))
    yield from _old_view_names(index)
    yield from _old_declared_names(index)


def _client_calls(index: ContractIndex, contract: Contract, search: NameSearch) -> Iterator[Occurrence]:
    """Yields the requests that the route answered at the base, and that no route answers at the head."""
    before, after = (index.computed(_matchers, side) for side in (Side.OLD, Side.NEW))
    for call in search.index.computed(_requests, Side.NEW):
        answered = (matcher.match(call) for matcher in before)
        if any(route and route.name == contract.name for route in answered):
            occurrence = Occurrence(contract.name, search.index.head.source(call.path), call.line, 0, 0)
            if not any(matcher.match(call) for matcher in after):
                yield occurrence


def _matchers(commit: CommitFiles) -> list[RouteMatcher]:
    return [RouteMatcher(stack.routes(commit).routes) for stack in STACKS]


def _requests(commit: CommitFiles) -> list[ClientCall]:
    return [call for stack in STACKS for call in stack.requests(commit)]


def _url_uses(
    method: str, url_path: str, word: str, served: Sequence[WholeRoute], search: NameSearch
) -> Iterator[Occurrence]:
    still_served = {route.method for route in served if _covers(route.url_path, url_path)}
    if still_served & {ANY, method} or (still_served and method == ANY):
        return
    occurrences = [each for each in search.matches(word, _url_pattern(url_path)) if not _is_comment(each)]
    if any(_DECLARATION.search(each.text) and not is_test(each.path) for each in occurrences):
        return  # A framework that is not read, or a page of the client's own router, has this path.
    for each in occurrences:
        spelt = re.sub(rf"^{_URL_START}|[?\"'`]$", "", each.text.encode()[each.start : each.end].decode())
        is_other_route = any(
            _covers(route.url_path, spelt) and not _covers(route.url_path, url_path) for route in served
        )
        if search.is_added(each) or is_other_route or _DECLARATION.search(each.text) or not _is_request(each):
            continue
        used_method = _method_of(each)
        if used_method == method or (not still_served and (used_method is None or method == ANY)):
            yield each


def _url_pattern(url_path: str) -> str:
    *segments, last = url_path.strip("/").split("/")
    parts = [_SEGMENT if "{" in segment else re.escape(segment) for segment in segments]
    parts.append(_LAST_SEGMENT if "{" in last else re.escape(last))
    return f"{_URL_START}/{'/'.join(parts)}{_URL_END}"


def _covers(route_path: str, url_path: str) -> bool:
    """Whether a route answers every request for a path, which may have parameters itself."""
    if "{" not in route_path:
        return route_path.strip("/") == url_path.strip("/")
    own, asked = route_path.strip("/").split("/"), url_path.strip("/").split("/")
    return len(own) == len(asked) and all("{" in mine or mine == other for mine, other in zip(own, asked, strict=True))


def _is_comment(occurrence: Occurrence) -> bool:
    return occurrence.text.lstrip().startswith(("#", "//", "*", "/*", "<!--"))


def _is_request(occurrence: Occurrence) -> bool:
    """A call may be wrapped before its URL. A table of URLs says so in its file's name."""
    previous = occurrence.source.lines[max(occurrence.line - 2, 0)]
    context = b" ".join(
        [previous, occurrence.before, occurrence.source.lines[occurrence.line - 1][: occurrence.start + 20]]
    )
    return bool(_REQUEST.search(f"{context.decode('utf-8', 'replace')} {basename(occurrence.path)}"))


def _method_of(occurrence: Occurrence) -> str | None:
    """Returns the method that the request's line, or the options just below it, name."""
    following = occurrence.source.lines[occurrence.line : occurrence.line + 2]
    options = [line.decode("utf-8", "replace") for line in following if b"method" in line]
    methods = {method.upper() for line in (occurrence.text, *options) for method in _METHOD.findall(line)}
    if not methods and re.search(rb"(fetch\(|href=)$", occurrence.before) and not occurrence.after.startswith(b","):
        return "GET"
    return methods.pop() if len(methods) == 1 else None


def _old_view_names(index: ContractIndex) -> Iterator[OldName]:
    """Flask and Starlette name a route after its function, which `url_for` takes."""
    for edit in index.code.edits:
        if edit.old and not edit.new and edit.diff.path.endswith(".py"):
            view = edit.old.main
            if view.symbol.entry or routes_of(index, view):
                name = view.symbol.bare
                yield OldName(name, ContractKind.ROUTE, name, view.id, partial(_name_uses, name, _URL_FOR, _VIEW))


def _old_declared_names(index: ContractIndex) -> Iterator[OldName]:
    for naming in _NAMINGS:
        lines = [line for diff in index.workspace.files if re.search(naming.paths, diff.path) for line in diff.lines()]
        removed = "\n".join(line.text for line in lines if line.mark == "-")
        added = "\n".join(line.text for line in lines if line.mark == "+")
        kept = re.findall(naming.declaration, added)
        if not _GENERATES_NAMES.search(added):
            for name in dict.fromkeys(re.findall(naming.declaration, removed)):
                # A route that moves into a namespace gets the first part of its name from that.
                if not any(name.endswith(f"_{new_name}") for new_name in kept):
                    find_uses = partial(_name_uses, name, naming.use, naming.other_declaration)
                    yield OldName(name, ContractKind.ROUTE, name, None, find_uses)


def _name_uses(name: str, use: str, declaration: str, search: NameSearch) -> list[Occurrence]:
    declarations = search.matches(name, declaration.replace("NAME", re.escape(name)))
    if search.is_related or any(each.path.endswith((".py", ".rb")) for each in declarations):
        return []
    uses = search.matches(name, use.replace("NAME", re.escape(name)))
    return [each for each in uses if not _is_comment(each) and not search.is_added(each)]
