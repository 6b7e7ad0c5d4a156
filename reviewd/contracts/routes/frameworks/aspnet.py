"""ASP.NET Core: controllers, and the `MapGet` calls of minimal APIs."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import code_matches
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, Fact, Mount, Route, SlugTokens
from reviewd.contracts.routes.languages.csharp import PATHS, CSharpEvaluator, extension_receiver
from reviewd.contracts.routes.values import Binding, FirstOf, Member, Value
from reviewd.contracts.syntax import SourceText, field_text, text_of

_VERB = "(Get|Post|Put|Patch|Delete|Head|Options)"
_MAP_CALLS = """
(invocation_expression function: (member_access_expression expression: (_) @receiver name: (identifier) @method)
  (#match? @method "^(Map|Add|Register|Use)")) @call
"""
_MARKER = (
    rb"\[(?:Http[A-Z]|Route\()|class \w+Controller\b|\.Map(?:Get|Post|Put|Patch|Delete|Methods|Group|)\("
    rb"|RouteTokenTransformerConvention"
)
_SLUG_CONVENTION = r"\bRouteTokenTransformerConvention\(\s*new\s+[\w.]*(?:Slug|Kebab)"
_CLASS_ROUTE = "class route"
"""The name under which a class's `[Route]` is bound, so that its subclasses inherit it."""
_UNNAMED_ACTIONS = "actions without a template"
_CONVENTIONAL_ROUTE = "[area=]/[controller]/[action]"
_ENDPOINT_GROUPS = ("IEndpointGroup", "EndpointGroupBase")
"""The Clean Architecture template maps each such class, by reflection, to `/api/` and its name."""


def read_routes(source: SourceText) -> list[Fact]:
    csharp = CSharpEvaluator(source)
    facts = [fact for match in source.matches(_MAP_CALLS) for fact in _mapped(csharp, match)]
    if facts:
        facts = csharp.with_invocations(facts, lambda parameter: parameter.name in ("app", "group", "endpoints"))
    facts += [SlugTokens(".csproj") for _ in code_matches(source, _SLUG_CONVENTION)]
    return facts + [
        fact for match in source.matches("(class_declaration) @class") for fact in _class(csharp, match["class"])
    ]


# Controllers


def _class(csharp: CSharpEvaluator, node: Node) -> Iterator[Fact]:
    name, controller = field_text(node, "name"), csharp.site(node)
    attributes = _attributes(node)
    templates = [_template(csharp, attribute) for kind, attribute in attributes if kind == "Route"]
    yield from (Binding(controller.key, _CLASS_ROUTE, template) for template in templates)

    is_controller = name.endswith("Controller") or bool(templates)
    for method in child_nodes(node.child_by_field_name("body")):
        if method.type == "method_declaration":
            yield from _actions(csharp, controller, method, is_controller=is_controller)

    if is_controller and "abstract" not in _modifiers(node):
        tokens = {"controller": name.removesuffix("Controller")}
        if area := dict(attributes).get("Area"):
            tokens["area"] = str(_template(csharp, area))
        # It also serves the actions that it inherits.
        for owner in (controller, *map(csharp.value, csharp.bases(node)[:1])):
            for router, default in ((owner, ""), (Member(owner, _UNNAMED_ACTIONS), _CONVENTIONAL_ROUTE)):
                inherited = FirstOf((Member(controller, _CLASS_ROUTE), default))
                yield from (Mount(None, template, router, tokens=tokens) for template in templates or [inherited])


def _actions(csharp: CSharpEvaluator, controller: Value, method: Node, *, is_controller: bool) -> Iterator[Route]:
    attributes = _attributes(method)
    verbs = [(kind[4:], attribute) for kind, attribute in attributes if re.fullmatch(f"Http{_VERB}", kind)]
    templates = [_template(csharp, attribute) for kind, attribute in attributes if kind == "Route"]
    modifiers = _modifiers(method)
    is_public = "public" in modifiers and not modifiers & {"static", "override"}
    is_unmarked_action = is_controller and is_public and "Result" in field_text(method, "returns")
    if "NonAction" in dict(attributes) or not (verbs or templates or is_unmarked_action):
        return

    renamed = [str(_template(csharp, attribute)) for kind, attribute in attributes if kind == "ActionName"]
    tokens = {"action": renamed[0] if renamed else field_text(method, "name").removesuffix("Async")}
    for verb, attribute in verbs or [(ANY, method.child_by_field_name("name") or method)]:
        own = _template(csharp, attribute)
        for path in templates or [""] if own == "" else [own]:
            router = Member(controller, _UNNAMED_ACTIONS) if path == "" and not templates else controller
            is_absolute = isinstance(path, str) and path.startswith("/")
            yield Route(
                router,
                verb,
                f"~{path}" if is_absolute else path,
                csharp.site(method),
                line_of(attribute),
                tokens=tokens,
            )


def _template(csharp: CSharpEvaluator, attribute: Node) -> Value:
    arguments = csharp.arguments(attribute)
    template = arguments.get(0) or arguments.get("template")
    return csharp.value(template) if template else ""


def _attributes(declaration: Node) -> list[tuple[str, Node]]:
    attributes = [
        node for child in child_nodes(declaration) if child.type == "attribute_list" for node in child_nodes(child)
    ]
    return [(field_text(node, "name").rpartition(".")[2].removesuffix("Attribute"), node) for node in attributes]


def _modifiers(declaration: Node) -> set[str]:
    return {text_of(child) for child in child_nodes(declaration) if child.type == "modifier"}


# Minimal APIs


def _mapped(csharp: CSharpEvaluator, match: dict[str, Node]) -> Iterator[Fact]:
    name, router, line = text_of(match["method"]), csharp.value(match["receiver"]), line_of(match["method"])
    nodes = list(csharp.arguments(match["call"]).values())
    arguments = [csharp.value(node) for node in nodes]
    owner = csharp.enclosing(match["call"], csharp.CLASSES)
    is_group = owner is not None and any(text_of(base) in _ENDPOINT_GROUPS for base in csharp.bases(owner))

    if owner and is_group and re.fullmatch(f"Map{_VERB}", name) and arguments:
        # The template's own overloads take the handler first.
        handler_first = not isinstance(arguments[0], str)
        handler, path = (*arguments, "")[:2] if handler_first else (arguments[-1], arguments[0])
        yield Route(csharp.site(owner), name[3:], path, handler, line)
        yield Mount(None, _group_prefix(csharp, owner), csharp.site(owner))
    elif re.fullmatch(f"Map{_VERB}", name) and len(arguments) > 1:
        yield Route(router, name[3:], arguments[0], arguments[-1], line)
    elif name == "Map" and len(arguments) == 2 and text_of(nodes[0]).startswith('"/'):
        yield Route(router, ANY, arguments[0], arguments[1], line)
    elif name == "MapMethods" and len(arguments) > 2:
        yield from (
            Route(router, csharp.value(verb), arguments[0], arguments[2], line) for verb in csharp.elements(nodes[1])
        )
    elif name == "MapGroup" and arguments:
        yield Mount(router, arguments[0], csharp.value(match["call"]))
    elif name.startswith("Map") or name.endswith(("Endpoints", "Endpoint", "Routes", "Api")):
        yield Mount(router, "", extension_receiver(name))


def _group_prefix(csharp: CSharpEvaluator, group: Node) -> Value:
    members = child_nodes(group.child_by_field_name("body"))
    overrides = {field_text(member, "name"): csharp.field(member, "value") for member in members}
    return overrides.get("RoutePrefix") or f"/api/{overrides.get('GroupName') or field_text(group, 'name')}"


READER = FileReader("asp.net", PATHS, read_routes, _MARKER)
