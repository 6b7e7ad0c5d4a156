"""Reads functions, their parameters, and the patterns that bind names."""

from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, RECEIVER, UNKNOWN, Expr, is_name, symbol_expr, then
from reviewd.changemap.languages.typescript.annotations import TypeScriptTypeReader, parameter
from reviewd.changemap.reader import child_nodes
from reviewd.records.changemap import NodeKind

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
THIS = "this"

_PROPERTY_MARKS = {"accessibility_modifier", "readonly", "override_modifier"}


@dataclass
class FunctionBody:
    """The function whose statements are being read."""

    return_type: Expr = UNKNOWN
    """The type that it has to return."""
    named: bool = False
    hoisted: MutableMapping[str, Expr] = field(default_factory=dict)
    """Its outermost locals, which is where `var` puts a name."""
    returned: list[Expr] = field(default_factory=list)


class FunctionReader(TypeScriptTypeReader):
    """The part of the reader that handles functions."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.body = FunctionBody()

    def read_value(self, node: Node | None, name: str | None = None, expected: Expr = UNKNOWN) -> Expr:
        """Reads a value that is put where a type is `expected`. If it has a name, its functions become symbols."""
        raise NotImplementedError

    def function(self, node: Node, name: str | None, expected: Expr = UNKNOWN, this: Expr = UNKNOWN) -> Expr:
        """Reads a function. One without a name is no symbol: its calls belong to the code around it."""
        if not name:
            shape = self.new_shape()
            with self.block():
                self._enter(node, shape, expected, this)
                self.defer(lambda: self.add_member(shape, CALLED, self._result(node, expected, named=False)))
            return shape
        whole = node.parent if node.type in FUNCTIONS and node.parent and _names_its_value(node.parent) else node
        signature = self.header(whole, node.child_by_field_name("body")).removesuffix(" =>")
        getter = node.type not in FUNCTIONS and any(child.type in ("get", "set") for child in node.children)
        index = self.add_symbol(name, NodeKind.FUNCTION, whole, signature=signature, getter=getter)
        with self.inside(index):
            self._enter(node, self.members_of(index), expected, this)
            self.defer(lambda: self._read_named(node, index, expected))
        return symbol_expr(index)

    def _enter(self, node: Node, shape: Expr, expected: Expr, this: Expr) -> None:
        if node.type != "arrow_function":
            self.bind(THIS, this)
        if node.type in FUNCTIONS and (own := node.child_by_field_name("name")):
            self.bind(self.text(own), shape)
        self.visit(node.child_by_field_name("type_parameters"))
        for declared_parameter in child_nodes(node.child_by_field_name("parameters"))[:1]:
            if self.text(declared_parameter.child_by_field_name("pattern")) == THIS:
                self.bind(THIS, self.value(declared_parameter.child_by_field_name("type")))
        for position, declared_parameter in enumerate(self.parameters(node)):
            self.add_parameter(
                shape,
                position,
                declared_parameter,
                self._parameter(declared_parameter, then(expected, parameter(position))),
            )

    def _parameter(self, node: Node, expected: Expr) -> Expr:
        """Binds a parameter, and returns its declared type."""
        pattern = node.child_by_field_name("pattern") or node
        annotation = node.child_by_field_name("type")
        self.visit(*node.children_by_field_name("decorator"))
        declared = self.value(annotation)
        default = self.use(node.child_by_field_name("value"))
        value = declared if annotation else _call_result(default) or expected
        self.destructure(pattern, value)
        if any(child.type in _PROPERTY_MARKS for child in node.children):
            self.add_field(self.text(pattern), value)
        return declared

    def _read_named(self, node: Node, index: int, expected: Expr) -> None:
        if self.facts.symbols[index].kind is NodeKind.TYPE:
            # An assignment to its prototype has since shown it to be a class.
            self.bind(THIS, then(symbol_expr(index), INSTANCE))
            self._result(node, UNKNOWN, named=True)
            return
        result = self._result(node, expected, named=True)
        annotation = node.child_by_field_name("return_type")
        fluent = self.text(annotation).endswith(THIS) if annotation else result == then(self.scope.type, INSTANCE)
        self.update_symbol(index, type=(RECEIVER,) if result and fluent else result)

    def _result(self, node: Node, expected: Expr, *, named: bool) -> Expr:
        annotation = node.child_by_field_name("return_type")
        body = node.child_by_field_name("body")
        declared = self.value(annotation)
        self.body = FunctionBody(declared if annotation else then(expected, CALLED), named, self.scope.locals.maps[0])
        if body and body.type != "statement_block":
            self._returns(body)
        else:
            self.visit(body)
        return declared if annotation else self.either(self.body.returned)

    def on_return_statement(self, node: Node) -> None:
        for value in child_nodes(node):
            self._returns(value)

    def _returns(self, node: Node) -> None:
        body = self.body
        if not self.is_nothing(node):
            body.returned.append(self.read_value(node, "" if body.named else None, body.return_type))

    # Patterns

    def destructure(self, pattern: Node | None, value: Expr) -> None:
        for name, part in self.unpacked(pattern, value):
            self.bind(name, part)

    def unpacked(self, pattern: Node | None, value: Expr) -> Iterator[tuple[str, Expr]]:
        """Yields each name in a pattern, with its part of the value."""
        if pattern is None:
            return
        match pattern.type:
            case "identifier":
                yield self.text(pattern), value
            case "shorthand_property_identifier_pattern":
                yield self.text(pattern), then(value, self.text(pattern))
            case "pair_pattern":
                key = self.key(pattern.child(0))
                part = then(value, key) if is_name(key) else UNKNOWN
                yield from self.unpacked(pattern.child_by_field_name("value"), part)
            case "assignment_pattern" | "object_assignment_pattern":
                default = _call_result(self.use(pattern.child_by_field_name("right")))
                yield from ((name, part or default) for name, part in self.unpacked(pattern.child(0), value))
            case "object_pattern" | "rest_pattern":
                for child in child_nodes(pattern):
                    yield from self.unpacked(child, value)
            case "array_pattern":
                position = 0
                for child in pattern.children:
                    position += child.type == ","
                    yield from self.unpacked(
                        child, value if child.type == "rest_pattern" else then(value, str(position))
                    )


def _names_its_value(node: Node) -> bool:
    return node.type in ("variable_declarator", "pair", "assignment_expression") or node.type.endswith(
        "field_definition"
    )


def _call_result(default: Expr) -> Expr:
    """Returns a parameter's default if it is a call's result. A default that names a function says nothing certain."""
    return default if default[-1:] == (CALLED,) else UNKNOWN
