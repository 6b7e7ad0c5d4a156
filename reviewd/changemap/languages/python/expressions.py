"""Reads Python's expressions and annotations."""

import re

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, ITEM, MANY, RECEIVER, SUPER, UNKNOWN, Expr, then
from reviewd.changemap.languages.python.entries import ROUTE_TABLES, listed_entry
from reviewd.changemap.reader import SyntaxReader, child_nodes, first_child

_TRANSPARENT = {"Optional", "Union", "Annotated", "Final", "ClassVar", "Awaitable", "Required", "NotRequired", "Mapped"}
_MAPPINGS = {"dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict"}
_WRAPPERS = re.compile(
    r"(?i)list|(frozen|abstract|mutable)?set|(mutable)?sequence|collection|deque|queue|future|task|contextvar"
    r"|(async)?(iterable|iterator|generator|contextmanager)"
)
_TOKENS = re.compile(r"\.\.\.|[\w.]+|[\[\],|]")
_SAME_ITEMS = {("list",), ("sorted",), ("reversed",), ("set",), ("tuple",), ("iter",)}


class PythonExpressionReader(SyntaxReader):
    """The part of Python's reader that evaluates expressions and annotations."""

    def on_identifier(self, node: Node) -> Expr:
        name = self.text(node)
        scope = self.scope
        if not scope.local and scope.type and name in self.facts.members.get(scope.type_name, ()):
            return then(scope.type, name)
        return self.lookup(name)

    def on_attribute(self, node: Node) -> Expr:
        return then(self.value(node.child(0)), self.text(node.child_by_field_name("attribute")))

    def on_subscript(self, node: Node) -> Expr:
        container, *indexes = node.named_children
        held = self.use(container)
        self.visit(*indexes)
        return held if indexes and indexes[0].type == "slice" else then(held, ITEM)

    def on_call(self, node: Node) -> Expr:
        function = node.child(0)
        listed = node.child_by_field_name("arguments")
        callee = self.value(function)
        nodes = [listed] if listed else []  # A lone generator expression has no list around it.
        if listed and listed.type == "argument_list":
            nodes = listed.named_children
        if callee == ("super",):
            return then(self.scope.type, INSTANCE, SUPER)
        result = self.add_call(callee, function)
        arguments = [self.use(argument) for argument in nodes]
        if not callee or not arguments:
            return result
        if callee[-1] in ROUTE_TABLES and (entry := listed_entry(self.text(node))):
            for view in arguments[1:]:
                self.add_reference(view[:-2] if view[-2:] == ("as_view", CALLED) else view, node, entry)
        if callee[-1] == "cast" and len(nodes) == 2:
            return self.annotated(nodes[0])
        if callee == ("next",):
            return then(arguments[0], ITEM)
        return arguments[0] if callee in _SAME_ITEMS else result

    def on_keyword_argument(self, node: Node) -> Expr:
        return self.value(node.child_by_field_name("value"))

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.value(first_child(node))

    on_await = on_parenthesized_expression

    def on_boolean_operator(self, node: Node) -> Expr:
        left = self.use(node.child_by_field_name("left"))
        right = self.use(node.child_by_field_name("right"))
        return (left or right) if self.text(node.child_by_field_name("operator")) == "or" else right

    def on_conditional_expression(self, node: Node) -> Expr:
        values = [self.use(child) for child in node.named_children]
        return values[0] or values[-1]

    def on_list(self, node: Node) -> Expr:
        items = {self.use(child) for child in node.named_children}
        return then(items.pop(), MANY) if len(items) == 1 else UNKNOWN

    def on_tuple(self, node: Node) -> Expr:
        return self.tuple_of([self.use(child) for child in child_nodes(node)])

    on_expression_list = on_tuple

    def on_string(self, node: Node) -> None:
        if node.child_count > 3 or self.source[node.start_byte] in b"fFrRt":
            self.visit(*(child for child in node.named_children if child.type == "interpolation"))

    def annotated(self, node: Node | None) -> Expr:
        """Returns a value of the type that an annotation names. It reads the text, which may be in a string."""
        if node is None:
            return UNKNOWN
        return self._union(_TOKENS.findall(self.text(node))[::-1], node)

    def _union(self, tokens: list[str], node: Node) -> Expr:
        """Consumes `A | B` from the end of a reversed list of tokens."""
        options = [self._type(tokens, node)]
        while tokens and tokens[-1] == "|":
            tokens.pop()
            options.append(self._type(tokens, node))
        return _only(options)

    def _type(self, tokens: list[str], node: Node) -> Expr:
        first, *rest = tokens.pop().split(".") if tokens and tokens[-1] not in "[],|" else [""]
        name = rest[-1] if rest else first
        named = then(self.lookup(first), *rest) if first else UNKNOWN
        self.add_reference(named, node)
        arguments = []
        if tokens and tokens[-1] == "[" and name != "Literal":
            while tokens and tokens.pop() != "]":
                arguments.append(self._union(tokens, node))
        fixed = name.lower() == "tuple" and arguments and "..." not in self.text(node)
        return self.tuple_of(arguments) if fixed else _applied(name, named, arguments)


def _applied(name: str, named: Expr, arguments: list[Expr]) -> Expr:
    """Returns a value of a type that may have type arguments, such as `list[Order]`."""
    if name == "Self":
        return (RECEIVER,)
    if not arguments:
        return then(named, INSTANCE)
    if name in ("type", "Type"):
        return arguments[0][:-1] if arguments[0][-1:] == (INSTANCE,) else UNKNOWN
    if name in _TRANSPARENT:
        return _only(arguments) if name == "Union" else arguments[0]
    if name in _MAPPINGS:
        return then(arguments[-1], MANY)
    if _WRAPPERS.fullmatch(name) or (name.lower() == "tuple" and not any(arguments[1:])):
        return then(arguments[0], MANY)
    return then(named, INSTANCE)


def _only(options: list[Expr]) -> Expr:
    """Returns the one member of a union besides None. With more, it is unknown whose method is called."""
    others = [option for option in options if option != ("None", INSTANCE)]
    return others[0] if len(others) == 1 else UNKNOWN
