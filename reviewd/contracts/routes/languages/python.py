"""Python's expressions."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.languages.evaluator import Evaluator
from reviewd.contracts.routes.values import (
    INHERITED,
    RETURNED,
    THIS_FILE,
    Binding,
    Concat,
    FileNamed,
    FirstOf,
    ImportedModule,
    Member,
    Parameter,
    Value,
)
from reviewd.contracts.syntax import field_text, text_of

PATHS = r"\.py$"

_SETTINGS_FILES = ("settings.py", "settings/base.py", "settings/common.py", "settings/__init__.py")
_READS_SETTING = re.compile(r"(os\.)?(getenv|environ\.get)|env(\.str)?|config|.*\.config\.get")
_KEEPS_TEXT = {"strip", "rstrip", "lstrip", "removesuffix"}
_PLACEHOLDER = re.compile(r"%\(?\w*\)?[sd]|\{\w*\}")

_MEMBERS = """
(class_definition superclasses: (argument_list (_) @base)) @class
(assignment left: (attribute object: (identifier) @self attribute: (_) @field) right: (_) @value (#eq? @self "self"))
(import_from_statement module_name: (_) @module (wildcard_import))
(function_definition return_type: (type (identifier) @result)) @function
(dictionary (pair key: (string) @key value: (_) @value)) @dictionary
"""


class PythonEvaluator(Evaluator):
    DECLARATIONS = """
    (assignment left: (identifier) @variable right: (_) @value)
    (as_pattern . (_) @value alias: (as_pattern_target (identifier) @variable))
    (function_definition name: (_) @definition)
    (class_definition name: (_) @definition)
    (parameters (identifier) @parameter)
    (typed_parameter (identifier) @parameter)
    (default_parameter name: (_) @parameter value: (_) @value)
    (typed_default_parameter name: (_) @parameter value: (_) @value)
    (for_statement left: (identifier) @item right: (_) @value)
    (for_statement left: (pattern_list (identifier) @item) right: (_) @value)
    (import_from_statement module_name: (_) @value name: (dotted_name) @imported)
    (import_from_statement module_name: (_) @value name: (aliased_import alias: (_) @imported))
    (import_statement name: (dotted_name . (identifier) @imported))
    (import_statement name: (aliased_import alias: (_) @imported))
    """
    CALLS = "(call) @call"
    RETURNS = "(return_statement (_) @value)"
    FUNCTIONS = frozenset({"function_definition", "lambda"})
    CLASSES = frozenset({"class_definition"})
    LISTS = frozenset({"list", "tuple", "set"})
    ROW_PATTERN = "pattern_list"
    WRAPPERS = frozenset({"parenthesized_expression", "await", "interpolation", "list_splat"})

    def arguments(self, call: Node) -> Mapping[int | str, Node]:
        found: dict[int | str, Node] = {}
        for position, argument in enumerate(child_nodes(call.child_by_field_name("arguments"))):
            if argument.type == "keyword_argument":
                found[field_text(argument, "name")] = argument.children[-1]
            else:
                found[position] = argument
        return found

    def bindings(self) -> Iterator[Binding]:
        yield from super().bindings()
        for match in self.source.matches(_MEMBERS):
            if "base" in match:
                yield Binding(self.site(match["class"]).key, INHERITED, self.value(match["base"]))
            elif "result" in match:
                yield Binding(self.site(match["function"]).key, RETURNED, self.value(match["result"]))
            elif "module" in match:
                yield Binding("", INHERITED, ImportedModule(text_of(match["module"])))
            elif "key" in match:
                yield Binding(self.site(match["dictionary"]).key, _content(match["key"]), self.value(match["value"]))
            elif owner := self.enclosing(match["field"], self.CLASSES):
                yield Binding(self.site(owner).key, text_of(match["field"]), self.value(match["value"]))

    def imported(self, name: Node, source: Node | None) -> Value:
        is_alias = name.parent is not None and name.parent.type == "aliased_import"
        original = field_text(name.parent, "name") if name.parent and is_alias else text_of(name)
        return Member(ImportedModule(text_of(source)), original) if source else ImportedModule(original)

    def undeclared(self, name: str) -> Value:
        return Member(THIS_FILE, name)

    def parameter(self, name: Node, function: Node, fallback: Value) -> Value:
        owner = self.enclosing(function, self.CLASSES)
        if owner and text_of(name) in ("self", "cls"):
            return self.site(owner)
        earlier = [
            other for other in child_nodes(function.child_by_field_name("parameters")) if other.end_byte < name.end_byte
        ]
        position = sum(other.end_byte <= name.start_byte and text_of(other) not in ("self", "cls") for other in earlier)
        return Parameter(self.site(function), position, text_of(name), fallback)

    def on_string(self, node: Node) -> Value:
        pieces = node.named_children[1:-1]
        if all(piece.type == "string_content" for piece in pieces):
            return _content(node)
        return Concat(tuple(map(self.value, pieces)))

    def on_string_content(self, node: Node) -> Value:
        return text_of(node).replace("{{", "{").replace("}}", "}")

    def on_concatenated_string(self, node: Node) -> Value:
        return Concat(tuple(map(self.value, child_nodes(node))))

    def on_binary_operator(self, node: Node) -> Value:
        template = self.field(node, "left")
        if field_text(node, "operator") == "%" and isinstance(template, str):
            return self._formatted(template, self.elements(node.child_by_field_name("right")))
        return self.on_binary_expression(node)

    def on_boolean_operator(self, node: Node) -> Value:
        return FirstOf((self.field(node, "left"), self.field(node, "right")))

    def on_conditional_expression(self, node: Node) -> Value:
        return self.choice(node, child_nodes(node)[::2])

    def on_dictionary(self, node: Node) -> Value:
        return self.site(node)

    def on_subscript(self, node: Node) -> Value:
        key = self.field(node, "subscript")
        # Brackets without a string hold the arguments of a generic class.
        return Member(self.field(node, "value"), key) if isinstance(key, str) else self.field(node, "value")

    def on_attribute(self, node: Node) -> Value:
        owner, name = self.field(node, "object"), field_text(node, "attribute")
        if owner == Member(ImportedModule("django.conf"), "settings"):
            return FirstOf(tuple(Member(FileNamed(ending), name) for ending in _SETTINGS_FILES))
        return Member(owner, name)

    def on_call(self, node: Node) -> Value:
        function, arguments = field_text(node, "function"), self.arguments(node)
        callee = self.field(node, "function")
        if _READS_SETTING.fullmatch(function):
            return self.value(arguments.get(1, arguments.get("default")))
        if function == "getattr":
            return self.value(arguments.get(2))
        if function in ("Field", "format_suffix_patterns"):
            return self.value(arguments.get(0, arguments.get("default")))
        if isinstance(callee, Member) and callee.name in _KEEPS_TEXT:
            return callee.owner
        if isinstance(callee, Member) and callee.name == "format" and isinstance(callee.owner, str):
            return self._formatted(callee.owner, [node for key, node in arguments.items() if isinstance(key, int)])
        return self.call(node, callee)

    def _formatted(self, template: str, arguments: list[Node]) -> Value:
        return self.formatted(_PLACEHOLDER.split(template), map(self.value, arguments))


def path_of_pattern(pattern: Value) -> Value:
    """Returns the path that a regular expression for URLs matches. Its named groups stay, as parameters."""
    if isinstance(pattern, Concat):
        return Concat(tuple(map(path_of_pattern, pattern.parts)))
    if not isinstance(pattern, str):
        return pattern
    path = pattern.removeprefix("^").removesuffix("$").removesuffix(r"\Z")
    return re.sub(r"\\([./-])", r"\1", path).replace("/?", "/")


def _content(string: Node) -> str:
    return "".join(map(text_of, string.named_children[1:-1]))


BINDINGS = FileReader("python bindings", PATHS, lambda source: PythonEvaluator(source).bindings())
