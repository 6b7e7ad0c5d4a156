"""Reads Rust's types and patterns. Each type is read as a value of that type."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, ITEM, MANY, UNKNOWN, Expr, then
from reviewd.changemap.languages.rust.paths import PathReader
from reviewd.changemap.reader import child_nodes

POINTER = re.compile(r"Box|Rc|Arc|Cow|Pin|Ref|RefMut|\w*(Mutex|Read|Write)Guard|Lazy|LazyLock|\w*Future")
WRAPPER = re.compile(
    r"Option|\w*Result|Vec|VecDeque|\w*(Hash|BTree|Index)Set|BinaryHeap|(Into)?Iterator|Mutex|RwLock|RefCell|Weak"
    r"|Once(Cell|Lock)"
)
_MAP = re.compile(r"\w*(Hash|BTree|Index)Map")
_MARKERS = {"Send", "Sync", "Unpin", "Clone", "Copy", "Debug", "?Sized"}


def as_field(name: str | int) -> str:
    """Returns a field's key, which differs from that of a method with its name."""
    return f".{name}"


class RustTypeReader(PathReader):
    """The part of Rust's reader that evaluates types and binds patterns."""

    def on_type_identifier(self, node: Node) -> Expr:
        named = self.path(node)
        if self.text(node) != "Self":
            self.add_reference(named, node)
        return then(named, INSTANCE)

    on_scoped_type_identifier = on_type_identifier

    def on_generic_type(self, node: Node) -> Expr:
        itself = self.value(node.child(0))
        name = self.segments(node)[-1]
        arguments = [self.value(argument) for argument in child_nodes(node.children[-1]) if argument.type != "lifetime"]
        if arguments and POINTER.fullmatch(name):
            return arguments[0]
        if arguments and WRAPPER.fullmatch(name):
            return then(arguments[0], MANY)
        return self._map_of(*arguments[:2]) if arguments[1:] and _MAP.fullmatch(name) else itself

    def _map_of(self, key: Expr, value: Expr) -> Expr:
        shape = self.new_shape()
        pair = self.tuple_of([key, value])
        self.add_member(shape, ITEM, pair)
        for methods, item in (("iter iter_mut into_iter", pair), ("get get_mut remove entry values values_mut", value)):
            method = self.returning(then(item, MANY))
            for name in methods.split():
                self.add_member(shape, name, method)
        return shape

    def on_reference_type(self, node: Node) -> Expr:
        return self.value(node.children[-1])

    on_dynamic_type = on_abstract_type = on_type_binding = on_higher_ranked_trait_bound = on_reference_type

    def on_array_type(self, node: Node) -> Expr:
        self.visit(node.child_by_field_name("length"))
        return then(self.value(node.child_by_field_name("element")), MANY)

    def on_tuple_type(self, node: Node) -> Expr:
        return self.tuple_of(self.use(child) for child in child_nodes(node))

    on_tuple_expression = on_tuple_type

    def tuple_of(self, values: Iterable[Expr]) -> Expr:
        shape = self.new_shape()
        for position, value in enumerate(values):
            self.add_member(shape, as_field(position), value)
        return shape

    def on_function_type(self, node: Node) -> Expr:
        self.visit(node.child_by_field_name("parameters"))
        return self.returning(self.value(node.child_by_field_name("return_type")))

    def returning(self, result: Expr) -> Expr:
        shape = self.new_shape()
        self.add_member(shape, CALLED, result)
        return shape

    def on_bounded_type(self, node: Node) -> Expr:
        return self._all_of(child_nodes(node))

    on_trait_bounds = on_bounded_type

    def _all_of(self, bounds: list[Node]) -> Expr:
        values = [
            self.value(bound) for bound in bounds if bound.type != "lifetime" and self.text(bound) not in _MARKERS
        ]
        return self.new_shape(*values) if values[1:] else next(iter(values), UNKNOWN)

    def on_lifetime(self, node: Node) -> None:
        """Skips the node, whose name is not that of a variable."""

    on_label = on_attribute_item = on_inner_attribute_item = on_lifetime

    def generics(self, item: Node) -> None:
        """Binds each type parameter to its bounds, with those that an enclosing `impl` gives."""
        declared = child_nodes(item.child_by_field_name("type_parameters"))
        self.scope.locals.update({self.text(child.child_by_field_name("name")): UNKNOWN for child in declared})
        bounds: dict[str, list[Node]] = {}
        for child in declared + [
            child for clause in child_nodes(item) if clause.type == "where_clause" for child in child_nodes(clause)
        ]:
            bounds.setdefault(self.text(child.child(0)), []).extend(child_nodes(child.child_by_field_name("bounds")))
        for name in filter(self.scope.locals.__contains__, bounds):
            outer = self.scope.locals[name]
            own = self._all_of(bounds[name])
            self.scope.locals[name] = self.new_shape(outer, own) if outer and own else outer or own

    # Patterns

    def match(self, pattern: Node | None, value: Expr) -> None:
        """Binds the names in a pattern to the parts of a value."""
        if pattern is None:
            return
        name = self.text(pattern)
        inner = child_nodes(pattern)
        if pattern.type in ("identifier", "shorthand_field_identifier", "self") and not name[:1].isupper():
            self.scope.locals[name] = value
        elif pattern.type in ("identifier", "scoped_identifier"):
            self.use(pattern)
        elif pattern.type == "tuple_pattern":
            self._match_positions(pattern.children, value)
        elif pattern.type == "tuple_struct_pattern" and self.text(inner[0]) in ("Some", "Ok"):
            self.match(inner[-1], then(value, ITEM))
        elif pattern.type == "tuple_struct_pattern":
            self._match_positions(pattern.children[1:], self.use(inner[0]))
        elif pattern.type == "struct_pattern":
            self._match_fields(inner[1:], self.value(inner[0]))
        else:
            for child in inner:
                self.match(child, UNKNOWN if pattern.type == "slice_pattern" else value)

    def _match_positions(self, tokens: list[Node], value: Expr) -> None:
        """Commas are counted, since `_` is no named node. After `..` positions are not known."""
        position = 0
        for token in tokens:
            position += token.type == ","
            value = UNKNOWN if token.type == "remaining_field_pattern" else value
            self.match(token, then(value, as_field(position)))

    def _match_fields(self, fields: list[Node], value: Expr) -> None:
        for field in fields:
            name = field.child_by_field_name("name")
            self.match(field.child_by_field_name("pattern") or name, then(value, as_field(self.text(name))))
