"""Django's lists of URL patterns, and Django REST framework's routers. Each list is read as a router."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, Fact, Mount, Route
from reviewd.contracts.routes.frameworks.view_classes import ViewSetRoutes
from reviewd.contracts.routes.languages.python import PATHS, PythonEvaluator, path_of_pattern
from reviewd.contracts.routes.values import FirstOf, ImportedModule, Member, Value
from reviewd.contracts.syntax import SourceText, field_text, text_of

_LISTS = """
(assignment left: (identifier) @name right: (_) @patterns)
(return_statement (_) @patterns)
(augmented_assignment left: (identifier) @name @target right: (_) @patterns)
(call function: (attribute object: (identifier) @name @target attribute: (_) @method)
  arguments: (argument_list (_) @patterns .)
  (#any-of? @method "append" "extend" "insert"))
"""
_REGISTRATIONS = """
(call function: (attribute object: (_) @router attribute: (_) @method)
  (#eq? @method "register") (#match? @router "[rR]outer|api|v[0-9]")) @call
"""
_PATTERN_FUNCTIONS = ("path", "re_path", "url")


def read_routes(source: SourceText) -> Iterator[Fact]:
    python = PythonEvaluator(source)
    for match in source.matches(_LISTS):
        patterns = match["patterns"]
        holds_pattern = any(f"{function}(" in text_of(patterns) for function in _PATTERN_FUNCTIONS)
        if holds_pattern or text_of(match.get("name")).endswith(("patterns", "urls")):
            yield from _patterns(python, python.value(match.get("target", patterns)), patterns)

    for match in source.matches(_REGISTRATIONS):
        arguments = python.arguments(match["call"])
        prefix = path_of_pattern(python.value(arguments.get(0) or arguments.get("prefix")))
        view_set = python.value(arguments.get(1) or arguments.get("viewset"))
        slash = "" if "trailing_slash=False" in text_of(python.assigned(match["router"])) else "/"
        if view_set:
            urls = Member(python.value(match["router"]), "urls")
            yield ViewSetRoutes(urls, prefix, view_set, line_of(match["call"]), slash)


def _patterns(python: PythonEvaluator, router: Value, node: Node) -> Iterator[Fact]:
    """Yields the facts of an expression that makes patterns for the list `router`."""
    function = field_text(node, "function")
    if function in _PATTERN_FUNCTIONS:
        yield from _pattern(python, router, node, is_regex=function != "path")
    elif node.type in ("identifier", "attribute"):
        yield Mount(router, "", python.value(node))
    elif node.type in python.LISTS | python.WRAPPERS or node.type == "binary_operator":
        for part in child_nodes(node):
            yield from _patterns(python, router, part)
    elif function.endswith("patterns"):
        yield Mount(router, "", python.value(node))
        for argument in python.arguments(node).values():
            yield from _patterns(python, router, argument)


def _pattern(python: PythonEvaluator, router: Value, call: Node, *, is_regex: bool) -> Iterator[Fact]:
    arguments = python.arguments(call)
    written = python.value(arguments.get(0) or arguments.get("route"))
    path = path_of_pattern(written) if is_regex else written
    view = python.assigned(arguments.get(1) or arguments.get("view"))
    if view is None:
        return
    if field_text(view, "function") == "include":
        for included in python.arguments(view).values():
            yield from _included(python, router, path, included)
            break
    elif view.type == "tuple" or text_of(view).endswith(".urls"):
        yield from _included(python, router, path, view)
    else:
        route = Route(router, ANY, path, python.value(view), line_of(call), keeps_slash=True)
        yield from _view_set_actions(python, route, view) or [route]


def _included(python: PythonEvaluator, router: Value, prefix: Value, node: Node) -> Iterator[Fact]:
    if node.type == "tuple" and field_text(child_nodes(node)[0], "function") not in _PATTERN_FUNCTIONS:
        node = child_nodes(node)[0]  # The other item is the application's namespace.
    included = python.value(node)
    # It is a module, by its name or imported, or it is a list.
    yield Mount(
        router, prefix, Member(ImportedModule(included) if isinstance(included, str) else included, "urlpatterns")
    )
    yield Mount(router, prefix, included)
    yield from _patterns(python, included, node)


def _view_set_actions(python: PythonEvaluator, route: Route, view: Node) -> list[Route]:
    """Returns the routes of `ViewSet.as_view({"get": "list"})`, and none for any other view."""
    function, mapping = python.field(view, "function"), python.arguments(view).get(0)
    if not isinstance(function, Member) or function.name != "as_view" or mapping is None:
        return []
    routes = []
    for pair in child_nodes(mapping):
        action = Member(function.owner, str(python.field(pair, "value")))
        routes.append(route._replace(method=python.field(pair, "key"), handler=FirstOf((action, function.owner))))
    return routes


READER = FileReader(
    "django", PATHS, read_routes, rb"urlpatterns|django\.(?:conf\.)?urls import.*(?:path|url)\b|outer\.register\("
)
