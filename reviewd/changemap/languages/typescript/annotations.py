"""Reads TypeScript's types. Each is read as a value of that type.

A function's type is a shape, with a member for each parameter. That gives a callback's parameters their types.
"""

from collections.abc import Iterable

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, ITEM, MANY, SHAPE, UNKNOWN, Expr, then
from reviewd.changemap.reader import SyntaxReader, child_nodes, first_child
from reviewd.records.changemap import NodeKind

SIGNATURE = "call signature"
"""The member that makes an interface callable."""

WRAPPERS = frozenset(
    {"Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "AsyncIterable", "IterableIterator", "WeakRef"}
    | {"Generator", "AsyncGenerator", "Map", "ReadonlyMap", "WeakMap", "Record"}
)
_KEYED = {"Map", "ReadonlyMap", "WeakMap", "Record"}
TRANSPARENT = {"Promise", "PromiseLike", "Awaited", "Readonly", "Partial", "Required", "NonNullable", "Pick", "Omit"}
_NOTHING = {"null", "undefined", "void", "never", "false", "[]", "{}"}
_REST_POSITIONS = 4
_LONGEST_TUPLE = 8


def parameter(position: int) -> str:
    """Returns the name of the member of a function's shape that holds a parameter's type."""
    return f"#{position}"


class TypeScriptTypeReader(SyntaxReader):
    """The part of the reader that evaluates types."""

    def key(self, node: Node | None) -> str:
        """Returns a name or a string as the name of a member."""
        return self.text(node).strip("\"'`")

    def is_nothing(self, node: Node) -> bool:
        """Whether a type or a value is an empty one, such as `null`, which a union can ignore."""
        return node.end_byte - node.start_byte < 10 and self.text(node) in _NOTHING

    def either(self, options: Iterable[Expr]) -> Expr:
        """Returns a value that may be any of the options."""
        distinct = list(dict.fromkeys(options))
        if len(distinct) == 1:
            return distinct[0]
        return self.new_shape(*distinct) if any(distinct) else UNKNOWN

    def sequence(self, items: list[Expr]) -> Expr:
        """Returns a list if the items are alike, and otherwise a tuple."""
        return then(items[0], MANY) if len(set(items)) == 1 else self.tuple_of(items[:_LONGEST_TUPLE])

    def add_symbol(self, name: str, kind: NodeKind, node: Node, **details: object) -> int:
        """Adds a symbol without binding its name, and returns its index."""
        details.setdefault("private", self.scope.local)
        with self.block():
            return self.define(name, kind, node, **details)

    def members_of(self, index: int) -> Expr:
        return (SHAPE + self.facts.symbols[index].name,)

    # Names

    def on_type_identifier(self, node: Node) -> Expr:
        named = self.type_named(node)
        self.add_reference(named, node)
        return named if self.text(node) in self.scope.locals and named[-1:] == (INSTANCE,) else then(named, INSTANCE)

    on_nested_type_identifier = on_type_identifier

    def type_named(self, node: Node) -> Expr:
        first, *rest = self.text(node.child(0) if node.type == "generic_type" else node).split(".")
        return then(self.lookup(first), *rest)

    def on_this_type(self, node: Node) -> Expr:
        return then(self.scope.type, INSTANCE)

    def on_generic_type(self, node: Node) -> Expr:
        name = self.text(node.child(0))
        arguments = self.type_arguments(node)
        if name in TRANSPARENT or name == "InstanceType":
            return then(arguments[0], INSTANCE)
        if name == "ReturnType":
            return then(arguments[0], CALLED)
        if name.rpartition(".")[2] in ("FC", "FunctionComponent"):
            return self.callback_type(arguments[0])
        return self.wrapped(name, arguments) if name in WRAPPERS else self.value(node.child(0))

    def type_arguments(self, node: Node) -> list[Expr]:
        """Returns a node's type arguments, or one UNKNOWN if it has none."""
        return [self.use(argument) for argument in child_nodes(node.child_by_field_name("type_arguments"))] or [UNKNOWN]

    def wrapped(self, name: str, arguments: list[Expr]) -> Expr:
        """Returns a built-in container of the items that its type arguments name."""
        return then(arguments[-1 if name in _KEYED else 0], MANY)

    def on_type_parameter(self, node: Node) -> None:
        name = self.text(node.child(0))
        self.scope.locals[name] = UNKNOWN
        self.scope.locals[name] = self.value(node.child_by_field_name("constraint"))

    # Combinations

    def on_type_annotation(self, node: Node) -> Expr:
        return self.use(first_child(node))

    on_parenthesized_type = on_readonly_type = on_constraint = on_type_annotation

    def on_type_query(self, node: Node) -> Expr:
        named = self.value(first_child(node))
        self.add_reference(named, node)
        return named

    def add_reference(self, expr: Expr, node: Node, entry: str | None = None, *, is_inert: bool = False) -> None:
        """A type runs nothing. An assignment only repeats its right side, which has a site of its own."""
        is_inert = is_inert or "type" in node.type or node.type == "assignment_expression"
        super().add_reference(expr, node, entry, is_inert=is_inert)

    def on_array_type(self, node: Node) -> Expr:
        return then(self.on_type_annotation(node), MANY)

    def on_tuple_type(self, node: Node) -> Expr:
        return self.sequence([self.value(child.child_by_field_name("type") or child) for child in child_nodes(node)])

    def on_union_type(self, node: Node) -> Expr:
        return self.either(self.value(child) for child in child_nodes(node) if not self.is_nothing(child))

    on_intersection_type = on_union_type

    def on_lookup_type(self, node: Node) -> Expr:
        owner = self.value(node.child(0))
        index = self.text(child_nodes(node)[-1])
        if index == "number":
            return then(owner, ITEM)
        return then(owner, index[1:-1], INSTANCE) if index[1:-1].isidentifier() and index[0] in "\"'" else UNKNOWN

    # Signatures

    def on_function_type(self, node: Node) -> Expr:
        return self.signature(node, self.new_shape())

    def signature(self, node: Node, shape: Expr) -> Expr:
        """Gives a shape the parameters and the result of a function that has no body."""
        with self.block():
            self.visit(node.child_by_field_name("type_parameters"))
            for position, declared_parameter in enumerate(self.parameters(node)):
                self.add_parameter(
                    shape, position, declared_parameter, self.value(declared_parameter.child_by_field_name("type"))
                )
            if result := self.value(node.child_by_field_name("return_type")):
                self.add_member(shape, CALLED, result)
        return shape

    def parameters(self, function: Node) -> list[Node]:
        listed = child_nodes(function.child_by_field_name("parameters")) or function.children_by_field_name("parameter")
        return [
            declared_parameter
            for declared_parameter in listed
            if self.text(declared_parameter.child_by_field_name("pattern")) != "this"
        ]

    def add_parameter(self, shape: Expr, position: int, node: Node, type_: Expr) -> None:
        """Records the type of one of a function's parameters. A rest parameter fills several positions."""
        if type_ and self.source.startswith(b"...", node.start_byte):
            for later in range(position, position + _REST_POSITIONS):
                self.add_member(shape, parameter(later), then(type_, ITEM))
        elif type_:
            self.add_member(shape, parameter(position), type_)

    def callback_type(self, *values: Expr) -> Expr:
        """Returns the type of a callback whose parameters are these values."""
        shape = self.new_shape()
        for position, value in enumerate(values):
            self.add_member(shape, parameter(position), value)
        return shape

    # Members

    def on_object_type(self, node: Node) -> Expr:
        shape = self.new_shape()
        for member in child_nodes(node):
            if member.type == "index_signature":
                return then(self.value(member.child_by_field_name("type")), MANY)
            if member.type == "call_signature":
                self.signature(member, shape)
            elif name := self.key(member.child_by_field_name("name")):
                function = self._function_in(member)
                type_ = member.child_by_field_name("type")
                self.add_member(
                    shape, name, self.signature(function, self.new_shape()) if function else self.value(type_)
                )
        return shape

    def interface_body(self, body: Node | None) -> None:
        """Reads the members of the nearest type. Its methods are symbols, so that calls and overrides have a target."""
        own = self.members_of(self.scope.symbol)
        for member in child_nodes(body):
            name = self.key(member.child_by_field_name("name"))
            if member.type == "call_signature":
                self.add_member(own, SIGNATURE, self.signature(member, own))
            elif name and (function := self._function_in(member)):
                index = self.define(name, NodeKind.FUNCTION, member, signature=self.header(member, None))
                with self.inside(index):
                    self.update_symbol(index, type=then(self.signature(function, self.members_of(index)), CALLED))
            elif name and member.type == "property_signature":
                self.add_field(name, self.value(member.child_by_field_name("type")))
            else:
                self.visit(member)

    def _function_in(self, member: Node) -> Node | None:
        if member.type == "method_signature":
            return member
        return next(
            (child for child in child_nodes(member.child_by_field_name("type")) if child.type == "function_type"), None
        )
