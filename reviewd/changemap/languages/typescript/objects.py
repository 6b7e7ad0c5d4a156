"""Reads classes, interfaces and object literals."""

from collections.abc import Sequence

from tree_sitter import Node

from reviewd.changemap.facts import FILE, INSTANCE, SYMBOL, UNKNOWN, Expr, is_name, symbol_expr, then
from reviewd.changemap.languages.typescript.annotations import TRANSPARENT
from reviewd.changemap.languages.typescript.entries import decorated_entry
from reviewd.changemap.languages.typescript.functions import FUNCTIONS, THIS, FunctionReader
from reviewd.changemap.languages.typescript.layout import WHOLE
from reviewd.changemap.reader import child_nodes, first_child, line_of
from reviewd.records.changemap import NodeKind

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_WRAPPING = {"parenthesized_expression", "as_expression", "satisfies_expression", "call_expression"}
_NAMES = {"identifier", "shorthand_property_identifier", "member_expression"}
_FREEZE = {"Object.freeze", "freeze"}
_ANONYMOUS_CLASS = "class"


class ObjectReader(FunctionReader):
    """The part of the reader that handles classes, interfaces and object literals."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.erased: set[Expr] = set()
        """The symbols that are only types."""

    def read_value(self, node: Node | None, name: str | None = None, expected: Expr = UNKNOWN) -> Expr:
        if node is None:
            return UNKNOWN
        if node.type in FUNCTIONS:
            return self.function(node, None if self.scope.test else name, expected)
        if node.type == "object":
            return self.read_members(self.new_shape(), node, name, expected)
        if node.type == "class":
            return self.class_(node, name)
        return self._wrapped_value(node, name, expected) if node.type in _WRAPPING else self.use(node)

    def mention(self, node: Node | None, name: str | None = None, expected: Expr = UNKNOWN) -> Expr:
        """Like `read_value`, for a place where a function that is only named is not handed over to be run."""
        if node is None or node.type not in _NAMES:
            return self.read_value(node, name, expected)
        expr = self.value(node)
        self.add_reference(expr, node, is_inert=True)
        return expr

    def _wrapped_value(self, node: Node, name: str | None, expected: Expr) -> Expr:
        match node.type, child_nodes(node):
            case "parenthesized_expression" | "as_expression", [inner]:
                return self.read_value(inner, name, expected)
            case "satisfies_expression", [inner, type_]:
                return self.read_value(inner, name, self.value(type_))
            case "as_expression", [inner, type_]:
                cast = self.value(type_)
                self.read_value(inner, name, cast)
                return cast
            case "call_expression", [function, arguments] if self.text(function) in _FREEZE:
                self.add_call(self.value(function), function)
                return self.read_value(first_child(arguments), name, expected)
            case "call_expression", _:
                return self.use(node)
        self.visit(*child_nodes(node))
        return UNKNOWN

    def on_object(self, node: Node) -> Expr:
        return self.read_value(node)

    on_class = on_arrow_function = on_function_expression = on_generator_function = on_object
    on_as_expression = on_satisfies_expression = on_object

    def read_members(self, shape: Expr, literal: Node, name: str | None, expected: Expr = UNKNOWN) -> Expr:
        """Gives a shape the members of an object literal."""
        read = self.mention if self._is_exported(literal) else self.read_value
        for member in child_nodes(literal):
            if member.type == "spread_element":
                self.add_base(shape, self.use(member.named_child(0)))
                continue
            label = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            if not is_name(key := self.key(label)):
                self.visit(label)
            inner = None if name is None or not key.isidentifier() or self.scope.test else f"{name}.{key}".lstrip(".")
            value = member.child_by_field_name("value") or member
            wanted = then(expected, key)
            if value.type in ("method_definition", "function_expression"):
                self.add_member(shape, key, self.function(value, inner, wanted, this=shape))
            else:
                self.add_member(shape, key, read(value, inner, wanted))
        return shape

    def _is_exported(self, literal: Node) -> bool:
        """Whether an object follows `export default` or `module.exports =`."""
        parent = literal.parent
        return parent is not None and (parent.type == "export_statement" or self.text(parent.child(0)) == WHOLE)

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        self.bind(name, self.class_(node, name))

    on_abstract_class_declaration = on_class_declaration

    def class_(self, node: Node, name: str | None) -> Expr:
        own = node.child_by_field_name("name")
        body = node.child_by_field_name("body")
        whole = node.parent if node.parent and node.parent.type == "export_statement" else node
        decorators = [*{*whole.children_by_field_name("decorator"), *node.children_by_field_name("decorator")}]
        decorators.sort(key=lambda part: part.start_byte)
        signature = self.header(node, body)
        signature = signature[signature.rfind("class ") :] if decorators else signature
        index = self.add_symbol(
            name or self.text(own) or self._anonymous_class(), NodeKind.TYPE, whole, signature=signature
        )
        with self.inside(index):
            self.scope.locals.update({self.text(own): symbol_expr(index), THIS: then(symbol_expr(index), INSTANCE)})
            self.visit(
                *decorators, *(part for part in child_nodes(node) if part.type in ("type_parameters", "class_heritage"))
            )
            self._class_body(body)
        return symbol_expr(index)

    def _anonymous_class(self) -> str:
        """A class that is wrapped, as in `export default wrap(class {})`, goes by the name of what holds it."""
        holder = self.facts.symbols[self.scope.symbol] if self.scope.symbol != FILE else None
        return holder.bare if holder and holder.kind is NodeKind.VALUE and not self.scope.local else _ANONYMOUS_CLASS

    def on_class_heritage(self, node: Node) -> None:
        for clause in child_nodes(node):
            for base in child_nodes(clause) if clause.type.endswith("_clause") else [clause]:
                self._base(base)

    def on_extends_type_clause(self, node: Node) -> None:
        for base in child_nodes(node):
            self._base(base)

    def _base(self, node: Node) -> None:
        arguments = child_nodes(node.child_by_field_name("type_arguments")) if node.type == "generic_type" else []
        if arguments and self.text(node.child(0)) in TRANSPARENT:
            self._base(arguments[0])
            self.visit(*arguments[1:])
        elif node.type in ("type_identifier", "nested_type_identifier", "generic_type"):
            self.add_supertype(self.type_named(node), node)
            self.type_arguments(node)
        else:
            self.add_supertype(self.value(node), node)

    def _class_body(self, body: Node | None) -> None:
        decorators = []
        for member in child_nodes(body):
            if member.type == "decorator":
                decorators.append(member)
            elif member.type in _METHODS or member.type.endswith("field_definition"):
                self._class_member(member, [*decorators, *member.children_by_field_name("decorator")])
                decorators = []
            else:
                self.visit(member)

    def _class_member(self, node: Node, decorators: Sequence[Node]) -> None:
        name = self.key(node.child_by_field_name("name") or node.child_by_field_name("property"))
        value = node.child_by_field_name("value")
        annotation = node.child_by_field_name("type")
        declared = self.value(annotation)
        index = self.scope.symbol
        function = node if node.type in _METHODS else value if value and value.type in FUNCTIONS else None
        if function:
            meaning = self.function(function, name.replace(".", " "), declared, self.lookup(THIS))
            self.bind(name, meaning)
            index = self._describe(meaning, node, decorators)
        else:
            evident = self.read_value(value, name, declared)
            self.add_field(name, declared if annotation else evident, declared=bool(annotation))
        with self.entering(self.scope._replace(symbol=index)):
            self.visit(*decorators)

    def _describe(self, method: Expr, node: Node, decorators: Sequence[Node]) -> int:
        """Sets a method's first line, entry point and visibility, and returns the index of its symbol."""
        if not method[0].startswith(SYMBOL):
            return self.scope.symbol
        index = int(method[0][1:])
        name = self.facts.symbols[index].bare
        marks = {self.text(child) for child in node.children if child.type == "accessibility_modifier"}
        entry = decorated_entry([*map(self.text, decorators)], name)
        private = "private" in marks or name.startswith(("#", "_"))
        self.update_symbol(index, line=min(map(line_of, [node, *decorators])), entry=entry, private=private)
        return index

    def on_decorator(self, node: Node) -> None:
        for child in child_nodes(node):
            if child.type == "call_expression":
                self.visit(child)
            else:
                self.add_call(self.value(child), child)

    # Types

    def on_interface_declaration(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        with self.inside(self.type_(node, body)):
            self.visit(*(child for child in child_nodes(node)[1:] if child != body))
            self.interface_body(body)

    def on_type_alias_declaration(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        index = self.type_(node, value)
        with self.inside(index):
            self.visit(node.child_by_field_name("type_parameters"))
            if value and value.type == "object_type":
                self.interface_body(value)
            else:
                meaning = self.value(value)
                self.update_symbol(index, type=meaning[:-1] if meaning[-1:] == (INSTANCE,) else meaning)

    def on_enum_declaration(self, node: Node) -> None:
        with self.inside(self.type_(node, body := node.child_by_field_name("body"))):
            self.visit(body)

    def type_(self, node: Node, body: Node | None) -> int:
        name = self.text(node.child_by_field_name("name"))
        index = self.define(name, NodeKind.TYPE, node, signature=self.header(node, body), private=self.scope.local)
        self.erased.add(symbol_expr(index))
        return index
