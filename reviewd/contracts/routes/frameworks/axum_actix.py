"""axum and actix-web."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, METHODS, Fact, Invocation, Mount, Prefix, Route
from reviewd.contracts.routes.languages.rust import PATHS, RustEvaluator, method_of, without_tests
from reviewd.contracts.routes.values import CallValue, Parameter, Value, last_name
from reviewd.contracts.syntax import SourceText, field_text, text_of

_ATTRIBUTES = """
(attribute_item (attribute [(identifier) @name (scoped_identifier name: (_) @name)] arguments: (_) @arguments)
  (#any-of? @name "get" "post" "put" "patch" "delete" "head" "options" "route")) @attribute
"""
_MARKER = rb"\.(?:route|nest|service|configure)\(|Router::|#\[(?:actix_web::)?(?:get|post|put|patch|delete|route)\("


def read_routes(source: SourceText) -> list[Fact]:
    source = without_tests(source)
    rust = RustEvaluator(source)
    facts: list[Fact] = [route for match in source.matches(_ATTRIBUTES) for route in _attributed(rust, match)]
    for match in source.matches(rust.CALLS):
        call = match["call"]
        arguments = list(rust.arguments(call).values())
        if arguments and method_of(call):
            facts += _chained(rust, call, arguments)
        elif arguments and _name_of(call) in ("scope", "resource"):
            facts += [Prefix(rust.value(call), rust.value(path)) for path in rust.elements(arguments[0])]
    return rust.with_invocations(facts, _is_router) if facts else []


def _attributed(rust: RustEvaluator, match: dict[str, Node]) -> Iterator[Route]:
    """Yields the routes of `#[get("/path")]`. The function is their router, because it is what `service` mounts."""
    function: Node | None = match["attribute"]
    while function and function.type != "function_item":
        function = function.next_named_sibling
    strings = [rust.value(token) for token in child_nodes(match["arguments"]) if token.type == "string_literal"]
    if function and strings:
        name, handler = text_of(match["name"]), rust.site(function)
        methods = [text for text in strings[1:] if text in METHODS] if name == "route" else [name]
        yield from (
            Route(handler, method, strings[0], handler, line_of(match["attribute"]), True) for method in methods
        )


def _chained(rust: RustEvaluator, call: Node, arguments: list[Node]) -> Iterator[Fact]:
    name = _name_of(call)
    if name not in ("route", "to", "nest", "nest_service", "service", "merge", "configure"):
        return
    router = rust.value(call)
    line = line_of(arguments[0])
    if name == "route":
        path = rust.value(arguments[0]) if len(arguments) > 1 else ""
        is_actix = ".to(" in text_of(arguments[-1])
        for method, handler in _handlers(rust, arguments[-1]):
            yield Route(router, method, path, handler, line, keeps_slash=is_actix)
    elif name == "to":
        if isinstance(router, CallValue) and last_name(router.callee) == "resource":
            yield Route(router, ANY, "", rust.value(arguments[0]), line, keeps_slash=True)
    elif name == "configure":
        yield Invocation(CallValue(rust.value(arguments[0]), {0: router}, rust.site(call)))
    else:
        yield Mount(router, rust.value(arguments[0]) if len(arguments) > 1 else "", rust.value(arguments[-1]))


def _handlers(rust: RustEvaluator, node: Node) -> Iterator[tuple[str, Value]]:
    """Yields each method and handler of axum's `get(a).post(b)`, or of actix's `web::get().to(a)`."""
    call = rust.assigned(node)
    target = None
    while call and call.type == "call_expression":
        name, argument = _name_of(call).removesuffix("_service").upper(), rust.arguments(call).get(0)
        if name == "TO":
            target = argument
        elif name in (*METHODS, ANY) or (name == "ROUTE" and target):
            yield name, rust.value(argument or target)
        method = method_of(call)
        call = method.children[0] if method else None


def _name_of(call: Node) -> str:
    method = method_of(call)
    return field_text(method, "field") if method else field_text(call, "function").rpartition("::")[2]


def _is_router(parameter: Parameter) -> bool:
    return parameter.name in ("cfg", "config", "router", "app")


READER = FileReader("axum and actix", PATHS, read_routes, _MARKER)
