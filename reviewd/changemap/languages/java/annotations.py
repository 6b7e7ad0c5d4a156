"""Reads Java's types. Each is read as a value of that type."""

import re

from tree_sitter import Node

from reviewd.changemap.facts import INSTANCE, MANY, MODULE, UNKNOWN, Expr, then
from reviewd.changemap.reader import SyntaxReader, child_nodes

CONSTRUCTOR = "new"
QUALIFIED = re.compile(r"(?:[a-z_]\w*\.)+([A-Z]\w*)")
"""A class with its package. Only convention says where the one ends and the other begins."""

_WRAPPER = re.compile(
    r"(Array|Linked|Hash|LinkedHash|Tree|Sorted|Navigable|Enum|Concurrent|ConcurrentHash|Immutable|Blocking|Priority)?"
    r"(List|Set|Map|Queue|Deque)"
    r"|Collection|Iterable|Iterator|Stream|Stack|Optional|Supplier|Provider|ThreadLocal|(Completable)?Future"
    r"|(Atomic|Weak|Soft)Reference"
)


def variable(name: str) -> str:
    """Returns a variable's key, which differs from that of a method with its name. A constant keeps its name."""
    return name if name[:1].isupper() else f".{name}"


class JavaTypeReader(SyntaxReader):
    """The part of Java's reader that evaluates types."""

    def named(self, name: str) -> Expr:
        """Returns what a name without a qualifier stands for."""
        return self.scope.locals.get(name, self.within(name))

    def dotted(self, text: str) -> Expr:
        """Returns the type with a name that may start with its package or with enclosing types."""
        if qualified := QUALIFIED.match(text):
            return (MODULE + qualified[0], *text[qualified.start(1) :].split("."))
        first, *rest = text.split(".")
        return then(self.named(first), *rest)

    def type_named(self, node: Node | None) -> Expr:
        """Returns the type itself, and not a value of it, if it has a name."""
        if node and node.type == "generic_type":
            return self.type_named(node.child(0))
        return self.dotted(self.text(node)) if node and node.type.endswith("identifier") else UNKNOWN

    def on_type_identifier(self, node: Node) -> Expr:
        if self.text(node) == "var":
            return UNKNOWN
        named = self.type_named(node)
        self.add_reference(named, node)
        return then(named, INSTANCE)

    on_scoped_type_identifier = on_type_identifier

    def on_generic_type(self, node: Node) -> Expr:
        arguments = [self.value(argument) for argument in child_nodes(node.children[-1])]
        itself = self.value(node.child(0))
        wraps = _WRAPPER.fullmatch(self.text(node.child(0)).rpartition(".")[2])
        return then(arguments[-1], MANY) if wraps and arguments else itself

    def on_array_type(self, node: Node) -> Expr:
        return then(self.value(node.child(0)), *[MANY] * self.text(node.children[-1]).count("["))

    def on_annotated_type(self, node: Node) -> Expr:
        return self.value(node.children[-1])

    def on_wildcard(self, node: Node) -> Expr:
        bound = self.value(node.children[-1])
        return bound if any(child.type == "extends" for child in node.children) else UNKNOWN

    def on_type_parameter(self, node: Node) -> None:
        """A type parameter stands for its bounds."""
        name = next((self.text(child) for child in child_nodes(node) if child.type == "type_identifier"), "")
        self.scope.locals[name] = UNKNOWN
        bounds = [
            self.value(bound)
            for child in child_nodes(node)
            if child.type == "type_bound"
            for bound in child_nodes(child)
        ]
        if bounds:
            self.scope.locals[name] = self.new_shape(*bounds) if bounds[1:] else bounds[0]

    def on_annotation(self, node: Node) -> None:
        self.add_reference(self.type_named(node.child_by_field_name("name")), node)
        self.visit(node.child_by_field_name("arguments"))

    on_marker_annotation = on_annotation

    def on_element_value_pair(self, node: Node) -> None:
        self.visit(node.child_by_field_name("value"))
