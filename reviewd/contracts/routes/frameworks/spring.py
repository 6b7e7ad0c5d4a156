"""Spring's controllers."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, Fact, Mount, Route
from reviewd.contracts.routes.languages.java import PATHS, JavaEvaluator
from reviewd.contracts.routes.values import Binding, Concat, FirstOf, Member, Value
from reviewd.contracts.syntax import SourceText, field_text, text_of

_MAPPING = re.compile(r"\w*?(Get|Post|Put|Patch|Delete|\bRequest)Mapping")
"""A project's own annotation, such as `@AnonymousGetMapping`, is taken to wrap the one that it is named after."""
_PROPERTY = re.compile(r"\$\{[^{}:]*(?::([^{}]*))?\}")
_CLASS_PATH = "class mapping"
"""The name under which a class's `@RequestMapping` is bound, so that its subclasses inherit it."""


def read_routes(source: SourceText) -> Iterator[Fact]:
    java = JavaEvaluator(source)
    for match in source.matches("[(class_declaration) (interface_declaration)] @class"):
        node = match["class"]
        annotations = _annotations(node)
        if "FeignClient" in annotations:
            continue  # A client is declared with the same annotations.
        controller = java.site(node)
        paths = _paths(java, annotations["RequestMapping"]) if "RequestMapping" in annotations else []
        yield from (Binding(controller.key, _CLASS_PATH, path) for path in paths)

        if any(name.endswith("Controller") for name in annotations):
            # It also serves the mappings that it inherits.
            for path in paths or [FirstOf((Member(controller, _CLASS_PATH), ""))]:
                yield from (Mount(None, path, owner) for owner in (controller, *java.bases(node)))
        else:
            yield from (Mount(None, path, controller, fallback=True) for path in paths)
        for method in child_nodes(node.child_by_field_name("body")):
            if method.type == "method_declaration":
                yield from _routes(java, controller, method)


def _routes(java: JavaEvaluator, controller: Value, method: Node) -> Iterator[Route]:
    for name, annotation in _annotations(method).items():
        if mapping := _MAPPING.fullmatch(name):
            listed = java.elements(_arguments(annotation).get("method"))
            verbs = [text_of(verb).rpartition(".")[2] for verb in listed] or [ANY]
            for verb in verbs if mapping[1] == "Request" else [mapping[1]]:
                for path in _paths(java, annotation):
                    yield Route(controller, verb, path, java.site(method), line_of(annotation))


def _paths(java: JavaEvaluator, annotation: Node) -> list[Value]:
    arguments = _arguments(annotation)
    paths = java.elements(arguments.get("value") or arguments.get("path"))
    return [_with_property_defaults(java.value(path)) for path in paths] or [""]


def _with_property_defaults(path: Value) -> Value:
    """Replaces each `${property:default}` by its default. Without one, that piece is unknown."""
    return Concat(tuple(_PROPERTY.split(path))) if isinstance(path, str) and "${" in path else path


def _annotations(declaration: Node) -> Mapping[str, Node]:
    modifiers = [node for child in child_nodes(declaration) if child.type == "modifiers" for node in child_nodes(child)]
    return {field_text(annotation, "name").rpartition(".")[2]: annotation for annotation in modifiers}


def _arguments(annotation: Node) -> Mapping[str, Node]:
    listed = child_nodes(annotation.child_by_field_name("arguments"))
    return {field_text(each, "key") or "value": each.child_by_field_name("value") or each for each in listed}


READER = FileReader(
    "spring", PATHS, read_routes, rb"@\w*(?:Get|Post|Put|Patch|Delete|Request)Mapping|@(?:Rest)?Controller\b"
)
