"""Reads JavaScript's expressions, and the calls among them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, EXPORTS, INSTANCE, ITEM, MANY, SHAPE, SUPER, UNKNOWN, Expr, is_name, then
from reviewd.changemap.languages.typescript.annotations import WRAPPERS, parameter
from reviewd.changemap.languages.typescript.entries import REGISTRARS, registered_entry
from reviewd.changemap.languages.typescript.functions import FUNCTIONS, THIS
from reviewd.changemap.languages.typescript.layout import WHOLE
from reviewd.changemap.languages.typescript.objects import ObjectReader
from reviewd.changemap.reader import child_nodes, first_child

EXPORTED = (SHAPE + EXPORTS,)

_LONGEST_NAME = 40
_TEST_BLOCK = re.compile(
    r"(Deno\.|test\.)?(describe|it|test|suite|(before|after)(Each|All))"
    r"(\.(only|skip|concurrent|serial))*($|\.(each|for|skipIf|runIf)\b)"
)
_OVER_ITEMS = {"every", "filter", "find", "findIndex", "findLast", "flatMap", "forEach", "map", "some", "sort"}
_COMPARISONS = {"==", "===", "!=", "!=="}
_UNSUBSCRIBING = {"removeEventListener", "removeListener", "off"}
_PASS_THROUGH = {"Object.create", "Object.values", "Array.from", "Promise.resolve", "Promise.all"}


class TypeScriptExpressionReader(ObjectReader):
    """The part of the reader that evaluates expressions."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.facts.members[EXPORTS] = {}
        self.module_exports: Expr = EXPORTED

    def on_identifier(self, node: Node) -> Expr:
        expr = self.lookup(self.text(node))
        return self.module_exports if expr == ("exports",) else expr

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node) -> Expr:
        return self.scope.locals.get(THIS, UNKNOWN)

    def on_super(self, node: Node) -> Expr:
        return then(self.scope.type, INSTANCE, SUPER)

    def on_member_expression(self, node: Node) -> Expr:
        owner = self.value(node.child(0))
        name = self.text(node.child_by_field_name("property"))
        if owner == ("module",) and name == "exports":
            return self.module_exports
        return then(owner, INSTANCE if name == "prototype" else name)

    def on_subscript_expression(self, node: Node) -> Expr:
        owner = self.use(node.child(0))
        index = node.child_by_field_name("index")
        self.visit(index)
        literal = index and (index.type == "number" or (index.type == "string" and self.key(index).isidentifier()))
        return then(owner, self.key(index) if literal else ITEM)

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.value(first_child(node))

    on_await_expression = on_non_null_expression = on_instantiation_expression = on_parenthesized_expression

    def on_type_assertion(self, node: Node) -> Expr:
        self.visit(*child_nodes(node)[1:])
        return self.value(first_child(node.child(0)))

    def on_binary_expression(self, node: Node) -> Expr:
        # A long sum leans left, and is walked without recursion.
        operator = self.text(node.child_by_field_name("operator"))
        operands = child_nodes(node)
        while operands[0].type == node.type and self.text(operands[0].child_by_field_name("operator")) == operator:
            operands[:1] = child_nodes(operands[0])
        if operator in ("||", "??"):
            return self._one_of(operands)
        read = self.mention if operator in _COMPARISONS else self.use
        last = [read(operand) for operand in operands][-1]
        return last if operator == "&&" else UNKNOWN

    def on_unary_expression(self, node: Node) -> None:
        self.mention(node.child_by_field_name("argument"))

    def on_ternary_expression(self, node: Node) -> Expr:
        condition, *branches = child_nodes(node)
        self.visit(condition)
        return self._one_of(branches)

    def _one_of(self, nodes: Sequence[Node]) -> Expr:
        return self.either(self.use(option) for option in nodes if not self.is_nothing(option))

    def on_array(self, node: Node) -> Expr:
        items = [
            then(self.use(element.named_child(0)), ITEM) if element.type == "spread_element" else self.use(element)
            for element in child_nodes(node)
        ]
        shifted = len(set(items)) > 1 and any(element.type == "spread_element" for element in child_nodes(node))
        return UNKNOWN if shifted else self.sequence(items)

    def on_string(self, node: Node) -> None:
        """Skips the node, which has nothing to follow."""

    on_jsx_closing_element = on_regex = on_string

    # Calls

    def on_jsx_opening_element(self, node: Node) -> None:
        tag = node.child_by_field_name("name")
        name = self.text(tag)
        component = self.value(tag) if "." in name or not name[:1].islower() else UNKNOWN
        self.add_call(component, tag or node)
        for attribute in node.children_by_field_name("attribute"):
            key, *values = child_nodes(attribute) or [attribute]
            if values and values[0].type == "jsx_expression":
                self.read_value(first_child(values[0]), None, then(component, parameter(0), self.key(key)))
            else:
                self.visit(attribute)

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_new_expression(self, node: Node) -> Expr:
        constructor = node.child_by_field_name("constructor") or node
        callee = self.value(constructor) if constructor != node else UNKNOWN
        types = self.type_arguments(node)
        result = self.add_call(callee, constructor)
        self._arguments(then(callee, "constructor"), child_nodes(node.child_by_field_name("arguments")))
        return self.wrapped(callee[0], types) if len(callee) == 1 and callee[0] in WRAPPERS else result

    def on_call_expression(self, node: Node) -> Expr:
        function = node.children[0]
        listed = node.child_by_field_name("arguments")
        if function.type == "unary_expression":
            # The grammar reads `!f<T>(x)` as a call of `!f`.
            function = function.children[-1]
        arguments = [listed] if listed else []  # A tagged template is the only argument.
        if listed and listed.type == "arguments":
            arguments = child_nodes(listed)
        # Only the start is of interest, and in a chain of calls the rest is long.
        name = self.source[function.start_byte : function.end_byte][:_LONGEST_NAME].decode(errors="replace")
        if name in ("require", "import") and arguments and arguments[0].type == "string":
            root = self.add_import(self.key(arguments[0]), node)
            return (root, WHOLE) if name == "require" else (root,)
        callee = self.value(function)
        types = self.type_arguments(node)
        method = self.text(function.child_by_field_name("property"))
        if method == "bind" and len(callee) > 1:
            self.add_call(callee, function)
            self.add_reference(callee[:-1], function)
            self.visit(*arguments)
            return callee[:-1]
        result = self._call(then(callee, "constructor") if name == "super" else callee, method, function)
        if method in REGISTRARS and self._registers(function, method, callee, arguments):
            return result
        if (method or name) in _UNSUBSCRIBING:
            for argument in arguments:
                self.mention(argument)
            return result
        if _TEST_BLOCK.match(name) and arguments and arguments[-1].type in FUNCTIONS:
            with self.entering(self.scope._replace(test=True)):
                self.visit(*arguments)
            return result
        values = self._arguments(self._callee_type(callee, method), arguments)
        return self._known_result(name, method, values or [UNKNOWN], types[0]) or result

    def _call(self, callee: Expr, method: str, function: Node) -> Expr:
        if method in ("call", "apply") and len(callee) > 1 and is_name(callee[-2]):
            self.add_call(callee[:-1], function)
        return self.add_call(callee, function)

    def _arguments(self, callee: Expr, nodes: Sequence[Node]) -> list[Expr]:
        return [
            self.read_value(argument, None, then(callee, parameter(position)))
            for position, argument in enumerate(nodes)
        ]

    def _callee_type(self, callee: Expr, method: str) -> Expr:
        """Returns the callee's type, with that of its callback if it may be a method of an array or a promise."""
        receiver = callee[:-1]
        if not receiver or method not in (*_OVER_ITEMS, "then", "reduce"):
            return callee
        item = receiver if method == "then" else then(receiver, ITEM)
        given = {"reduce": (UNKNOWN, item), "sort": (item, item)}.get(method, (item,))
        return self.new_shape(callee, self.callback_type(self.callback_type(*given)))

    def _known_result(self, name: str, method: str, values: list[Expr], type_: Expr) -> Expr:
        """Returns the result of a call into the standard library or one of the commonest frameworks."""
        if name in _PASS_THROUGH:
            return values[0]
        if name == "Object.assign":
            return self.new_shape(*values)
        if method == "map" and values[0][:1] and values[0][0].startswith(SHAPE):
            return then(values[0], CALLED, MANY)
        match name.removeprefix("React."):
            case "useMemo":
                return then(values[0], CALLED)
            case "useState" | "createContext":
                return then(type_, MANY)
            case "useContext":
                return then(values[0], ITEM)
            case "useRef":
                shape = self.new_shape()
                self.add_member(shape, "current", type_)
                return shape
            case "inject":
                return type_ or then(values[0], INSTANCE)
        return UNKNOWN

    def _registers(self, function: Node, method: str, callee: Expr, arguments: list[Node]) -> bool:
        """Reads the arguments if the call makes an entry point, and says so. An inline handler becomes a symbol."""
        if self.scope.test or not arguments:
            return False
        first = arguments[0]
        handler = arguments[-1]
        wrapped = (
            child_nodes(handler.child_by_field_name("arguments"))[-1:] if handler.type == "call_expression" else []
        )
        inline = any(candidate.type in FUNCTIONS for candidate in (handler, *wrapped))
        label = self.key(first) if first.type in ("string", "template_string") else None
        entry = registered_entry(self.text(function.child(0)), method, label, inline=inline)
        if entry and inline:
            with self.inside(self.define_handler(entry, handler.parent or handler)):
                self._arguments(callee, arguments)
        elif entry:
            last = self._arguments(callee, arguments)[-1]
            self.add_reference(self.value(wrapped[0]) if wrapped and last[-1:] == (CALLED,) else last, handler, entry)
        return bool(entry)
