"""Go's routers: net/http, chi, gin, echo and gorilla."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, METHODS, Fact, Invocation, Mount, Route
from reviewd.contracts.routes.languages.go import PATHS, GoEvaluator
from reviewd.contracts.routes.values import (
    CallValue,
    Concat,
    ImportedModule,
    Member,
    Parameter,
    Value,
    last_name,
    unwrapped,
)
from reviewd.contracts.syntax import SourceText, field_text, text_of

_METHOD_CALLS = "(call_expression function: (selector_expression operand: (_) @receiver field: (_) @method)) @call"
_MARKER = (
    rb"""\.(?:GET|POST|PUT|PATCH|DELETE|Handle|HandleFunc|PathPrefix)\(|\.(?:Get|Post|Put|Patch|Delete|Group|Mount)\("/"""
    rb"|\.Mount\w*\(|chi\.(?:Router|Mux|NewRouter)|gin\.(?:Engine|I?Route)|echo\.(?:Echo|Group)|mux\.Router"
)
_ROUTER_TYPES = {"Router", "Mux", "ServeMux", "Engine", "RouterGroup", "IRouter", "IRoutes", "Echo", "Group"}
_ROUTER_NAME = re.compile(r"(?i)r|e|g|m|v\d+|api|app|.*(router?s?|mux|group|engine|server)")
_METHOD_AND_PATH = re.compile(r"([A-Z]+) +(.*)")


def read_routes(source: SourceText) -> list[Fact]:
    go = GoEvaluator(source)
    facts: list[Fact] = []
    for match in source.matches(_METHOD_CALLS):
        name = text_of(match["method"])
        if name in ("Group", "Route", "Mount", "PathPrefix"):
            facts += _group(go, name, match["call"])
        elif name in ("Handle", "HandleFunc", "Handler", "HandlerFunc", "Method", "MethodFunc", "Add", "Match"):
            facts += _handled(go, name, match["call"])
        elif name.startswith("Mount") and isinstance(call := go.value(match["call"]), CallValue):
            facts.append(Invocation(call))  # The repository's own function around a router's `Mount`.
        elif name.upper() in (*METHODS, ANY):
            facts += _verb(go, name, match)
    return go.with_invocations(facts, _is_router)


def _group(go: GoEvaluator, name: str, node: Node) -> Iterator[Fact]:
    call = go.value(node)
    if not isinstance(call, CallValue) or not isinstance(call.callee, Member) or not call.arguments:
        return
    router, arguments = call.callee.owner, list(call.arguments.values())
    if name == "Mount" and len(arguments) > 1:
        # It is a router, or a struct that embeds one as its `http.Handler`.
        children = (*unwrapped(arguments[-1]), Member(arguments[-1], "Handler"))
        yield from (Mount(router, arguments[0], child) for child in children)
        return
    # chi passes the new router to a function, and its Group has no prefix.
    # routegroup's Mount has only a prefix, and its Route only a function.
    has_prefix = len(arguments) > 1 if name == "Route" else name != "Group" or b"go-chi/chi" not in go.source.content
    yield Mount(router, arguments[0] if has_prefix else "", call)
    if name == "Route" or not has_prefix:
        yield Invocation(CallValue(arguments[-1], {0: call}, call.site))


def _verb(go: GoEvaluator, name: str, match: dict[str, Node]) -> Iterator[Route]:
    arguments = list(go.arguments(match["call"]).values())
    if len(arguments) < 2 or arguments[-1].type in ("nil", "unary_expression", "interpreted_string_literal"):
        return
    router, path = go.value(match["receiver"]), go.value(arguments[0])
    if not name.isupper():
        # Clients and caches have `Get` and `Post` too.
        receiver = text_of(match["receiver"]).partition(".With(")[0].rpartition(".")[2]
        is_router = _ROUTER_NAME.fullmatch(receiver) or (isinstance(router, Parameter) and _is_router(router))
        is_path = not isinstance(path, str) or path.startswith("/")
        if not is_path or isinstance(router, ImportedModule) or not (is_router or arguments[-1].type == "func_literal"):
            return
    # echo takes middleware after the handler, and the others before it.
    handler = arguments[1 if b"labstack/echo" in go.source.content else -1]
    yield Route(router, name, path, go.value(handler), line_of(match["method"]), keeps_slash=name.isupper())


def _handled(go: GoEvaluator, name: str, node: Node) -> Iterator[Fact]:
    arguments = list(go.arguments(node).values())
    chain, router = _chain(go, node)
    methods = [go.value(method) for argument in chain.get("Methods", ()) for method in go.elements(argument)]
    if name in ("Handler", "HandlerFunc") and len(arguments) == 1:
        paths = chain.get("Path") or chain.get("PathPrefix", [])
    elif len(arguments) > 2:
        methods, paths = [go.value(method) for method in go.elements(arguments[0])], arguments[1:2]
        if not methods or not all(method in METHODS for method in methods):
            return
    else:
        paths = arguments[:-1] if name.startswith("Handle") else []
    if not paths:
        return

    method, path = _split_pattern(go.value(paths[0]))
    handler = go.value(arguments[-1])
    if isinstance(path, str) and path and "/" not in path:
        return
    if may_be_mount := name in ("Handle", "Handler"):
        wrapped = list(unwrapped(handler))
        strips = (each for each in wrapped if isinstance(each, CallValue) and last_name(each.callee) == "StripPrefix")
        prefix = next((strip.arguments.get(0) for strip in strips), "")
        yield from (Mount(router, prefix, child) for child in wrapped)
    for each in methods or [method]:
        yield Route(router, each, path, handler, line_of(node), keeps_slash=True, may_be_mount=may_be_mount)


def _chain(go: GoEvaluator, call: Node) -> tuple[dict[str, list[Node]], Value]:
    """Returns the arguments of each method in the chain around a call, as gorilla writes a route, and its router."""
    node = call
    while (parent := node.parent) and parent.type == "selector_expression" and parent.parent:
        node = parent.parent
    arguments = {}
    while (function := node.child_by_field_name("function")) and function.type == "selector_expression":
        method = field_text(function, "field")
        if node.end_byte < call.end_byte and method not in ("Methods", "Path", "PathPrefix", "Name"):
            break
        arguments[method] = list(go.arguments(node).values())
        node = function.children[0]
    return arguments, go.value(node)


def _split_pattern(pattern: Value) -> tuple[str, Value]:
    """Splits net/http's `GET /path` into its method and its path."""
    if isinstance(pattern, Concat):
        method, first = _split_pattern(pattern.parts[0])
        return method, Concat((first, *pattern.parts[1:]))
    found = _METHOD_AND_PATH.fullmatch(pattern) if isinstance(pattern, str) else None
    return (found[1], found[2]) if found else (ANY, pattern)


def _is_router(parameter: Parameter) -> bool:
    return last_name(parameter.fallback) in _ROUTER_TYPES


READER = FileReader("go routers", PATHS, read_routes, _MARKER)
