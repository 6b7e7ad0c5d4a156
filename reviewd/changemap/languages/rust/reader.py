"""Reads Rust's items."""

import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, MODULE, RECEIVER, SHAPE, SYMBOL, UNKNOWN, Expr, then
from reviewd.changemap.languages.rust.annotations import as_field
from reviewd.changemap.languages.rust.expressions import RustExpressionReader
from reviewd.changemap.languages.rust.layout import AT_PATH, CHILD
from reviewd.changemap.languages.rust.paths import INLINE, MACROS, as_module
from reviewd.changemap.reader import Scope, child_nodes, line_of
from reviewd.records.changemap import NodeKind

_TEST = re.compile(r"#!?\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case|bench)\b)")

_EXPORTED = re.compile(r"#\[(unsafe\()?(no_mangle|proc_macro|wasm_bindgen|pyfunction|tauri::command)")
_PATH = re.compile(r'#\[path\s*=\s*"([^"]+)"')
_HOISTED = {"use_declaration", "function_item", "struct_item", "enum_item", "const_item", "static_item", "type_item"}


class RustReader(RustExpressionReader):
    # Modules and blocks

    """Reads a Rust file."""

    def on_source_file(self, node: Node) -> None:
        """Each `impl` comes last, so that its type is known if it is in this module."""
        items = child_nodes(node)
        test = any(_TEST.match(self.text(child)) for child in items if child.type == "inner_attribute_item")
        for item in sorted(items, key=lambda child: child.type == "impl_item"):
            tests = test or self.scope.test or bool(_TEST.search(self._attributes(item)))
            with self.entering(self.scope._replace(test=tests)):
                self.visit(item)

    on_declaration_list = on_source_file

    def on_block(self, node: Node) -> Expr:
        statements = sorted(child_nodes(node), key=lambda child: child.type not in _HOISTED)
        with self.block():
            self.visit(*statements[:-1])
            return self.use(statements[-1]) if statements else UNKNOWN

    def on_mod_item(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        key = f"{self.scope.prefix}.{name}".lstrip(".")
        if body := node.child_by_field_name("body"):
            self.bind(as_module(name), (SHAPE + key,))
            with self.entering(Scope(ChainMap({INLINE: (*self.inline, key)}), prefix=key, test=self.scope.test)):
                self.visit(body)
        else:
            path = _PATH.search(attributes := self._attributes(node))
            module = (MODULE + (AT_PATH + path[1] if path else CHILD + key.replace(".", "/")),)
            self.bind(as_module(name), module)
            if "#[macro_use]" in attributes:
                self.bind(MACROS, (SHAPE + MACROS,))
                self.add_base((SHAPE + MACROS,), module)

    def on_macro_invocation(self, node: Node) -> None:
        """Among items, braces mostly hold more of them, as with `cfg_rt! { … }` and `thread_local! { … }`."""
        tokens = node.children[-1].children
        if not self.scope.local and len(tokens) > 2 and tokens[0].type == "{":
            items = self.reparsed(tokens[1], tokens[-2])
            if not items.has_error:
                return self.visit(items)
        with self.block():
            return super().on_macro_invocation(node)

    def on_macro_definition(self, node: Node) -> None:
        self._define(node, NodeKind.FUNCTION, f"{self.text(node.child_by_field_name('name'))}!")

    # Types

    def on_struct_item(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        with self.inside(self._define(node, NodeKind.TYPE, signature=self.header(node, body))):
            self.generics(node)
            for name, value in self._fields(body):
                self.add_field(name, value)

    on_union_item = on_struct_item

    def _fields(self, body: Node | None) -> Iterator[tuple[str, Expr]]:
        for position, type_ in enumerate(body.children_by_field_name("type") if body else ()):
            yield as_field(position), self.value(type_)
        for field in (child for child in child_nodes(body) if child.type == "field_declaration"):
            yield as_field(self.text(field.child_by_field_name("name"))), self.value(field.child_by_field_name("type"))

    def on_enum_item(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        with self.inside(self._define(node, NodeKind.TYPE, signature=self.header(node, body))):
            self.generics(node)
            for variant in (child for child in child_nodes(body) if child.type == "enum_variant"):
                shape = self.new_shape(instance := then(self.scope.type, INSTANCE))
                for name, value in [(CALLED, instance), *self._fields(variant.child_by_field_name("body"))]:
                    self.add_member(shape, name, value)
                self.add_field(self.text(variant.child_by_field_name("name")), shape)

    def on_type_item(self, node: Node) -> None:
        index = self._define(node, NodeKind.TYPE, signature=self.header(node, None))
        with self.inside(index):
            self.generics(node)
            value = self.value(node.child_by_field_name("type"))
            self.update_symbol(index, type=value[:-1] if value[-1:] == (INSTANCE,) else value)

    def on_associated_type(self, node: Node) -> None:
        self.add_field(self.text(node.child_by_field_name("name")), self.value(node.child_by_field_name("bounds")))

    def on_trait_item(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        with self.inside(self._define(node, NodeKind.TYPE, signature=self.header(node, body))):
            self.generics(node)
            for bound in child_nodes(node.child_by_field_name("bounds")):
                self.add_supertype(self.path(bound), bound)
            self.visit(body)

    def on_impl_item(self, node: Node) -> None:
        type_ = node.child_by_field_name("type")
        trait = node.child_by_field_name("trait")
        while type_ and type_.type in ("reference_type", "dynamic_type"):
            type_ = type_.children[-1]
        name = (self.segments(type_) or [""])[-1].replace(".", "")
        with self.entering(self.scope._replace(locals=self.scope.locals.new_child(), symbol=self._declaration(name))):
            self.generics(node)
            with self.extending(name, self.path(type_)):
                if trait:
                    self.add_supertype(self.path(trait), trait)
                self.visit(node.child_by_field_name("body"))

    def _declaration(self, name: str) -> int:
        """Returns the symbol that the first line of an `impl` belongs to: its type, if that is declared beside it."""
        root, *_ = next(iter(self.facts.members.get(self.scope.prefix, {}).get(name, ())), ("",))
        return int(root.removeprefix(SYMBOL)) if root.startswith(SYMBOL) else self.scope.symbol

    # Functions and values

    def on_function_item(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        result = node.child_by_field_name("return_type")
        index = self._define(node, NodeKind.FUNCTION, signature=self.header(node, body), entry=self._entry(node))
        with self.inside(index):
            self.generics(node)
            self.parameters(node, then(self.scope.type, INSTANCE))
            self.update_symbol(index, type=(RECEIVER,) if self.text(result) == "Self" else self.value(result))
            self.defer(lambda: self.visit(body))

    on_function_signature_item = on_function_item

    def _entry(self, function: Node) -> str | None:
        attributes = self._attributes(function)
        if _EXPORTED.search(attributes):
            return "exported"
        is_named_main = self.text(function.child_by_field_name("name")) == "main" and not self.scope.prefix
        # A program's `main` has no parameters, unless a macro such as `#[tokio::main]` supplies them.
        has_parameters = self.text(function.child_by_field_name("parameters")) != "()"
        return "main" if is_named_main and (not has_parameters or "main" in attributes) else None

    def on_const_item(self, node: Node) -> None:
        index = self._define(node, NodeKind.VALUE)
        with self.inside(index):
            self.update_symbol(index, type=self.value(node.child_by_field_name("type")))
            self.visit(node.child_by_field_name("value"))

    on_static_item = on_const_item

    def _define(self, node: Node, kind: NodeKind, name: str = "", **details: Any) -> int:
        """A symbol starts at its attributes and documentation. In a trait, or the `impl` of one, all is `pub`."""
        around = (node.parent and node.parent.parent) or node
        of_trait = node != around and (around.type == "trait_item" or around.child_by_field_name("trait"))
        private = self.scope.local or not (of_trait or self.text(node.child(0)) == "pub")
        index = self.define(name or self.text(node.child_by_field_name("name")), kind, node, private=private, **details)
        self.update_symbol(index, line=min(map(line_of, [node, *_preamble(node)])))
        return index

    def _attributes(self, item: Node) -> str:
        return " ".join(self.text(child) for child in _preamble(item) if child.type == "attribute_item")


def _preamble(item: Node) -> Iterator[Node]:
    """Yields the attributes and documentation comments before an item."""
    node = item.prev_sibling
    while node and (node.is_extra or node.type == "attribute_item"):
        if node.type == "attribute_item" or node.child_by_field_name("outer"):
            yield node
        node = node.prev_sibling
