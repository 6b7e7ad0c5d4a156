"""Reads Java's declarations."""

import sys
from typing import Any

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, MODULE, SYMBOL, UNKNOWN, Expr, then
from reviewd.changemap.languages.java.annotations import CONSTRUCTOR, QUALIFIED, variable
from reviewd.changemap.languages.java.entries import Annotations, entry_of
from reviewd.changemap.languages.java.expressions import JavaExpressionReader
from reviewd.changemap.languages.java.layout import OWN_PACKAGE
from reviewd.changemap.reader import child_nodes, line_of
from reviewd.records.changemap import NodeKind

_BASES = {"superclass", "super_interfaces", "extends_interfaces"}
_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"}
_LOMBOK = {"Getter": "get is", "Setter": "set", "Data": "get is set", "Value": "get is"}
"""The prefixes of the methods that each annotation writes for a field."""


class JavaReader(JavaExpressionReader):
    """Reads a Java file."""

    def on_program(self, node: Node) -> None:
        self.add_wildcard((MODULE + OWN_PACKAGE,))
        self.visit(*node.named_children)

    def on_package_declaration(self, node: Node) -> None:
        """Skips the node: the layout works out packages from paths."""

    on_module_declaration = on_package_declaration

    def on_import_declaration(self, node: Node) -> None:
        path = next((self.text(part) for part in child_nodes(node)), "")
        qualified = QUALIFIED.match(path)
        name = path.rpartition(".")[2]
        module = self.add_import(qualified[0] if qualified else path, node)
        source = self.dotted(path) if qualified else (module,)
        if any(child.type == "asterisk" for child in node.children):
            self.add_wildcard(source)
        elif qualified:
            self.bind(name, source)
            self.bind(variable(name), (*source[:-1], variable(name)))

    # Types

    def on_class_declaration(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        body = node.child_by_field_name("body")
        listed = (child for clause in child_nodes(node) if clause.type in _BASES for child in child_nodes(clause))
        bases = [base for child in listed for base in (child_nodes(child) if child.type == "type_list" else [child])]
        types = [self.type_named(base) for base in bases]
        with self.inside(self._define(name, NodeKind.TYPE, node, signature=self._signature(node))):
            self.visit(_modifiers(node), node.child_by_field_name("type_parameters"))
            for type_, base in zip(types, bases, strict=True):
                self.add_supertype(type_, base)
                self.visit(*child_nodes(base)[1:] if base.type == "generic_type" else ())
            for component in child_nodes(node.child_by_field_name("parameters")):
                name = self.text(component.child_by_field_name("name"))
                value = self.held(component, component)
                self.add_field(variable(name), value)
                self._implied(name, value)
            self.visit(body)
            self._forget_ambiguous_results(self.scope.type_name)

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def on_enum_constant(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        self.add_field(variable(name), then(self.scope.type, INSTANCE))
        self.visit(node.child_by_field_name("arguments"))
        if body := node.child_by_field_name("body"):
            self.anonymous(body, self.scope.type, name)

    # Members

    def on_field_declaration(self, node: Node) -> None:
        if self.scope.local:
            return self.on_local_variable_declaration(node)
        for declarator in node.children_by_field_name("declarator"):
            name = self.text(declarator.child_by_field_name("name"))
            if name == variable(name):
                index = self._define(name, NodeKind.VALUE, node)
                with self.inside(index):
                    self.update_symbol(index, type=self.held(node, declarator))
                continue
            self.add_field(variable(name), value := self.held(node, declarator))
            for annotation in (*self._annotations(node), *self._annotations(_owner(node))):
                for prefix in _LOMBOK.get(annotation, "").split():
                    self._implied(prefix + name[:1].upper() + name[1:], value if prefix == "get" else UNKNOWN)
        return self.visit(_modifiers(node))

    on_constant_declaration = on_field_declaration

    def _implied(self, name: str, result: Expr) -> None:
        """Adds a method that the compiler or Lombok generates."""
        shape = self.new_shape()
        self.add_member(shape, CALLED, result)
        self.add_field(name, shape)

    def on_method_declaration(self, node: Node) -> None:
        if self.scope.local:
            with self.block():
                self._header(node)
                return self.visit(node.child_by_field_name("body"))
        name = CONSTRUCTOR if "constructor" in node.type else self.text(node.child_by_field_name("name"))
        annotations = self._annotations(node)
        signature = self._signature(node)
        entry = "main" if "void main(" in signature else entry_of(annotations, self._annotations(_owner(node)))
        index = self._define(name, NodeKind.FUNCTION, node, signature=signature, entry=entry, arity=_arity(node))
        with self.inside(index):
            self.update_symbol(index, type=self._header(node), parameter_types=self._parameter_types(node))
            return self.defer(lambda: self.visit(node.child_by_field_name("body")))

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def _header(self, method: Node) -> Expr:
        """Binds the parameters, and returns the result."""
        self.visit(_modifiers(method), *map(method.child_by_field_name, ("type_parameters", "parameters")))
        self.visit(*(child for child in child_nodes(method) if child.type == "throws"))
        return self.value(method.child_by_field_name("type"))

    def _parameter_types(self, method: Node) -> tuple[str, ...]:
        types = (
            self.text(parameter.child_by_field_name("type"))
            for parameter in child_nodes(method.child_by_field_name("parameters"))
        )
        names = (type_.partition("<")[0].rstrip("[]").rpartition(".")[2] for type_ in types)
        return tuple("" if name in self.scope.locals else name for name in names)

    def _forget_ambiguous_results(self, owner: str) -> None:
        """Only the number of arguments chooses an overload, so those which share one must agree on what they return."""
        for meanings in self.facts.members.get(owner, {}).values():
            numbers = [int(root[1:]) for root, *rest in meanings if root.startswith(SYMBOL) and not rest]
            overloads = {number: self.facts.symbols[number] for number in numbers}
            for number, own in overloads.items():
                if any(other.arity == own.arity and other.type != own.type for other in overloads.values()):
                    self.update_symbol(number, type=UNKNOWN)

    def _define(self, name: str, kind: NodeKind, node: Node, **details: Any) -> int:
        """A symbol starts at its Javadoc, so that an edit there is not taken for one of the class around it."""
        keywords = self._keywords(node)
        comment = node.prev_sibling
        in_interface = node.parent is not None and node.parent.type == "interface_body"
        private = "private" in keywords or not (in_interface or {"public", "protected"}.intersection(keywords))
        index = self.define(
            name, kind, node, private=private, test=bool(_TESTS & {*self._annotations(node)}), **details
        )
        if comment and comment.type == "block_comment" and self.text(comment).startswith("/**"):
            self.update_symbol(index, line=line_of(comment))
        return index

    def _signature(self, node: Node) -> str:
        header = self.header(node, node.child_by_field_name("body"))
        if modifiers := _modifiers(node):
            return " ".join([*self._keywords(node), header.removeprefix(self.header(modifiers, None)).lstrip()])
        return header

    def _keywords(self, node: Node) -> list[str]:
        modifiers = _modifiers(node)
        return [child.type for child in modifiers.children if not child.is_named] if modifiers else []

    def _annotations(self, node: Node) -> Annotations:
        pairs = (map(child.child_by_field_name, ("name", "arguments")) for child in child_nodes(_modifiers(node)))
        return {self.text(name).rpartition(".")[2]: self.text(arguments) for name, arguments in pairs}


def _modifiers(node: Node) -> Node | None:
    first = node.child(0) if node.child_count else None
    return first if first and first.type == "modifiers" else None


def _owner(member: Node) -> Node:
    return (member.parent and member.parent.parent) or member


def _arity(method: Node) -> tuple[int, int] | None:
    if (listed := method.child_by_field_name("parameters")) is None:
        return None
    kinds = [parameter.type for parameter in child_nodes(listed)]
    fewest = kinds.count("formal_parameter")
    return fewest, sys.maxsize if "spread_parameter" in kinds else fewest
