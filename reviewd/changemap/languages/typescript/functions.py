"""Functions, their parameters, and the patterns that bind names."""

from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, RECEIVER, UNKNOWN, Expr, is_name, then
from reviewd.changemap.languages.typescript.annotations import TypeScriptTypeReader, named, parameter
from reviewd.changemap.reader import child_nodes
from reviewd.records.changemap import NodeKind

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
THIS = "this"

_PROPERTY_MARKS = {"accessibility_modifier", "readonly", "override_modifier"}


@dataclass
class FunctionBody:
    """The function whose statements are being read."""

    promised: Expr = UNKNOWN
    """The type that it has to return."""
    named: bool = False
    hoisted: MutableMapping[str, Expr] = field(default_factory=dict)
    """Its outermost locals, which is where `var` puts a name."""
    returned: list[Expr] = field(default_factory=list)


class FunctionReader(TypeScriptTypeReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.body = FunctionBody()

    def given(self, node: Node | None, name: str | None = None, expected: Expr = UNKNOWN) -> Expr:
        """Read a value that is put where a type is `expected`. If it goes by a name, its functions are symbols."""
        raise NotImplementedError

    def function(self, node: Node, name: str | None, expected: Expr = UNKNOWN, this: Expr = UNKNOWN) -> Expr:
        """A function without a name is no symbol: what it does counts as done by the code around it."""
        if not name:
            shape = self.new_shape()
            with self.block():
                self._enter(node, shape, expected, this)
                self.defer(lambda: self.add_member(shape, CALLED, self._result(node, expected, named=False)))
            return shape
        whole = node.parent if node.type in FUNCTIONS and node.parent and _names_its_value(node.parent) else node
        signature = self.header(whole, node.child_by_field_name("body")).removesuffix(" =>")
        getter = node.type not in FUNCTIONS and any(child.type in ("get", "set") for child in node.children)
        index = self.symbol(name, NodeKind.FUNCTION, whole, signature=signature, getter=getter)
        with self.inside(index):
            self._enter(node, self.members_of(index), expected, this)
            self.defer(lambda: self._read_named(node, index, expected))
        return named(index)

    def _enter(self, node: Node, shape: Expr, expected: Expr, this: Expr) -> None:
        if node.type != "arrow_function":
            self.bind(THIS, this)
        if node.type in FUNCTIONS and (own := node.child_by_field_name("name")):
            self.bind(self.text(own), shape)
        self.visit(node.child_by_field_name("type_parameters"))
        for each in child_nodes(node.child_by_field_name("parameters"))[:1]:
            if self.text(each.child_by_field_name("pattern")) == THIS:
                self.bind(THIS, self.value(each.child_by_field_name("type")))
        for position, each in enumerate(self.parameters(node)):
            self.takes(shape, position, each, self._parameter(each, then(expected, parameter(position))))

    def _parameter(self, node: Node, expected: Expr) -> Expr:
        """Bind it, and return its declared type."""
        pattern, annotation = node.child_by_field_name("pattern") or node, node.child_by_field_name("type")
        self.visit(*node.children_by_field_name("decorator"))
        declared, default = self.value(annotation), self.use(node.child_by_field_name("value"))
        value = declared if annotation else _made(default) or expected
        self.destructure(pattern, value)
        if any(child.type in _PROPERTY_MARKS for child in node.children):
            self.add_field(self.text(pattern), value)
        return declared

    def _read_named(self, node: Node, index: int, expected: Expr) -> None:
        if self.facts.symbols[index].kind is NodeKind.TYPE:
            # An assignment to its prototype has since shown it to be a class.
            self.bind(THIS, then(named(index), INSTANCE))
            self._result(node, UNKNOWN, named=True)
            return
        result, annotation = self._result(node, expected, named=True), node.child_by_field_name("return_type")
        fluent = self.text(annotation).endswith(THIS) if annotation else result == then(self.scope.type, INSTANCE)
        self.update_symbol(index, type=(RECEIVER,) if result and fluent else result)

    def _result(self, node: Node, expected: Expr, *, named: bool) -> Expr:
        annotation, body = node.child_by_field_name("return_type"), node.child_by_field_name("body")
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
            body.returned.append(self.given(node, "" if body.named else None, body.promised))

    # Patterns

    def destructure(self, pattern: Node | None, value: Expr) -> None:
        for name, part in self.unpacked(pattern, value):
            self.bind(name, part)

    def unpacked(self, pattern: Node | None, value: Expr) -> Iterator[tuple[str, Expr]]:
        """Each name in a pattern, with its part of the value."""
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
                default = _made(self.use(pattern.child_by_field_name("right")))
                yield from ((name, part or default) for name, part in self.unpacked(pattern.child(0), value))
            case "object_pattern" | "rest_pattern":
                for each in child_nodes(pattern):
                    yield from self.unpacked(each, value)
            case "array_pattern":
                position = 0
                for each in pattern.children:
                    position += each.type == ","
                    yield from self.unpacked(each, value if each.type == "rest_pattern" else then(value, str(position)))


def _names_its_value(node: Node) -> bool:
    return node.type in ("variable_declarator", "pair", "assignment_expression") or node.type.endswith(
        "field_definition"
    )


def _made(default: Expr) -> Expr:
    """A default says what type a parameter has, but not which function it is."""
    return default if default[-1:] == (CALLED,) else UNKNOWN
