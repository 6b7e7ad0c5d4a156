"""Reads Go's types. Each is read as a value of that type."""

import re

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, MANY, UNKNOWN, Expr, then
from reviewd.changemap.reader import SyntaxReader, child_nodes

UNDERLYING = "underlying type"
"""The member that makes a named function type callable."""
RECEIVED = "received value"
"""The member that a channel or an iterator gives."""

_QUALIFIER = re.compile(r"\w+\.(?=\w)|\s+")
_TYPE_NAME = re.compile(r"\w+(?:\.\w+)?")
_WRAPPING = {"pointer_type", "parenthesized_type", "generic_type", "type_elem", "type_constraint"}


class GoTypeReader(SyntaxReader):
    """The part of Go's reader that evaluates types and signatures."""

    def on_type_identifier(self, node: Node) -> Expr:
        named = self.type_named(node)
        self.add_reference(named, node)
        return then(named, INSTANCE)

    on_qualified_type = on_type_identifier

    def type_named(self, node: Node) -> Expr:
        """Returns the type itself, and not a value of it, if it has a name."""
        node = core(node)
        first, *rest = self.text(node).split(".")
        return then(self.lookup(first), *rest) if node.type in ("type_identifier", "qualified_type") else UNKNOWN

    def on_generic_type(self, node: Node) -> Expr:
        arguments = [self.value(argument) for argument in child_nodes(node.child_by_field_name("type_arguments"))]
        if self.text(node.child(0)) == "iter.Seq" and arguments:
            return self._giving(arguments[0])
        return self.value(node.child(0))

    def on_pointer_type(self, node: Node) -> Expr:
        values = [self.value(child) for child in child_nodes(node)]
        return values[0] if len(values) == 1 else UNKNOWN

    on_parenthesized_type = on_type_elem = on_pointer_type

    def on_slice_type(self, node: Node) -> Expr:
        self.visit(*child_nodes(node)[:-1])
        return then(self.value(node.children[-1]), MANY)

    on_array_type = on_implicit_length_array_type = on_map_type = on_slice_type

    def on_channel_type(self, node: Node) -> Expr:
        return self._giving(self.value(node.child_by_field_name("value")))

    def _giving(self, item: Expr) -> Expr:
        """Returns a channel or an iterator of these items."""
        shape = self.new_shape()
        self.add_member(shape, RECEIVED, item)
        return shape

    def on_struct_type(self, node: Node) -> Expr:
        shape = self.new_shape()
        for field in fields(node):
            value = self.value(field.child_by_field_name("type"))
            for name in field.children_by_field_name("name"):
                self.add_member(shape, self.text(name), value)
            if not field.child_by_field_name("name"):
                self.add_base(shape, value)
        return shape

    # Signatures

    def on_function_type(self, node: Node) -> Expr:
        with self.block():
            shape = self.new_shape()
            self.add_member(shape, CALLED, self.signature(node))
            self.visit(node.child_by_field_name("body"))
        return shape

    on_func_literal = on_function_type

    def signature(self, function: Node) -> Expr:
        """Binds the parameters, and returns the result. Several results are the members `0`, `1`, … of a shape."""
        self.visit(function.child_by_field_name("type_parameters"))
        result = function.child_by_field_name("result")
        given = self._declared(function.child_by_field_name("parameters"))
        results = self._declared(result) if result and result.type == "parameter_list" else [("", self.value(result))]
        self.scope.locals.update(given + results)
        if len(results) == 1:
            return results[0][1]
        shape = self.new_shape()
        for position, (_, value) in enumerate(results):
            self.add_member(shape, str(position), value)
        return shape

    def _declared(self, listed: Node | None) -> list[tuple[str, Expr]]:
        declared = []
        for child in child_nodes(listed):
            value = self.value(child.child_by_field_name("type"))
            value = then(value, MANY) if child.type.startswith("variadic") else value
            declared += [(name, value) for name in self._names(child)]
        return declared

    def _names(self, parameter: Node) -> list[str]:
        return [self.text(name) for name in parameter.children_by_field_name("name")] or [""]

    def on_type_parameter_declaration(self, node: Node) -> None:
        """A type parameter stands for its constraint."""
        constraint = node.child_by_field_name("type")
        self.scope.locals.update(dict.fromkeys(self._names(node), UNKNOWN))
        self.scope.locals.update(dict.fromkeys(self._names(node), self.type_named(constraint or node)))
        self.visit(constraint)

    def method_types(self, method: Node) -> str:
        """Returns the types of a method's parameters and results, spelled alike in every package."""
        return _QUALIFIER.sub("", self._spelled_types(method))

    def named_types(self, method: Node) -> tuple[Expr, ...]:
        """Returns each type in a method's signature. Call it before binding parameters, which may hide a package."""
        names = (name.split(".") for name in _TYPE_NAME.findall(self._spelled_types(method)))
        return tuple(then(self.lookup(first), *rest) for first, *rest in names)

    def _spelled_types(self, method: Node) -> str:
        lists = (self._types(method.child_by_field_name(name)) for name in ("parameters", "result"))
        return "->".join(map(",".join, lists)).replace("interface{}", "any")

    def _types(self, listed: Node | None) -> list[str]:
        if listed and listed.type != "parameter_list":
            return [self.text(listed)]
        return [
            self.text(parameter.child_by_field_name("type"))
            for parameter in child_nodes(listed)
            for _ in self._names(parameter)
        ]


def core(node: Node) -> Node:
    """Returns the `T` of `*T` or `T[U]`."""
    inner = child_nodes(node)
    return core(inner[0]) if node.type in _WRAPPING and (len(inner) == 1 or node.type == "generic_type") else node


def fields(struct: Node) -> list[Node]:
    return [field for listed in child_nodes(struct) for field in child_nodes(listed)]
