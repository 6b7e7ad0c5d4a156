"""The expressions of JavaScript and TypeScript."""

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
    FirstOf,
    ImportedModule,
    Member,
    Parameter,
    Value,
)
from reviewd.contracts.syntax import SourceText, field_text, text_of

PATHS = r"(?<!\.d)\.(?:[cm]?[jt]sx?|vue|svelte)$"

VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})
_RETURNS_RECEIVER = VERBS | {"all", "use", "on", "openapi", "onError", "notFound", "bind", "toString"}
_RETURNS_ARGUMENT = {"Object.freeze", "createRoute"}

_MEMBERS = """
(object (pair key: (_) @key value: (_) @value)) @object
(object (shorthand_property_identifier) @key @value) @object
(object (method_definition name: (_) @key) @value) @object
(object (spread_element (_) @base)) @object
(class_body (method_definition name: (_) @member) @value)
(class_heritage) @heritage
(assignment_expression left: (member_expression) @target right: (_) @value)
(export_statement) @export
"""
_JAVASCRIPT_MEMBERS = "(field_definition property: (_) @member value: (_) @value)"
_TYPESCRIPT_MEMBERS = """
(public_field_definition name: (_) @member value: (_) @value)
(enum_declaration (enum_body (enum_assignment name: (_) @key value: (_) @value))) @object
"""
_DECLARATIONS = """
(variable_declarator name: (identifier) @variable value: (_) @value)
(assignment_expression left: (identifier) @variable right: (_) @value)
(augmented_assignment_expression left: (identifier) @variable) @value
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @imported) value: (_) @value)
(variable_declarator name: (object_pattern (pair_pattern value: (identifier) @imported)) value: (_) @value)
(function_declaration name: (_) @definition)
(class_declaration name: (_) @definition)
(arrow_function parameter: (_) @parameter)
(for_in_statement left: (identifier) @item right: (_) @value)
(for_in_statement left: (array_pattern (identifier) @item) right: (_) @value)
(for_in_statement left: (object_pattern (shorthand_property_identifier_pattern) @imported) right: (_) @value)
(import_clause (identifier) @imported)
(namespace_import (identifier) @imported)
(import_specifier (identifier) @imported .)
"""
_JAVASCRIPT_DECLARATIONS = """
(formal_parameters (identifier) @parameter)
(formal_parameters (object_pattern (shorthand_property_identifier_pattern) @imported))
(formal_parameters (assignment_pattern left: (identifier) @parameter right: (_) @value))
"""
_TYPESCRIPT_DECLARATIONS = """
(required_parameter pattern: (identifier) @parameter value: (_)? @value)
(required_parameter pattern: (object_pattern (shorthand_property_identifier_pattern) @imported))
(optional_parameter pattern: (identifier) @parameter)
(enum_declaration name: (_) @definition)
"""


class JavaScriptEvaluator(Evaluator):
    DECLARATIONS = _DECLARATIONS + _JAVASCRIPT_DECLARATIONS
    MEMBERS = _MEMBERS + _JAVASCRIPT_MEMBERS
    CALLS = "[(call_expression) (new_expression)] @call"
    RETURNS = "(return_statement (_) @value) (arrow_function body: (expression) @value)"
    FUNCTIONS = frozenset({"function_declaration", "function_expression", "arrow_function", "method_definition"})
    CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "class"})
    BLOCKS = frozenset({"statement_block", "for_in_statement"})
    LISTS = frozenset({"array"})
    ROW_PATTERN = "array_pattern"
    WRAPPERS = frozenset(
        {
            *("parenthesized_expression", "await_expression", "template_substitution"),
            *("as_expression", "satisfies_expression", "non_null_expression"),
        }
    )

    def properties(self, node: Node | None) -> Mapping[str, Node]:
        """Returns the properties of an object literal, or of the one that a variable holds."""
        literal = self.assigned(node)
        found = {}
        for entry in child_nodes(literal) if literal and literal.type == "object" else ():
            value = entry.child_by_field_name("value") or entry
            found[_key(entry.child_by_field_name("key") or entry)] = value
        return found

    def elements(self, node: Node | None) -> list[Node]:
        literal = self.assigned(node)
        if literal and field_text(literal, "constructor") in ("Map", "Set"):
            return super().elements(self.arguments(literal).get(0))
        return super().elements(node)

    def bindings(self) -> Iterator[Binding]:
        members = [binding for match in self.source.matches(self.MEMBERS) for binding in self._members(match)]
        yield from members
        yield from super().bindings()
        # `require` is read as the default export. For a file that has none, that is the file itself.
        if not any((binding.owner, binding.name) == ("", "default") for binding in members):
            yield Binding("", "default", THIS_FILE)

    def imported(self, name: Node, source: Node | None) -> Value:
        clause = name.parent or name
        if clause.parent and clause.parent.type == "for_in_statement":  # `for (const { name } of source)`
            return Member(self.item(clause, source), text_of(name))
        if clause.type == "object_pattern" and not source and (function := self.enclosing(name, self.FUNCTIONS)):
            return Member(self.parameter(name, function, None), text_of(name))
        if source:  # A name that is taken out of an object: `const { name } = source`.
            return Member(self.value(source), field_text(clause, "key") or text_of(name))
        statement = self.enclosing(name, frozenset({"import_statement"})) or name
        module = ImportedModule(_key(statement.child_by_field_name("source")))
        return module if clause.type == "namespace_import" else Member(module, field_text(clause, "name") or "default")

    def parameter(self, name: Node, function: Node, fallback: Value) -> Value:
        parameter = super().parameter(name, function, fallback)
        call = function.parent.parent if function.parent else None
        callee = call.child_by_field_name("function") if call else None
        is_first = isinstance(parameter, Parameter) and parameter.position == 0
        # The function is the body of a loop: `table.forEach((entry) => ...)`.
        if callee and is_first and field_text(callee, "property") in ("forEach", "map"):
            return self.item(function, callee.child_by_field_name("object"))
        return parameter

    def on_string(self, node: Node) -> Value:
        return _key(node)

    def on_string_fragment(self, node: Node) -> Value:
        return text_of(node)

    def on_template_string(self, node: Node) -> Value:
        pieces = tuple(map(self.value, child_nodes(node)))
        return pieces[0] if len(pieces) == 1 else Concat(("", *pieces))

    def on_shorthand_property_identifier(self, node: Node) -> Value:
        return self.on_identifier(node)

    def on_binary_expression(self, node: Node) -> Value:
        if field_text(node, "operator") in ("||", "??"):
            return FirstOf((self.field(node, "left"), self.field(node, "right")))
        return super().on_binary_expression(node)

    def on_augmented_assignment_expression(self, node: Node) -> Value:
        return Concat((self.field(node, "left"), self.field(node, "right")))

    def on_assignment_expression(self, node: Node) -> Value:
        return self.field(node, "right")

    def on_ternary_expression(self, node: Node) -> Value:
        return self.choice(node, child_nodes(node)[1:])

    def on_object(self, node: Node) -> Value:
        return self.site(node)

    def on_this(self, node: Node) -> Value:
        return self.value(self.enclosing(node, self.CLASSES | {"object"}))

    def on_member_expression(self, node: Node) -> Value:
        return Member(self.field(node, "object"), field_text(node, "property"))

    def on_subscript_expression(self, node: Node) -> Value:
        key = self.field(node, "index")
        return Member(self.field(node, "object"), key) if isinstance(key, str) else None

    def on_new_expression(self, node: Node) -> Value:
        if field_text(node, "constructor") == "URL":
            return self.value(self.arguments(node).get(0))
        return self.call(node, self.field(node, "constructor"))

    def on_call_expression(self, node: Node) -> Value:
        # A chain of routes may be too long for recursion.
        start = node
        while (receiver := self._returned_receiver(start)) is not None:
            start = receiver
        if start != node:
            return self.value(start)
        function = field_text(node, "function")
        first = self.arguments(node).get(0)
        if function in ("require", "import") and first and first.type == "string":
            module = ImportedModule(_key(first))
            return Member(module, "default") if function == "require" else module
        return self.value(first) if function in _RETURNS_ARGUMENT else self.call(node, self.field(node, "function"))

    def _returned_receiver(self, call: Node) -> Node | None:
        """Returns the receiver of a method that returns it. Hono's `route` has two arguments, and Express's one."""
        function = call.child_by_field_name("function") if call.type == "call_expression" else None
        if function is None or function.type != "member_expression":
            return None
        method = field_text(function, "property")
        receiver = function.children[0]
        is_mount = method == "route" and len(self.arguments(call)) == 2
        is_own_prefix = method == "basePath" and receiver.type == "new_expression"
        return receiver if method in _RETURNS_RECEIVER or is_mount or is_own_prefix else None

    def _members(self, match: Mapping[str, Node]) -> Iterator[Binding]:
        value = self.value(match.get("value"))
        if "object" in match:
            name = INHERITED if "base" in match else _key(match["key"])
            yield Binding(self.site(match["object"]).key, name, self.value(match.get("base")) or value)
        elif "export" in match:
            yield from self._exports(match["export"])
        elif "target" in match:
            yield from self._assigned_member(match["target"], value)
        elif owner := self.enclosing(match.get("member") or match["heritage"], self.CLASSES):
            key = self.site(owner).key
            if "member" in match:
                yield Binding(key, text_of(match["member"]), value)
            else:
                clause = child_nodes(match["heritage"])[0]
                yield Binding(key, INHERITED, self.value(clause.child_by_field_name("value") or clause))
            yield Binding(key, RETURNED, self.site(owner))

    def _assigned_member(self, target: Node, value: Value) -> Iterator[Binding]:
        owner, name = field_text(target, "object"), field_text(target, "property")
        if text_of(target) == "module.exports":
            yield from (Binding("", "default", value), Binding("", INHERITED, value))
        elif owner in ("exports", "module.exports"):
            yield Binding("", name, value)
        elif owner == "this" and (around := self.enclosing(target, self.CLASSES)):
            yield Binding(self.site(around).key, name, value)

    def _exports(self, statement: Node) -> Iterator[Binding]:
        source = statement.child_by_field_name("source")
        module = ImportedModule(_key(source)) if source else None
        tokens = {child.type: child for child in statement.children}
        if "default" in tokens or "=" in tokens:
            yield Binding("", "default", self.value(child_nodes(statement)[-1]))
        elif "*" in tokens:
            yield Binding("", INHERITED, module)
        elif "namespace_export" in tokens:
            yield Binding("", text_of(child_nodes(tokens["namespace_export"])[0]), module)
        for specifier in child_nodes(tokens.get("export_clause")):
            name = field_text(specifier, "name")
            value = Member(module, name) if module else self.field(specifier, "name")
            yield Binding("", field_text(specifier, "alias") or name, value)


class TypeScriptEvaluator(JavaScriptEvaluator):
    """The same, for a grammar that has other nodes for parameters and fields."""

    DECLARATIONS = _DECLARATIONS + _TYPESCRIPT_DECLARATIONS
    MEMBERS = _MEMBERS + _TYPESCRIPT_MEMBERS


def evaluator_for(source: SourceText) -> JavaScriptEvaluator:
    is_javascript = source.path.removesuffix("x").endswith("js")
    return JavaScriptEvaluator(source) if is_javascript else TypeScriptEvaluator(source)


def _key(node: Node | None) -> str:
    """Returns a property's name, or a string's content."""
    return text_of(node)[1:-1] if node and node.type == "string" else text_of(node)


BINDINGS = FileReader("javascript bindings", PATHS, lambda source: evaluator_for(source).bindings())
