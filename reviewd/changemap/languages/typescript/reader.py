"""Reads modules and statements: what they import, export and bind."""

import re

from tree_sitter import Node, Tree

from reviewd.changemap.facts import EXPORTS, INSTANCE, ITEM, SHAPE, UNKNOWN, Expr, FileFacts, symbol_expr, then
from reviewd.changemap.languages.typescript.assignments import AssignmentReader
from reviewd.changemap.languages.typescript.expressions import EXPORTED
from reviewd.changemap.languages.typescript.layout import DEFAULT, WHOLE
from reviewd.changemap.reader import child_nodes
from reviewd.records.changemap import NodeKind

TYPES_ONLY = b"export /* type */"
"""How `export type` is spelt where the grammar does not allow it."""

_HOISTED = {"function_declaration", "generator_function_declaration", "function_signature"}
_MAIN = re.compile(r"require\.main\s*===?\s*module|import\.meta\.main")
_INSTANCE_OF = re.compile(r"\((\w+) instanceof ([\w.]+)(\)| &&(?!.*\|\|))")


class TypeScriptReader(AssignmentReader):
    """Reads a TypeScript or JavaScript file."""

    def read(self, tree: Tree) -> FileFacts:
        """Where a type shares its name with a value, the name stands for the value."""
        facts = super().read(tree)
        self.add_member(EXPORTED, WHOLE, self.module_exports)
        self.add_member(EXPORTED, DEFAULT, UNKNOWN if DEFAULT in facts.members[EXPORTS] else self.module_exports)
        for meanings in facts.members.get("", {}).values():
            meanings[:] = [meaning for meaning in meanings if meaning not in self.erased] or meanings
        return facts._replace(entry="main") if self.source.startswith(b"#!") else facts

    # Imports

    def on_import_statement(self, node: Node) -> None:
        clause = child_nodes(node)[0]
        if clause.type == "import_require_clause":
            root = self.add_import(self.key(clause.child_by_field_name("source")), node)
            self.bind(self.text(clause.child(0)), (root, WHOLE))
            return
        root = self._source(node, clause)
        for part in child_nodes(clause):
            if part.type == "identifier":
                self.bind(self.text(part), (root, DEFAULT))
            elif part.type == "namespace_import":
                self.bind(self.text(part.children[-1]), (root,))
            for name, alias in self._specifiers(part):
                self.bind(alias, (root, name))

    def _source(self, statement: Node, clause: Node, names: tuple[str, ...] = ()) -> str:
        """Records the import of a statement with a `from`, and returns the root of its module."""
        taken = [
            imported
            for part in child_nodes(clause)
            for imported in (child_nodes(part) if part.type == "named_imports" else [part])
        ]
        marked = _says_type(statement) or self.source.startswith(TYPES_ONLY, statement.start_byte)
        types_only = marked or (bool(taken) and all(map(_says_type, taken)))
        return self.add_import(
            self.key(statement.child_by_field_name("source")), statement, names, types_only=types_only
        )

    def _specifiers(self, listed: Node) -> list[tuple[str, str]]:
        pairs = (
            (specifier.child_by_field_name("name"), specifier.child_by_field_name("alias"))
            for specifier in child_nodes(listed)
        )
        return [(self.key(name), self.key(alias or name)) for name, alias in pairs if name]

    # Exports

    def on_export_statement(self, node: Node) -> None:
        offered = (SHAPE + self.scope.prefix,) if self.scope.local else EXPORTED
        clause = next((part for part in child_nodes(node) if part.type != "decorator"), node)
        if node.child_by_field_name("source"):
            self._export_from(node, clause)
        elif clause.type == "export_clause":
            for name, alias in self._specifiers(clause):
                self.add_member(offered, alias, self.lookup(name))
        elif clause == node.child_by_field_name("declaration"):
            self.visit(clause)
            default = any(child.type == DEFAULT for child in node.children)
            for name in self._declared(clause):
                self.add_member(offered, DEFAULT if default else name, self.lookup(name))
        elif clause == node.child_by_field_name("value"):
            self.add_member(offered, DEFAULT, self._default(clause))
        elif any(child.type == "=" for child in node.children):
            self.export_whole(clause)

    def _export_from(self, node: Node, clause: Node) -> None:
        if clause.type == "export_clause":
            root = self._source(node, clause)
            for name, alias in self._specifiers(clause):
                self.add_member(EXPORTED, alias, (root, name))
        elif clause.type == "namespace_export":
            self.add_member(EXPORTED, self.key(clause.children[-1]), (self._source(node, clause),))
        else:
            self.add_base(EXPORTED, (self._source(node, clause, ("*",)),))

    def _default(self, node: Node) -> Expr:
        if node.type == "identifier":
            return self.value(node)
        if self.is_its_own_symbol(node):
            return self.read_value(node, DEFAULT)
        index = self.add_symbol(DEFAULT, NodeKind.VALUE, node)
        with self.entering(self.scope._replace(symbol=index)):
            self.update_symbol(index, type=self.read_value(node, DEFAULT))
        return symbol_expr(index)

    def _declared(self, node: Node) -> list[str]:
        """Returns the names that a declaration binds."""
        if node.type == "variable_declarator":
            return [name for name, _ in self.unpacked(node.child(0), UNKNOWN)]
        if name := node.child_by_field_name("name"):
            return [self.text(name)]
        return [name for child in child_nodes(node) for name in self._declared(child)]

    def on_internal_module(self, node: Node) -> None:
        """A namespace is a type whose members are what it exports."""
        with self.inside(self.type_(node, body := node.child_by_field_name("body"))):
            self.visit(body)

    # Statements

    def on_function_declaration(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        self.bind(name, function := self.function(node, None if self.scope.test else name))
        self.mark_entry(function)

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_program(self, node: Node) -> None:
        self.visit(*sorted(node.named_children, key=lambda statement: statement.type not in _HOISTED))

    def on_statement_block(self, node: Node) -> None:
        with self.block():
            self.on_program(node)

    on_for_statement = on_switch_body = on_statement_block

    def on_for_in_statement(self, node: Node) -> None:
        target = node.child_by_field_name("left")
        items = self.use(node.child_by_field_name("right"))
        item = then(items, ITEM) if self.text(node.child_by_field_name("operator")) == "of" else UNKNOWN
        with self.block():
            self.destructure(target, item)
            if target and target.type == "array_pattern" and len(pair := child_nodes(target)) == 2:
                # The entries of a map, which is known only by its values.
                self.destructure(pair[1], item)
            self.visit(node.child_by_field_name("body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.block():
            self.destructure(node.child_by_field_name("parameter"), UNKNOWN)
            self.visit(node.child_by_field_name("body"))

    def on_if_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        test = self.text(condition)
        if not self.scope.local and _MAIN.search(test):
            self.facts = self.facts._replace(entry="main")
        self.visit(condition)
        with self.block():
            if check := _INSTANCE_OF.match(test):
                first, *rest = check[2].split(".")
                self.bind(check[1], then(self.lookup(first), *rest, INSTANCE))
            self.visit(node.child_by_field_name("consequence"))
        self.visit(node.child_by_field_name("alternative"))


def _says_type(node: Node) -> bool:
    return any(child.type == "type" for child in node.children)
