"""Reads Rust's expressions, and the calls among them."""

import tree_sitter
import tree_sitter_rust
from tree_sitter import Node

from reviewd.changemap.facts import INSTANCE, ITEM, MANY, UNKNOWN, Expr, then
from reviewd.changemap.languages.rust.annotations import POINTER, WRAPPER, RustTypeReader, as_field
from reviewd.changemap.reader import child_nodes

_GRAMMAR = tree_sitter.Language(tree_sitter_rust.language())
_QUOTING = {"quote", "quote_spanned", "parse_quote", "stringify", "cfg"}
_EXTRACTORS = {"State", "Extension", "Json", "Form", "Query", "Path"}
_GIVING_ITEMS = {"map", "and_then", "map_or", "filter", "filter_map", "flat_map", "for_each", "any", "all", "find"}
_GIVING_ITEMS |= {"find_map", "position", "retain", "is_some_and", "sort_by_key"}


class RustExpressionReader(RustTypeReader):
    """The part of Rust's reader that evaluates expressions."""

    def on_identifier(self, node: Node) -> Expr:
        return self.lookup(self.text(node))

    on_self = on_identifier

    def on_scoped_identifier(self, node: Node) -> Expr:
        """A variant is no symbol, so naming one counts as naming its enum."""
        named = self.path(node)
        (*outer, name) = self.segments(node)
        if name[:1].isupper() and outer and outer[-1][:1].isupper() and outer != ["Self"]:
            self.add_reference(named[:-1], node)
        return named

    def on_field_expression(self, node: Node) -> Expr:
        return then(self.value(node.child(0)), as_field(self.text(node.children[-1])))

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.value(next(reversed(child_nodes(node)), None))

    on_reference_expression = on_await_expression = on_unsafe_block = on_parenthesized_expression

    def on_unary_expression(self, node: Node) -> Expr:
        return self.use(node.children[-1])

    def on_try_expression(self, node: Node) -> Expr:
        return then(self.value(node.child(0)), ITEM)

    def on_index_expression(self, node: Node) -> Expr:
        items = self.use(node.child(0))
        index = child_nodes(node)[-1]
        self.visit(index)
        return items if index.type == "range_expression" else then(items, ITEM)

    def on_type_cast_expression(self, node: Node) -> Expr:
        self.visit(node.child(0))
        return self.value(node.children[-1])

    def on_struct_expression(self, node: Node) -> Expr:
        name = node.children[0]
        result = self.add_literal(self.path(name), name)
        self.visit(node.child_by_field_name("body"))
        return result

    # Calls

    def on_call_expression(self, node: Node) -> Expr:
        function = node.children[0]
        arguments = child_nodes(node.child_by_field_name("arguments"))
        if function.type == "generic_function":
            self.visit(function.children[-1])
            function = function.children[0]
        if function.type == "field_expression":
            return self._method_call(function, arguments)
        result = self.add_call(callee := self.value(function), function)
        first, *_ = [self.use(argument) for argument in arguments] or [UNKNOWN]
        owner, name = ["", *self.segments(function)][-2:]
        if POINTER.fullmatch(owner) and name in ("new", "clone", "pin"):
            return first
        if (owner, name) in (("", "Some"), ("", "Ok")) or (name == "new" and WRAPPER.fullmatch(owner) and first):
            return then(first, MANY)
        # These are often derived, and so written nowhere.
        return then(callee[:-1], INSTANCE) if owner[:1].isupper() and name in ("default", "from") else result

    def _method_call(self, function: Node, arguments: list[Node]) -> Expr:
        receiver = self.value(function.child(0))
        method = self.text(function.children[-1])
        result = self.add_call(then(receiver, method), function)
        for argument in arguments:
            if argument.type == "closure_expression" and method in _GIVING_ITEMS:
                self.on_closure_expression(argument, then(receiver, ITEM))
            else:
                self.visit(argument)
        if method == "enumerate":
            return then(self.tuple_of([UNKNOWN, then(receiver, ITEM)]), MANY)
        return receiver if method in ("clone", "to_owned") else result

    def on_closure_expression(self, node: Node, first: Expr = UNKNOWN) -> Expr:
        """`first` is what the first parameter holds, if it has no declared type."""
        with self.block():
            self.parameters(node, first)
            declared = self.value(node.child_by_field_name("return_type"))
            evident = self.use(node.child_by_field_name("body"))
        return self.returning(declared or evident)

    def parameters(self, function: Node, first: Expr) -> None:
        for parameter in child_nodes(function.child_by_field_name("parameters")):
            if parameter.type == "parameter":
                self._typed_parameter(parameter.child_by_field_name("pattern"), parameter.child_by_field_name("type"))
            else:
                self.match(parameter, first)

    def _typed_parameter(self, pattern: Node | None, type_: Node | None) -> None:
        """In `State(cache): State<Cache>`, a web framework's extractor holds a value of its type argument."""
        is_unpacked = pattern and pattern.type == "tuple_struct_pattern"
        if is_unpacked and type_ and type_.type == "generic_type" and self.segments(type_)[-1] in _EXTRACTORS:
            self.visit(type_.child(0))
            pattern = child_nodes(pattern)[-1]
            type_ = next(iter(child_nodes(type_.children[-1])), None)
        self.match(pattern, self.value(type_))

    # Macros

    def on_macro_invocation(self, node: Node) -> None:
        name = self.segments(node.child(0))[-1]
        tokens = node.children[-1]
        self.add_call(self.macro(f"{name}!"), node.children[0])
        if name not in _QUOTING and any(child.type in ("token_tree", "identifier") for child in tokens.children):
            self.visit(self.reparsed(tokens, tokens))

    def reparsed(self, first: Node, last: Node) -> Node:
        """Parses a macro's arguments, which the grammar leaves as tokens. Most read as a tuple or a block."""
        span = tree_sitter.Range(first.start_point, last.end_point, first.start_byte, last.end_byte)
        return tree_sitter.Parser(_GRAMMAR, included_ranges=[span]).parse(self.source).root_node

    # Bindings

    def on_let_declaration(self, node: Node) -> None:
        value = self.use(node.child_by_field_name("value"))
        type_ = node.child_by_field_name("type")
        self.visit(node.child_by_field_name("alternative"))
        self.match(node.child_by_field_name("pattern"), self.value(type_) if type_ else value)

    on_let_condition = on_let_declaration

    def on_if_expression(self, node: Node) -> None:
        with self.block():
            self.visit(*map(node.child_by_field_name, ("condition", "consequence", "body")))
        self.visit(node.child_by_field_name("alternative"))

    on_while_expression = on_if_expression

    def on_for_expression(self, node: Node) -> None:
        items = self.use(node.child_by_field_name("value"))
        with self.block():
            self.match(node.child_by_field_name("pattern"), then(items, ITEM))
            self.visit(node.child_by_field_name("body"))

    def on_match_expression(self, node: Node) -> Expr:
        """All arms have one type, so the first that is evident gives it."""
        subject = self.use(node.child_by_field_name("value"))
        results = []
        for arm in child_nodes(node.child_by_field_name("body")):
            if pattern := arm.child_by_field_name("pattern"):
                with self.block():
                    self.match(pattern.child(0), subject)
                    self.visit(pattern.child_by_field_name("condition"))
                    results.append(self.use(arm.child_by_field_name("value")))
        return next(filter(None, results), UNKNOWN)
