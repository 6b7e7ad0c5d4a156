"""Express and Hono."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import Fact, Mount, Prefix, Route, unknown_mount
from reviewd.contracts.routes.languages.javascript import PATHS, VERBS, JavaScriptEvaluator, evaluator_for
from reviewd.contracts.routes.values import CallValue, ImportedModule, Member, Parameter, Value, last_name
from reviewd.contracts.syntax import SourceText, text_of

_METHOD_CALLS = """
(call_expression function: (member_expression object: (_) @receiver property: (_) @method)
  (#match? @method "^(get|post|put|patch|delete|head|options|all|on|use|route|basePath|openapi)$")) @call
"""
_MARKER = (
    rb"""express['"]|Hono\b|Router\(\)|\.(?:route|basePath|openapi)\("""
    rb"|(?:app|App|outer|erver|outes?)\s*\.(?:get|post|put|patch|delete|all|use)\("
)
_CONSTRUCTOR = re.compile(r"express|.*Router|.*Hono|create(App|Server)")
_ROUTER_NAME = re.compile(r"(?i).*(app|router|server|routes?)")
_PATH_NAME = re.compile(r"(?i:prefix|path|url|base|root|mount|endpoint)|\b[A-Z][A-Z0-9_]+$")
_CLIENT_NAME = re.compile(r"(?i)^(\$|jquery)$|axios|client|request|agent|https?$|fetch|cache")


def read_routes(source: SourceText) -> list[Fact]:
    script = evaluator_for(source)
    facts: list[Fact] = []
    for match in source.matches(_METHOD_CALLS):
        method, router = text_of(match["method"]), script.value(match["receiver"])
        arguments = list(script.arguments(match["call"]).values())
        if not arguments:
            continue
        if method in ("use", "route", "basePath"):
            facts += _mounts(script, method, router, match["call"], arguments)
        elif is_registration(script, match["receiver"], arguments):
            facts += _routes(script, method, router, arguments, line_of(match["method"]))
    routers = {id(fact.router): fact.router for fact in facts if isinstance(fact, Route)}
    facts += [unknown_mount(router) for router in routers.values() if _is_express_router(router)]
    return script.with_invocations(facts, _is_router_parameter) if facts else []


def _is_express_router(router: Value) -> bool:
    """Unlike an application, it serves nothing until it is mounted."""
    express = ImportedModule("express")
    constructors = (Member(express, "Router"), Member(Member(express, "default"), "Router"))
    return isinstance(router, CallValue) and router.callee in constructors


def is_registration(script: JavaScriptEvaluator, receiver: Node, arguments: list[Node]) -> bool:
    """Whether `receiver.get(...)` registers a route. A client's call looks the same, so names have to decide."""
    router = script.value(receiver)
    if _route_of_chain(router):
        return True
    if len(arguments) < 2 or arguments[-1].type in ("object", "string"):
        return False
    if isinstance(router, CallValue):
        constructor = router.callee
        is_default_export = isinstance(constructor, Member) and constructor.name == "default"
        module = constructor.owner if isinstance(constructor, Member) and is_default_export else None
        if _CONSTRUCTOR.fullmatch(module.specifier if isinstance(module, ImportedModule) else last_name(constructor)):
            return True
    name = re.split(r"\s*\.\s*\w+\(|\(", text_of(receiver)[:200])[0]
    has_inline_handler = arguments[-1].type in script.FUNCTIONS
    return not _CLIENT_NAME.search(name) and (has_inline_handler or bool(_ROUTER_NAME.fullmatch(name)))


def _routes(script: JavaScriptEvaluator, name: str, router: Value, arguments: list[Node], line: int) -> Iterator[Fact]:
    handler = script.value(arguments[-1])
    if chain := _route_of_chain(router):
        if name in VERBS:  # In such a chain, `all` adds middleware.
            yield Route(chain[0], name, chain[1], handler, line)
    elif name == "openapi":
        described = script.value(arguments[0])
        yield Route(router, Member(described, "method"), Member(described, "path"), handler, line)
    else:
        methods: list[Value] = [name]
        if name == "on":
            methods = [script.value(method) for method in script.elements(arguments[0])]
            arguments = arguments[1:]
        paths = [script.value(path) for path in script.elements(arguments[0])] if len(arguments) > 1 else []
        for path in paths:
            if not isinstance(path, str) or path.startswith(("/", "*")) or not path:
                yield from (Route(router, method, path, handler, line) for method in methods)


def _mounts(script: JavaScriptEvaluator, name: str, router: Value, call: Node, arguments: list[Node]) -> Iterator[Fact]:
    if name == "basePath":
        yield Prefix(script.value(call), script.value(arguments[0]))
        yield Mount(router, "", script.value(call))
        return
    prefixes: list[Value] = [""]
    first = script.assigned(arguments[0])
    is_path = first is not None and first.type in ("string", "template_string", "array", "binary_expression")
    is_named_like_path = _PATH_NAME.search(text_of(arguments[0]).partition("(")[0])
    if len(arguments) > 1 and (name == "route" or is_path or is_named_like_path):
        prefixes = [script.value(prefix) for prefix in script.elements(arguments[0])]
        arguments = arguments[1:]
    children = [script.value(child) for argument in arguments for child in script.elements(argument)]
    for child in children:
        if child is not None and not isinstance(child, str):
            yield from (Mount(router, prefix, child) for prefix in prefixes)


def _route_of_chain(receiver: Value) -> tuple[Value, Value] | None:
    """Returns the router and the path of Express's `router.route(path)`."""
    if isinstance(receiver, CallValue) and isinstance(receiver.callee, Member) and receiver.callee.name == "route":
        return receiver.callee.owner, receiver.arguments.get(0)
    return None


def _is_router_parameter(parameter: Parameter) -> bool:
    return bool(_ROUTER_NAME.fullmatch(parameter.name))


READER = FileReader("express and hono", PATHS, read_routes, _MARKER)
