"""Flask and FastAPI, with Quart, Flask-RESTful and Flask-RESTX, which are written the same way."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import METHODS, Fact, Mount, Prefix, Route, unknown_mount
from reviewd.contracts.routes.frameworks.view_classes import ResourceRoutes
from reviewd.contracts.routes.languages.python import PATHS, PythonEvaluator
from reviewd.contracts.routes.values import CallValue, Concat, Member, Parameter, last_name
from reviewd.contracts.syntax import SourceText, field_text, text_of

_DECORATORS = """
(decorated_definition
  (decorator (call function: (attribute object: (_) @router attribute: (_) @name)) @call)
  definition: (_) @handler)
"""
_MARKER = (
    rb"@[\w.]+\.(?:get|post|put|patch|delete|head|options|websocket|route|api_route)\("
    rb"|Router\(|Blueprint\(|Api\(|\.(?:include_router|register_blueprint|mount|add_(?:url_rule|api_route|resource))\("
)
_ROUTER_NAMES = ("app", "router", "api", "bp", "blueprint")


def read_routes(source: SourceText) -> list[Fact]:
    python = PythonEvaluator(source)
    facts = [fact for match in source.matches(_DECORATORS) for fact in _decorated(python, match)]
    for match in source.matches(python.CALLS):
        name = field_text(match["call"], "function").rpartition(".")[2]
        if name.endswith(("Router", "Blueprint", "Api", "Namespace")):
            facts += _constructed(python, name, match["call"])
        elif name.startswith(("add_", "include_", "register_", "mount")):
            facts += _registered(python, match["call"])
    return python.with_invocations(facts, _is_router) if facts else []


def _decorated(python: PythonEvaluator, match: dict[str, Node]) -> Iterator[Fact]:
    name, handler = text_of(match["name"]), match["handler"]
    if name.upper() not in METHODS and name not in ("route", "api_route", "websocket"):
        return
    arguments = python.arguments(match["call"])
    path = python.value(arguments.get(0) or arguments.get("path") or arguments.get("rule"))
    if isinstance(path, str) and path and not path.startswith("/"):
        return  # Another library's decorator, such as `mock.patch`.
    method = name if name.upper() in METHODS else "GET"
    route = Route(python.value(match["router"]), method, path, python.site(handler), line_of(match["call"]), True)
    if handler.type == "class_definition":
        urls = [python.value(url) for key, url in arguments.items() if isinstance(key, int)]
        yield from (ResourceRoutes(route._replace(path=url)) for url in urls)
    else:
        yield from _for_each_method(python, route, arguments.get("methods"))


def _constructed(python: PythonEvaluator, name: str, node: Node) -> Iterator[Fact]:
    call = python.value(node)
    if not isinstance(call, CallValue):
        return
    arguments = call.arguments
    if name.endswith(("APIRouter", "Blueprint")):
        yield unknown_mount(call)
    if _has_unknown_keywords(python, node) and not arguments.keys() & {"prefix", "url_prefix"}:
        yield Prefix(call, None)
    if name == "Namespace" and 0 in arguments:
        yield Prefix(call, arguments.get("path", Concat(("/", arguments[0]))))
    for keyword in arguments.keys() & {"prefix", "url_prefix"}:
        yield Prefix(call, arguments[keyword])
    if name.endswith("Api") and 0 in arguments:
        yield Mount(arguments[0], "", call)


def _registered(python: PythonEvaluator, node: Node) -> Iterator[Fact]:
    call = python.value(node)
    if not isinstance(call, CallValue) or not isinstance(call.callee, Member):
        return
    router, arguments = call.callee.owner, call.arguments
    first = arguments.get(0)
    default_prefix = None if _has_unknown_keywords(python, node) else ""
    match call.callee.name:
        case "include_router":
            yield Mount(router, arguments.get("prefix", default_prefix), arguments.get("router", first))
        case "register_blueprint":
            prefix = arguments.get("url_prefix", default_prefix)
            yield Mount(router, prefix, first, replaces_prefix="url_prefix" in arguments)
        case "add_namespace":
            path = arguments.get("path", arguments.get(1, ""))
            yield Mount(router, path, first, replaces_prefix=path != "")
        case "mount":
            yield Mount(router, arguments.get("path", first), arguments.get("app", arguments.get(1)))
        case "add_resource":
            urls = [url for key, url in arguments.items() if isinstance(key, int) and key > 0]
            yield from (ResourceRoutes(Route(router, None, url, first, line_of(node), True)) for url in urls)
        case "add_url_rule" | "add_api_route" as name:
            keyword, position = ("view_func", 2) if name == "add_url_rule" else ("endpoint", 1)
            handler = arguments.get(keyword, arguments.get(position))
            path = first or arguments.get("rule") or arguments.get("path", first)
            route = Route(router, "GET", path, handler, line_of(node), keeps_slash=True)
            methods = python.arguments(node).get("methods")
            if isinstance(handler, CallValue) and last_name(handler.callee) == "as_view" and not methods:
                yield ResourceRoutes(route)
            else:
                yield from _for_each_method(python, route, methods)


def _has_unknown_keywords(python: PythonEvaluator, call: Node) -> bool:
    return any(argument.type == "dictionary_splat" for argument in python.arguments(call).values())


def _for_each_method(python: PythonEvaluator, route: Route, methods: Node | None) -> list[Route]:
    return [route._replace(method=python.value(method)) for method in python.elements(methods)] or [route]


def _is_router(parameter: Parameter) -> bool:
    return parameter.name.endswith(_ROUTER_NAMES)


READER = FileReader("flask and fastapi", PATHS, read_routes, _MARKER)
