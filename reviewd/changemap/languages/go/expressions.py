"""Reads Go's expressions, and the calls among them."""

import re
from collections.abc import Callable

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, ITEM, Expr, then
from reviewd.changemap.languages.go.annotations import RECEIVED, GoTypeReader
from reviewd.changemap.languages.go.entries import COMMAND_NAMES, COMMAND_RUNNERS, route_entry
from reviewd.changemap.reader import child_nodes, first_child

_LIKE_FIRST_ARGUMENT = {("new",), ("make",), ("append",)}
_CHAINED_VERB = re.compile(rb"""\.Methods\((?:"|http\.Method)(\w+)"?\)""")


class GoExpressionReader(GoTypeReader):
    """The part of Go's reader that evaluates expressions."""

    def literal(self, node: Node | None) -> str:
        return self.text(node)[1:-1] if node and node.type.endswith("string_literal") else ""

    def on_identifier(self, node: Node) -> Expr:
        return self.lookup(self.text(node))

    def on_selector_expression(self, node: Node) -> Expr:
        return then(self.value(node.child(0)), self.text(node.child_by_field_name("field")))

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.value(first_child(node))

    on_literal_element = on_parenthesized_expression

    def on_unary_expression(self, node: Node) -> Expr:
        operand = self.value(node.child_by_field_name("operand"))
        return then(operand, RECEIVED) if self.text(node.child(0)) == "<-" else operand

    def on_slice_expression(self, node: Node) -> Expr:
        self.visit(*child_nodes(node)[1:])
        return self.use(node.child(0))

    def on_index_expression(self, node: Node) -> Expr:
        return then(self.on_slice_expression(node), ITEM)

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.visit(node.child(0))
        return self.value(node.child_by_field_name("type"))

    def on_type_conversion_expression(self, node: Node) -> Expr:
        """The grammar cannot tell `T[U](x)` from `f[U](x)`, and need not."""
        self.visit(node.child_by_field_name("operand"))
        return self._made(node.children[0], self.add_call)

    def _made(self, type_: Node, record: Callable[[Expr, Node], Expr]) -> Expr:
        """Records a conversion or a literal as a call of its type, and returns the value."""
        result = record(self.type_named(type_), type_)
        if result:
            self.visit(type_.child_by_field_name("type_arguments"))
        return result or self.value(type_)

    def on_composite_literal(self, node: Node) -> Expr:
        type_ = node.children[0]
        body = node.child_by_field_name("body")
        result = self._made(type_, self.add_literal)
        if type_.type == "map_type":
            self.visit(*(pair.child(0) for pair in child_nodes(body) if pair.type == "keyed_element"))
        if self.text(type_).endswith(".Command"):
            self._command(body)
        else:
            self.visit(body)
        return result

    def on_keyed_element(self, node: Node) -> None:
        """Outside a map, the key is the name of a field."""
        self.visit(node.children[-1])

    def on_call_expression(self, node: Node) -> Expr:
        function = node.children[0]
        arguments = child_nodes(node.child_by_field_name("arguments"))
        # `f[T]` is far commoner here than an item of a list of functions.
        callee = self.value(function.child(0) if function.type == "index_expression" else function)
        self.visit(function.child_by_field_name("index"))
        result = self.add_call(callee, function)
        self.visit(node.child_by_field_name("type_arguments"))
        if entry := self._route(node, arguments):
            self._handler(arguments.pop(), entry)
        values = [self.use(argument) for argument in arguments]
        if callee in _LIKE_FIRST_ARGUMENT and values:
            return values[0] if callee != ("new",) or values[0][-1:] == (INSTANCE,) else then(values[0], INSTANCE)
        return result

    # Entry points

    def _route(self, call: Node, arguments: list[Node]) -> str | None:
        function = call.children[0]
        if len(arguments) < 2 or function.type != "selector_expression" or self.scope.test:
            return None
        receiver = self.text(function.child(0)).rpartition(".")[2]
        method = self.text(function.children[-1])
        entry = route_entry(receiver, method, self.literal(arguments[0]), inline=arguments[-1].type == "func_literal")
        verb = _CHAINED_VERB.match(self.source, call.end_byte)
        return entry.replace("route", verb[1].decode().upper(), 1) if entry and verb else entry

    def _command(self, body: Node | None) -> None:
        given = {
            self.text(pair.child(0)): pair.children[-1] for pair in child_nodes(body) if pair.type == "keyed_element"
        }
        values = {key: next(iter(child_nodes(element)), element) for key, element in given.items()}
        words = [word for key in COMMAND_NAMES for word in self.literal(values.get(key)).split()]
        for key, value in values.items():
            if words and key in COMMAND_RUNNERS and not self.scope.test:
                self._handler(value, f"command {words[0]}")
            else:
                self.visit(value)

    def _handler(self, node: Node, entry: str) -> None:
        """Marks a handler as an entry point. An inline one becomes a symbol; a `HandlerFunc(f)` stands for `f`."""
        if node.type == "func_literal":
            with self.inside(self.define_handler(entry, node)):
                self.visit(node)
        elif node.type == "call_expression" and self.text(node.child(0)).endswith("HandlerFunc"):
            for argument in child_nodes(node.child_by_field_name("arguments")):
                self._handler(argument, entry)
        elif node.type == "call_expression" and " /" in entry and child_nodes(node.child_by_field_name("arguments")):
            self.use(node)  # It may wrap the handler or make it. `reviewd.contracts.routes` tells which.
        else:
            value = self.use(node)
            self.add_reference(value[:-1] if value[-1:] == (CALLED,) else value, node, entry)
