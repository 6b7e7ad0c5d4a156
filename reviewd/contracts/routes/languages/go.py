"""Go's expressions. A value of a named type stands for that type, whose members are its fields and methods."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.languages.evaluator import Evaluator
from reviewd.contracts.routes.values import (
    INHERITED,
    RETURNED,
    Binding,
    Concat,
    ImportedModule,
    Member,
    Parameter,
    SourceSite,
    Value,
)
from reviewd.contracts.syntax import field_text, text_of

PATHS = r"\.go$"

_OWN_PACKAGE = ImportedModule(".")
_RETURNS_RECEIVER = {"With", "Use", "Subrouter", "StrictSlash", "Name", "Host", "Schemes"}
_METHOD_CONSTANT = re.compile(r"http\.Method(\w+)")
_VERSION_SUFFIX = re.compile(r"[/.]v\d+$")

_MEMBERS = """
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @value
(assignment_statement left: (expression_list . (selector_expression) @target) right: (expression_list . (_) @value))
(composite_literal type: (type_identifier) @owner body: (literal_value (keyed_element . (_) @name (_) @value .)))
(type_spec name: (_) @owner type: (struct_type (field_declaration_list (field_declaration) @field)))
(function_declaration result: (_) @result) @function
(method_declaration result: (_) @result) @function
"""


class GoEvaluator(Evaluator):
    DECLARATIONS = """
    (short_var_declaration left: (expression_list . (identifier) @variable) right: (expression_list . (_) @value))
    (assignment_statement left: (expression_list . (identifier) @variable) right: (expression_list . (_) @value))
    (var_spec name: (_) @variable value: (expression_list . (_) @value))
    (var_spec name: (_) @variable type: (_) @value !value)
    (const_spec name: (_) @variable value: (expression_list . (_) @value))
    (function_declaration name: (_) @definition)
    (type_spec name: (_) @definition)
    (parameter_declaration name: (identifier) @parameter type: (_) @value)
    (range_clause left: (expression_list (_) (identifier) @item) right: (_) @value)
    (import_spec name: (package_identifier) @imported path: (_) @value)
    (import_spec !name path: (_) @imported)
    """
    CALLS = "(call_expression) @call"
    # An empty string is what a function returns with an error.
    RETURNS = r"""(return_statement (expression_list . (_) @value) (#not-eq? @value "\"\""))"""
    FUNCTIONS = frozenset({"function_declaration", "method_declaration", "func_literal"})
    BLOCKS = frozenset({"block", "for_statement", "function_type", "interface_type"})
    WRAPPERS = frozenset({"parenthesized_expression", "pointer_type", "literal_element", "generic_type"})

    def site(self, node: Node) -> SourceSite:
        # Other files of the package add methods to a type, and know it by its name alone.
        return SourceSite(field_text(node, "name"), line_of(node)) if node.type == "type_spec" else super().site(node)

    def elements(self, node: Node | None) -> list[Node]:
        literal = self.assigned(node)
        if literal and literal.type == "composite_literal":
            return child_nodes(literal.child_by_field_name("body"))
        return [node] if node else []

    def bindings(self) -> Iterator[Binding]:
        yield from super().bindings()
        for match in self.source.matches(_MEMBERS):
            owner = _type_name(self.value(match.get("owner")))
            if "result" in match:
                result = match["result"]
                first = (
                    child_nodes(result)[0].child_by_field_name("type") if result.type == "parameter_list" else result
                )
                yield Binding(self.site(match["function"]).key, RETURNED, self.value(first))
            elif "field" in match:
                yield Binding(
                    owner, field_text(match["field"], "name") or INHERITED, self.field(match["field"], "type")
                )
            elif "name" in match:
                yield Binding(owner, text_of(match["name"]), self.value(match["value"]))
            elif owner := _type_name(self.field(match["target"], "operand")):
                yield Binding(owner, field_text(match["target"], "field"), self.value(match["value"]))

    def declared_name(self, name: Node) -> str:
        if name.type == "interpreted_string_literal":
            return _VERSION_SUFFIX.sub("", text_of(name)[1:-1]).rpartition("/")[2]
        return text_of(name)

    def imported(self, name: Node, source: Node | None) -> Value:
        return ImportedModule(text_of(source or name)[1:-1])

    def undeclared(self, name: str) -> Value:
        return Member(_OWN_PACKAGE, name)

    def parameter(self, name: Node, function: Node, fallback: Value) -> Value:
        declarations = child_nodes(function.child_by_field_name("parameters"))
        names = [other for declaration in declarations for other in declaration.children_by_field_name("name")]
        # What is not among the parameters is the receiver, or a named result.
        return Parameter(self.site(function), names.index(name), text_of(name), fallback) if name in names else fallback

    def on_interpreted_string_literal(self, node: Node) -> Value:
        return text_of(node)[1:-1]

    on_raw_string_literal = on_interpreted_string_literal

    def on_type_identifier(self, node: Node) -> Value:
        return self.on_identifier(node)

    on_package_identifier = on_type_identifier

    def on_qualified_type(self, node: Node) -> Value:
        return Member(self.field(node, "package"), field_text(node, "name"))

    def on_unary_expression(self, node: Node) -> Value:
        return self.field(node, "operand")

    def on_composite_literal(self, node: Node) -> Value:
        return self.field(node, "type")

    def on_selector_expression(self, node: Node) -> Value:
        if method := _METHOD_CONSTANT.fullmatch(text_of(node)):
            return method[1].upper()
        return Member(self.field(node, "operand"), field_text(node, "field"))

    def on_call_expression(self, node: Node) -> Value:
        callee = self.field(node, "function")
        if isinstance(callee, Member) and callee.name in _RETURNS_RECEIVER:
            return callee.owner
        call = self.call(node, callee)
        arguments = list(call.arguments.values())
        function = field_text(node, "function")
        if function == "new" and arguments:
            return arguments[0]
        if function == "path.Join":
            return Concat(tuple(piece for argument in arguments for piece in ("/", argument))[1:])
        if function == "fmt.Sprintf" and arguments and isinstance(arguments[0], str):
            return self.formatted(re.split("%[sdv]", arguments[0]), arguments[1:])
        return call


def _type_name(value: Value) -> str:
    """Returns the name of a type of this package, or "" for any other value."""
    if isinstance(value, Parameter):
        return _type_name(value.fallback)
    if isinstance(value, SourceSite) and value.key.isidentifier():
        return value.key
    return value.name if isinstance(value, Member) and value.owner == _OWN_PACKAGE else ""


BINDINGS = FileReader("go bindings", PATHS, lambda source: GoEvaluator(source).bindings())
