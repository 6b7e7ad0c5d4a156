"""What TypeScript's types stand for. Each is read as a value of that type.

A function's type is a shape, with a member for each parameter. That is how a callback learns what it is given.
"""

from collections.abc import Iterable

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, ITEM, MANY, SHAPE, SYMBOL, UNKNOWN, Expr, then
from reviewd.changemap.reader import SyntaxReader, child_nodes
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
    return f"#{position}"


class TypeScriptTypeReader(SyntaxReader):
    def key(self, node: Node | None) -> str:
        """A name or a string, as the name of a member."""
        return self.text(node).strip("\"'`")

    def is_nothing(self, node: Node) -> bool:
        return node.end_byte - node.start_byte < 10 and self.text(node) in _NOTHING

    def either(self, options: Iterable[Expr]) -> Expr:
        distinct = list(dict.fromkeys(options))
        if len(distinct) == 1:
            return distinct[0]
        return self.new_shape(*distinct) if any(distinct) else UNKNOWN

    def sequence(self, items: list[Expr]) -> Expr:
        """A list if its items are alike, and otherwise a tuple."""
        return then(items[0], MANY) if len(set(items)) == 1 else self.tuple_of(items[:_LONGEST_TUPLE])

    def symbol(self, name: str, kind: NodeKind, node: Node, **details: object) -> int:
        """Add a symbol, and leave it to the caller to say what stands for it."""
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
        name, arguments = self.text(node.child(0)), self.type_arguments(node)
        if name in TRANSPARENT or name == "InstanceType":
            return then(arguments[0], INSTANCE)
        if name == "ReturnType":
            return then(arguments[0], CALLED)
        if name.rpartition(".")[2] in ("FC", "FunctionComponent"):
            return self.taking(arguments[0])
        return self.wrapped(name, arguments) if name in WRAPPERS else self.value(node.child(0))

    def type_arguments(self, node: Node) -> list[Expr]:
        """Never empty."""
        return [self.use(each) for each in child_nodes(node.child_by_field_name("type_arguments"))] or [UNKNOWN]

    def wrapped(self, name: str, arguments: list[Expr]) -> Expr:
        return then(arguments[-1 if name in _KEYED else 0], MANY)

    def on_type_parameter(self, node: Node) -> None:
        name = self.text(node.child(0))
        self.scope.locals[name] = UNKNOWN
        self.scope.locals[name] = self.value(node.child_by_field_name("constraint"))

    # Combinations

    def on_type_annotation(self, node: Node) -> Expr:
        return self.use(next(iter(child_nodes(node)), None))

    on_parenthesized_type = on_readonly_type = on_constraint = on_type_query = on_type_annotation

    def on_array_type(self, node: Node) -> Expr:
        return then(self.on_type_annotation(node), MANY)

    def on_tuple_type(self, node: Node) -> Expr:
        return self.sequence([self.value(each.child_by_field_name("type") or each) for each in child_nodes(node)])

    def on_union_type(self, node: Node) -> Expr:
        return self.either(self.value(each) for each in child_nodes(node) if not self.is_nothing(each))

    on_intersection_type = on_union_type

    def on_lookup_type(self, node: Node) -> Expr:
        owner, index = self.value(node.child(0)), self.text(child_nodes(node)[-1])
        if index == "number":
            return then(owner, ITEM)
        return then(owner, index[1:-1], INSTANCE) if index[1:-1].isidentifier() and index[0] in "\"'" else UNKNOWN

    # Signatures

    def on_function_type(self, node: Node) -> Expr:
        return self.signature(node, self.new_shape())

    def signature(self, node: Node, shape: Expr) -> Expr:
        """Give a shape the parameters and the result of a function that has no body."""
        with self.block():
            self.visit(node.child_by_field_name("type_parameters"))
            for position, each in enumerate(self.parameters(node)):
                self.takes(shape, position, each, self.value(each.child_by_field_name("type")))
            if result := self.value(node.child_by_field_name("return_type")):
                self.add_member(shape, CALLED, result)
        return shape

    def parameters(self, function: Node) -> list[Node]:
        listed = child_nodes(function.child_by_field_name("parameters")) or function.children_by_field_name("parameter")
        return [each for each in listed if self.text(each.child_by_field_name("pattern")) != "this"]

    def takes(self, shape: Expr, position: int, node: Node, type_: Expr) -> None:
        if type_ and self.source.startswith(b"...", node.start_byte):
            for later in range(position, position + _REST_POSITIONS):
                self.add_member(shape, parameter(later), then(type_, ITEM))
        elif type_:
            self.add_member(shape, parameter(position), type_)

    def taking(self, *values: Expr) -> Expr:
        """The type of a callback that is given these."""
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
                function, type_ = self._function_in(member), member.child_by_field_name("type")
                self.add_member(
                    shape, name, self.signature(function, self.new_shape()) if function else self.value(type_)
                )
        return shape

    def interface_body(self, body: Node | None) -> None:
        """Read the members of the nearest type. Its methods are symbols, so that calls and overrides can meet there."""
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
            (each for each in child_nodes(member.child_by_field_name("type")) if each.type == "function_type"), None
        )


def named(index: int) -> Expr:
    return (f"{SYMBOL}{index}",)
