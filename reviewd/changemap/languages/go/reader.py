"""Reads Go's declarations and statements."""

import re

from tree_sitter import Node

from reviewd.changemap.facts import INSTANCE, ITEM, MANY, MODULE, UNKNOWN, Expr, then
from reviewd.changemap.languages.go.annotations import RECEIVED, UNDERLYING, core, fields
from reviewd.changemap.languages.go.entries import named_entry
from reviewd.changemap.languages.go.expressions import GoExpressionReader
from reviewd.changemap.languages.go.layout import OUTSIDE_TESTS, OWN_PACKAGE
from reviewd.changemap.reader import child_nodes
from reviewd.records.changemap import NodeKind

_VERSION = re.compile(r"[./]v\d+$")
_TRIMMING = re.compile(r"^go-|[-.]go$|-")
_TEST = re.compile(r"\*testing\.[TBF]\b")


class GoReader(GoExpressionReader):
    """Reads a Go file."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._package = ""
        self._repeated: list[Expr] = []

    def on_package_clause(self, node: Node) -> None:
        self._package = self.text(node.children[-1])
        self.add_wildcard((MODULE + (OUTSIDE_TESTS if self._package.endswith("_test") else OWN_PACKAGE),))

    def on_import_spec(self, node: Node) -> None:
        """A package's name is in its own files, so it is taken from its path, by the usual conventions."""
        path = self.literal(node.child_by_field_name("path"))
        alias = self.text(node.child_by_field_name("name"))
        module = (self.add_import(path, node),)
        if alias == ".":
            self.add_wildcard(module)
        elif alias:
            self.scope.locals[alias] = module
        else:
            self.scope.locals.setdefault(path.rpartition("/")[2], module)
            self.scope.locals.setdefault(_TRIMMING.sub("", _VERSION.sub("", path).rpartition("/")[2]), module)

    # Declarations

    def _define(self, name: str, kind: NodeKind, node: Node, **details: object) -> int:
        private = self.scope.local or self._package == "main" or not name[:1].isupper()
        return self.define(name, kind, node, private=private, **details)

    def on_function_declaration(self, node: Node, receiver: dict[str, Expr] | None = None) -> None:
        name = self.text(node.child_by_field_name("name"))
        body = node.child_by_field_name("body")
        method = bool(self.scope.type)
        signature = self.header(node, body)
        index = self._define(name, NodeKind.FUNCTION, node, signature=signature, test=bool(_TEST.search(signature)))
        if body:
            self.update_symbol(index, entry=named_entry(self._package, name, method=method))
        with self.inside(index):
            self.scope.locals.update(receiver or {})
            if method:
                self.update_symbol(index, method_types=self.method_types(node), named_types=self.named_types(node))
            self.update_symbol(index, type=self.signature(node))
            self.defer(lambda: self.visit(body))

    def on_method_declaration(self, node: Node) -> None:
        for receiver in child_nodes(node.child_by_field_name("receiver"))[:1]:
            type_ = receiver.child_by_field_name("type") or receiver
            name, *variables = re.findall(r"\w+", self.text(type_)) or [""]
            bound = {self.text(receiver.child_by_field_name("name")): then((name,), INSTANCE)}
            with self.extending(name, (name,)):
                self.on_function_declaration(node, dict.fromkeys(variables, UNKNOWN) | bound)

    def on_type_spec(self, node: Node) -> None:
        type_ = node.child_by_field_name("type") or node.children[-1]
        braces = type_.child(1) if type_.type in ("struct_type", "interface_type") else None
        signature = f"type {self.header(node, braces)}"
        index = self._define(self.text(node.child(0)), NodeKind.TYPE, node, signature=signature)
        with self.inside(index):
            self.visit(node.child_by_field_name("type_parameters"))
            if node.type == "type_alias":
                self.update_symbol(index, type=self.type_named(type_) or self.value(type_))
                self.visit(type_)
            elif type_.type == "struct_type":
                self._struct(type_)
            elif type_.type == "interface_type":
                self.update_symbol(index, structural=True)
                self._interface(type_)
            else:
                self.add_field(UNDERLYING, underlying := self.value(type_))
                self.add_field(ITEM, underlying[:-1] if underlying[-1:] == (MANY,) else UNKNOWN)

    on_type_alias = on_type_spec

    def _struct(self, node: Node) -> None:
        for field in fields(node):
            type_ = field.child_by_field_name("type") or field
            names = field.children_by_field_name("name")
            if not names:
                self.add_supertype(self.type_named(type_), type_)
            value = self.value(type_)
            for name in names or [core(type_)]:
                self.add_field(self.text(name).rpartition(".")[2], value)

    def _interface(self, node: Node) -> None:
        for element in child_nodes(node):
            if element.type == "method_elem":
                self.on_function_declaration(element)
            else:
                self.add_supertype(self.type_named(element), element)
                self.visit(element)

    def on_var_spec(self, node: Node) -> None:
        names = [self.text(name) for name in node.children_by_field_name("name") if name.is_named]
        if self.scope.local:
            self.scope.locals.update(zip(names, self._initial(node, len(names)), strict=False))
            return
        match names, child_nodes(node.child_by_field_name("value")):
            case [name], [literal] if literal.type == "func_literal" and name != "_":
                self._function_variable(name, node, literal)
                return
        symbols = [self._define(name, NodeKind.VALUE, node) for name in names if name != "_"]
        with self.entering(self.scope._replace(symbol=symbols[0]) if symbols else self.scope):
            values = self._initial(node, len(names))
        kept = (value for name, value in zip(names, values, strict=False) if name != "_")
        for index, value in zip(symbols, kept, strict=False):
            self.update_symbol(index, type=value)

    on_const_spec = on_var_spec

    def _function_variable(self, name: str, spec: Node, literal: Node) -> None:
        """Reads `var name = func(…) {…}` as a function, which is how it is used."""
        body = literal.child_by_field_name("body")
        index = self._define(name, NodeKind.FUNCTION, spec, signature=f"var {self.header(spec, body)}")
        with self.inside(index):
            self.visit(spec.child_by_field_name("type"))
            self.update_symbol(index, type=self.signature(literal))
            self.defer(lambda: self.visit(body))

    def _initial(self, spec: Node, count: int) -> list[Expr]:
        """Returns the values of a declaration. A constant with neither type nor value repeats the one before it."""
        type_ = spec.child_by_field_name("type")
        listed = spec.child_by_field_name("value")
        values = self._values(listed, count)
        if type_ or listed:
            self._repeated = [self.value(type_)] * count if type_ else values
        return self._repeated

    # Statements

    def _values(self, listed: Node | None, count: int) -> list[Expr]:
        """Returns one value for each of `count` names."""
        nodes = child_nodes(listed) if listed is None or listed.type == "expression_list" else [listed]
        values = [self.use(child) for child in nodes]
        if count > 1 and len(nodes) == 1 and nodes[0].type in ("call_expression", "type_conversion_expression"):
            return [then(values[0], str(position)) for position in range(count)]
        return (values + [UNKNOWN] * count)[:count]

    def _declare(self, node: Node, values: list[Expr]) -> None:
        """`:=` keeps a name of the same block as it is, and `=` declares nothing."""
        names = child_nodes(node.child_by_field_name("left"))
        if not any(child.type == ":=" for child in node.children):
            return self.visit(*names)
        own = self.scope.locals.maps[0]
        for name, value in zip(map(self.text, names), values, strict=False):
            own[name] = own.get(name) or value
        return None

    def on_short_var_declaration(self, node: Node) -> None:
        count = len(child_nodes(node.child_by_field_name("left")))
        self._declare(node, self._values(node.child_by_field_name("right"), count))

    on_receive_statement = on_short_var_declaration

    def on_range_clause(self, node: Node) -> None:
        items = self.use(node.child_by_field_name("right"))
        self._declare(node, [then(items, RECEIVED), then(items, ITEM)])

    def on_block(self, node: Node) -> None:
        with self.block():
            self.visit(*node.named_children)

    on_if_statement = on_for_statement = on_expression_switch_statement = on_block
    on_expression_case = on_default_case = on_communication_case = on_block

    def on_type_switch_statement(self, node: Node) -> None:
        alias = self.text(node.child_by_field_name("alias"))
        with self.block():
            self.visit(node.child_by_field_name("initializer"))
            subject = self.use(node.child_by_field_name("value"))
            for case in (child for child in child_nodes(node) if child.type.endswith("_case")):
                types = [self.value(child) for child in case.children_by_field_name("type") if child.is_named]
                with self.block():
                    self.bind(alias, types[0] if len(types) == 1 else subject)
                    self.visit(*(child for child in child_nodes(case) if child.type == "statement_list"))
