"""Python classes whose methods become routes: Django REST framework's view sets, and Flask's resources."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import METHODS, Fact, Route, ViewClass, ViewSetAction
from reviewd.contracts.routes.languages.python import PATHS, PythonEvaluator, path_of_pattern
from reviewd.contracts.routes.resolver import External, Place, ValueResolver
from reviewd.contracts.routes.values import Concat, FirstOf, Member, Value, unwrapped
from reviewd.contracts.syntax import SourceText, field_text, text_of

_VIEW_BASE = re.compile("ViewSet|ModelMixin|APIView|Resource|MethodView")
_FRAMEWORK_BASE = re.compile("^(Generic|ReadOnlyModel|Model)?ViewSet$|ModelMixin$|APIView$")
_ACTIONS = """
(decorated_definition
  (decorator (call function: [(identifier) @name (attribute attribute: (_) @name)]) @call)
  definition: (function_definition) @method
  (#any-of? @name "action" "detail_route" "list_route"))
"""
_ALLOWED = '(assignment left: (identifier) @name right: (_) @methods (#eq? @name "http_method_names"))'


class _StandardAction(NamedTuple):
    name: str
    method: str
    is_detail: bool
    provided_by: str
    """A pattern for the names of the framework's classes that have it."""


_STANDARD_ACTIONS = (
    _StandardAction("list", "GET", False, "ModelViewSet|^List"),
    _StandardAction("create", "POST", False, "(?<!Only)ModelViewSet|Create"),
    _StandardAction("retrieve", "GET", True, "ModelViewSet|Retrieve"),
    _StandardAction("update", "PUT", True, "(?<!Only)ModelViewSet|Update"),
    _StandardAction("partial_update", "PATCH", True, "(?<!Only)ModelViewSet|Update"),
    _StandardAction("destroy", "DELETE", True, "(?<!Only)ModelViewSet|Destroy"),
)


class ResourceRoutes(NamedTuple):
    """A route for each HTTP method that the handler, a class, has a method for."""

    route: Route

    def generate(self, path: str, resolver: ValueResolver) -> Iterator[Route]:
        for value in unwrapped(self.route.handler):
            view = resolver.place(path, value)
            for method in METHODS:
                if view and isinstance(resolver.member(view, method.lower()), Place):
                    yield self.route._replace(method=method, handler=Member(value, method.lower()))


class ViewSetRoutes(NamedTuple):
    """The routes that a Django REST framework router makes for a view set."""

    router: Value
    prefix: Value
    view_set: Value
    line: int
    trailing_slash: str

    def generate(self, path: str, resolver: ValueResolver) -> Iterator[Route]:
        view_set = resolver.place(path, self.view_set)
        # If a class is not found, as when a function makes it, there may be routes that cannot be named.
        unknown_routes = Route(self.router, None, None, None, self.line)
        if view_set is None:
            yield unknown_routes
            return
        lineage = resolver.lineage(view_set)
        is_unknown_base = (
            not _FRAMEWORK_BASE.search(each.name) if isinstance(each, External) else each.site is None
            for each in lineage
        )
        if any(is_unknown_base):
            yield unknown_routes
        classes = [(place.path, fact) for place in lineage if isinstance(place, Place) for fact in _of(place, resolver)]
        allowed = next((fact.allowed_methods for _, fact in classes if fact.allowed_methods is not None), METHODS)
        prefix = resolver.text(path, self.prefix)
        names = (resolver.member(view_set, setting) for setting in ("lookup_url_kwarg", "lookup_field"))
        item = "/{" + next((name for name in names if isinstance(name, str)), "pk") + "}"

        library_bases = [base.name for base in lineage if isinstance(base, External)]
        for name, method, is_detail, provided_by in _STANDARD_ACTIONS:
            is_inherited = any(re.search(provided_by, base) for base in library_bases)
            if method in allowed and (is_inherited or isinstance(resolver.member(view_set, name), Place)):
                url = prefix + item * is_detail + self.trailing_slash
                handler = FirstOf((Member(self.view_set, name), self.view_set))
                yield Route(self.router, method, url, handler, self.line, keeps_slash=True)

        for file, fact in classes:
            for route, is_detail in fact.actions:
                if resolver.text(file, route.method).upper() in allowed:
                    url_parts = (prefix, item * is_detail, "/", route.path, self.trailing_slash)
                    yield route._replace(router=self.router, path=Concat(url_parts), file=file)


def read_classes(source: SourceText) -> Iterator[Fact]:
    python = PythonEvaluator(source)
    for match in source.matches("(class_definition) @class"):
        node = match["class"]
        actions = tuple(action for found in source.matches(_ACTIONS, node) for action in _actions(python, found))
        if actions or _VIEW_BASE.search(field_text(node, "superclasses")):
            listed = next((child_nodes(found["methods"]) for found in source.matches(_ALLOWED, node)), None)
            allowed = tuple(str(python.value(method)).upper() for method in listed) if listed else None
            yield ViewClass(python.site(node).key, actions, allowed)


def _actions(python: PythonEvaluator, match: dict[str, Node]) -> Iterator[ViewSetAction]:
    arguments = python.arguments(match["call"])
    is_detail = text_of(match["name"]) == "detail_route" or text_of(arguments.get("detail")) == "True"
    url = path_of_pattern(python.value(arguments.get("url_path"))) or field_text(match["method"], "name")
    methods = [python.value(method) for method in python.elements(arguments.get("methods") or arguments.get(0))]
    for method in methods or ["GET"]:
        yield ViewSetAction(
            Route(None, method, url, python.site(match["method"]), line_of(match["call"]), True), is_detail
        )


def _of(view: Place, resolver: ValueResolver) -> list[ViewClass]:
    return [fact for fact in resolver.facts.get(view.path, ()) if isinstance(fact, ViewClass) and fact.key == view.key]


READER = FileReader("view classes", PATHS, read_classes, rb"ViewSet|ModelMixin|Resource\):|MethodView|@action\(")
