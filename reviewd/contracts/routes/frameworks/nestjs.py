"""NestJS. A path is the global prefix, the version, the module's path, the controller's and the method's."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import call_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import Fact, Mount, Prefix, Route
from reviewd.contracts.routes.languages.javascript import PATHS, VERBS, JavaScriptEvaluator, evaluator_for
from reviewd.contracts.routes.values import Concat, Shared, Value
from reviewd.contracts.syntax import SourceText, text_of

_PROJECT_FILES = ("package.json", "tsconfig.app.json")
_APPLICATION = Shared("nest application", _PROJECT_FILES)

_MARKER = rb"@\w*Controller\(|controllers:|setGlobalPrefix|enableVersioning|RouterModule\.register|registerAs\b"
_DECORATORS = "(decorator (call_expression function: (identifier) @name) @call) @decorator"
_SETUP = """
(call_expression function: (member_expression object: (_) @receiver property: (_) @method)
  (#any-of? @method "setGlobalPrefix" "enableVersioning" "register")) @call
"""
_CONFIGURATION = """
(call_expression function: (identifier) @name (#eq? @name "registerAs")
  arguments: (arguments . (string) @namespace . (_) @factory))
"""


def read_routes(source: SourceText) -> Iterator[Fact]:
    script = evaluator_for(source)
    decorators: dict[Node, dict[str, Node]] = {}
    for match in source.matches(_DECORATORS):
        name = text_of(match["name"])
        # routing-controllers is written the same way, with `@JsonController`.
        name = "Controller" if name.endswith("Controller") else name
        decorators.setdefault(_decorated(match["decorator"]), {})[name] = match["call"]

    for node, calls in decorators.items():
        if "Module" in calls:
            yield Mount(_APPLICATION, "", script.site(node), fallback=True)
            controllers = script.properties(script.arguments(calls["Module"]).get(0)).get("controllers")
            yield from (Mount(script.site(node), "", script.value(each)) for each in script.elements(controllers))
        elif "Controller" in calls:
            yield Mount(_APPLICATION, "", script.site(node), fallback=True)
            argument = script.arguments(calls["Controller"]).get(0)
            is_options = argument is not None and argument.type == "object"
            paths = script.elements(script.properties(argument).get("path") if is_options else argument)
            yield from (Prefix(script.site(node), script.value(path)) for path in paths)
        elif node.type == "method_definition" and (controller := script.enclosing(node, script.CLASSES)):
            yield from _routes(script, controller, node, decorators.get(controller, {}) | calls)

    for match in source.matches(_SETUP):
        yield from _setup(script, match)
    for match in source.matches(_CONFIGURATION):
        for result in source.matches(script.RETURNS, within=match["factory"]):
            yield from _configured_values(script, text_of(match["namespace"])[1:-1], result["value"])


def _decorated(decorator: Node) -> Node:
    """Returns the class or method that a decorator belongs to. The grammars put it in, or before, that node."""
    parent = decorator.parent or decorator
    if parent.type != "class_body":
        return parent.child_by_field_name("declaration") or parent
    member = decorator
    while member.type in ("decorator", "comment") and member.next_named_sibling:
        member = member.next_named_sibling
    return member


def _routes(script: JavaScriptEvaluator, controller: Node, method: Node, calls: dict[str, Node]) -> Iterator[Route]:
    first_arguments = {name: script.arguments(call).get(0) for name, call in calls.items()}
    versions = first_arguments.get("Version") or script.properties(first_arguments.get("Controller")).get("version")
    tokens = [{"version": _version_segment(script, version)} for version in script.elements(versions)] or [{}]
    for name, call in calls.items():
        if name.lower() in VERBS or name in ("All", "Sse"):
            verb = "GET" if name == "Sse" else name
            paths: list[Value] = [script.value(path) for path in script.elements(first_arguments[name])] or [""]
            for path in paths:
                route = Route(script.site(controller), verb, path, script.site(method), line_of(call))
                yield from (route._replace(tokens=version) for version in tokens)


def _version_segment(script: JavaScriptEvaluator, version: Node) -> str:
    number = script.value(version)
    return f"v{number}" if isinstance(number, str) else ""  # VERSION_NEUTRAL has no segment.


def _setup(script: JavaScriptEvaluator, match: dict[str, Node]) -> Iterator[Fact]:
    method, first = text_of(match["method"]), script.arguments(match["call"]).get(0)
    options = script.properties(first)
    if method == "setGlobalPrefix":
        yield from _global_prefix(script, first)
    elif method == "enableVersioning" and ("type" not in options or text_of(options["type"]).endswith("URI")):
        defaults = [_version_segment(script, version) for version in script.elements(options.get("defaultVersion"))]
        yield from (Prefix(_APPLICATION, f"[version={default}]") for default in defaults or [""])
    elif text_of(match["receiver"]) == "RouterModule":
        yield from _module_paths(script, "", first)


def _global_prefix(script: JavaScriptEvaluator, prefix: Node | None) -> Iterator[Mount]:
    lookup = call_of(script.assigned(prefix))
    if lookup and lookup.name in ("get", "getOrThrow") and (key := lookup.string(0)):
        yield Mount(_configured(key), "", _APPLICATION)
        yield Mount(None, script.value(lookup.argument(1)), _configured(key), fallback=True)
    else:
        yield Mount(None, script.value(prefix), _APPLICATION)


def _configured(key: str) -> Shared:
    """Returns a key of `ConfigService`, as a router whose prefix is the key's value."""
    return Shared(f"nest configuration {key}", _PROJECT_FILES)


def _configured_values(script: JavaScriptEvaluator, key: str, value: Node) -> Iterator[Mount]:
    while value.type == "parenthesized_expression":
        value = value.named_children[0]
    if value.type != "object":
        yield Mount(None, script.value(value), _configured(key))
        return
    for name, inner in script.properties(value).items():
        yield from _configured_values(script, f"{key}.{name}", inner)


def _module_paths(script: JavaScriptEvaluator, outer: Value, entries: Node | None) -> Iterator[Mount]:
    for entry in script.elements(entries):
        options = script.properties(entry)
        path = Concat((outer, "/", script.value(options.get("path")))) if options else outer
        yield Mount(_APPLICATION, path, script.value(options.get("module") if options else entry))
        yield from _module_paths(script, path, options.get("children"))


READER = FileReader("nestjs", PATHS, read_routes, _MARKER)
