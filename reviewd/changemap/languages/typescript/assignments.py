"""Reads variables and assignments: CommonJS exports, prototypes, and fields that are never declared."""

import re

from tree_sitter import Node

from reviewd.changemap.facts import FILE, INSTANCE, SHAPE, SYMBOL, UNKNOWN, Expr, then
from reviewd.changemap.languages.typescript.entries import named_entry
from reviewd.changemap.languages.typescript.expressions import EXPORTED, TypeScriptExpressionReader
from reviewd.changemap.languages.typescript.functions import FUNCTIONS
from reviewd.changemap.languages.typescript.layout import DEFAULT, WHOLE
from reviewd.records.changemap import NodeKind

_IMPORT = re.compile(rb"(require|await import)\([^()]*\)[\w$.]*")


class AssignmentReader(TypeScriptExpressionReader):
    """The part of the reader that handles variables and assignments."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._unset: set[Expr] = set()

    def on_variable_declarator(self, node: Node) -> None:
        target = node.children[0]
        value = node.child_by_field_name("value")
        name = self.text(target) if target.type == "identifier" else None
        if not name or self.scope.local or (value and self.is_its_own_symbol(value)):
            meaning = self._initial(node, name)
            names = dict(self.unpacked(target, meaning))
            for bound_name, part in names.items():
                self.bind(bound_name, part)
            if node.parent and node.parent.type == "variable_declaration":
                self.body.hoisted.update(names)
            self.mark_entry(meaning)
        else:
            index = self.define(name, NodeKind.VALUE, node)
            with self.entering(self.scope._replace(symbol=index)):
                self.update_symbol(index, type=self._initial(node, name))

    def is_its_own_symbol(self, value: Node) -> bool:
        """Whether a variable with this value needs no symbol: the value is a function, a class or an import."""
        imported = _IMPORT.fullmatch(self.source, value.start_byte, value.end_byte)
        return value.type in FUNCTIONS or value.type == "class" or bool(imported)

    def _initial(self, declarator: Node, name: str | None) -> Expr:
        """Returns a variable's value. One with no type and no value may be any of those that it is given later."""
        annotation = declarator.child_by_field_name("type")
        value = declarator.child_by_field_name("value")
        if not annotation and (not value or value.type in ("null", "undefined")):
            self._unset.add(shape := self.new_shape())
            return shape
        declared = self.value(annotation)
        evident = self.read_value(value, name, declared)
        return declared if annotation and not (value and value.type in FUNCTIONS) else evident

    def mark_entry(self, function: Expr) -> None:
        if not self.scope.local and (index := self._index_of(function)) is not None:
            self.update_symbol(index, entry=named_entry(self.facts.symbols[index].name))

    def on_assignment_expression(self, node: Node) -> Expr:
        target = node.children[0]
        value = node.child_by_field_name("right")
        if self.text(target) == WHOLE and value:
            return self.export_whole(value)
        if target.type == "member_expression" and value:
            return self._assign_member(target, value)
        current = self.use(target)
        assigned = self.read_value(value, None, current)
        index = self._index_of(current)
        if (held := current if index is None else self.facts.symbols[index].type) in self._unset:
            self.add_base(held, assigned)
        return assigned

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        if self.text(node.child_by_field_name("operator")) in ("??=", "||="):
            return self.on_assignment_expression(node)
        self.visit(*node.named_children)
        return UNKNOWN

    def export_whole(self, node: Node) -> Expr:
        """Reads `module.exports = …`. An `import` sees it as the default, and its members as named exports."""
        if node.type == "object":
            value = self.read_members(EXPORTED, node, "")
        else:
            value = self.mention(node, self.text(node.child_by_field_name("name")) or DEFAULT)
            self.add_base(EXPORTED, value)
        self.module_exports = value
        return value

    def _assign_member(self, target: Node, node: Node) -> Expr:
        owner = self.value(target.children[0])
        key = self.text(target.child_by_field_name("property"))
        if key == "prototype" and node.type == "object" and (holder := self._holder(then(owner, INSTANCE))):
            return self.read_members(holder, node, self._name_of(holder, owner))
        current = then(owner, key)
        holder = self._holder(owner)
        self.add_reference(current, target, is_inert=holder == EXPORTED)
        if not holder:
            return self.read_value(node, None, current)
        prefix = self._name_of(holder, owner)
        name = None if prefix is None or self.scope.test else f"{prefix}.{key}".lstrip(".")
        with self.entering(self.scope._replace(prefix="") if name else self.scope):
            read = self.mention if holder == EXPORTED else self.read_value
            value = self.function(node, name, this=owner) if node.type in FUNCTIONS else read(node, name)
        if value != current:
            self.add_member(holder, key, value)
        return value

    def _holder(self, owner: Expr) -> Expr:
        """Returns the shape that takes the members assigned to `owner`, if that is declared in this file."""
        if len(owner) == 1 and owner[0].startswith(SHAPE):
            return owner
        index = self._index_of(owner[:-1] if owner[-1:] == (INSTANCE,) else owner)
        if index is None:
            return UNKNOWN
        symbol = self.facts.symbols[index]
        if symbol.kind is not NodeKind.VALUE:
            if owner[-1] == INSTANCE and symbol.kind is NodeKind.FUNCTION:
                self.update_symbol(index, kind=NodeKind.TYPE, type=UNKNOWN)
            return self.members_of(index)
        if self.scope.symbol == FILE and not self.scope.local and not self._is_shape(symbol.type):
            self.update_symbol(index, type=self.new_shape(symbol.type))
        held = self.facts.symbols[index].type
        return held if self._is_shape(held) else UNKNOWN

    def _name_of(self, holder: Expr, owner: Expr) -> str | None:
        """Returns the qualified name that a holder's functions go under."""
        index = self._index_of(owner[:1])
        if index is not None:
            return self.facts.symbols[index].name
        return "" if holder == EXPORTED else None

    def _index_of(self, expr: Expr) -> int | None:
        """Returns the index of the symbol of this file that an expression names."""
        if len(expr) != 1:
            return None
        meanings = [expr, *self.facts.members.get("", {}).get(expr[0], ())]
        return next(
            (int(meaning[0][1:]) for meaning in meanings if meaning[0].startswith(SYMBOL) and len(meaning) == 1), None
        )

    def _is_shape(self, expr: Expr) -> bool:
        return len(expr) == 1 and expr[0].startswith(SHAPE)
