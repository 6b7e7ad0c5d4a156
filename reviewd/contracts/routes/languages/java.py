"""Java's constant expressions. A class is found by the name of its file."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.languages.evaluator import Evaluator
from reviewd.contracts.routes.values import INHERITED, Binding, FileNamed, FirstOf, Member, Value
from reviewd.contracts.syntax import field_text, text_of

PATHS = r"\.java$"


class JavaEvaluator(Evaluator):
    DECLARATIONS = """
    (variable_declarator name: (_) @variable value: (_) @value)
    (class_declaration name: (_) @definition)
    (interface_declaration name: (_) @definition)
    (import_declaration "static" (scoped_identifier scope: (_) @value name: (_) @imported) . ";")
    """
    FUNCTIONS = frozenset({"method_declaration", "constructor_declaration"})
    CLASSES = frozenset({"class_declaration", "interface_declaration"})
    LISTS = frozenset({"element_value_array_initializer"})
    WRAPPERS = frozenset({"parenthesized_expression", "generic_type"})

    def bases(self, declaration: Node) -> list[Value]:
        """Returns the class that a class extends, and the interfaces that it implements."""
        superclass = child_nodes(declaration.child_by_field_name("superclass"))
        interfaces = [
            name for names in child_nodes(declaration.child_by_field_name("interfaces")) for name in child_nodes(names)
        ]
        return [self.value(base) for base in superclass + interfaces]

    def bindings(self) -> Iterator[Binding]:
        yield from super().bindings()
        for match in self.source.matches("(class_declaration) @class"):
            for base in self.bases(match["class"]):
                yield Binding(self.site(match["class"]).key, INHERITED, base)

    def imported(self, name: Node, source: Node | None) -> Value:
        return Member(self.value(source), text_of(name))

    def undeclared(self, name: str) -> Value:
        if not name.isupper():
            return Member(FileNamed(f"{name}.java"), name)
        # A constant is inherited, or imported with all the others of its class.
        wildcards = self.source.matches('(import_declaration "static" (scoped_identifier) @class (asterisk))')
        owners = [self.value(match["class"]) for match in wildcards]
        owners += [self.site(node) for node in child_nodes(self.source.root) if node.type in self.CLASSES]
        return FirstOf(tuple(Member(owner, name) for owner in owners))

    def on_type_identifier(self, node: Node) -> Value:
        return self.on_identifier(node)

    def on_scoped_identifier(self, node: Node) -> Value:
        name = field_text(node, "name")
        is_nested = field_text(node, "scope").rpartition(".")[2][:1].isupper()
        return Member(self.field(node, "scope") if is_nested else FileNamed(f"{name}.java"), name)

    def on_string_literal(self, node: Node) -> Value:
        return text_of(node)[1:-1]

    def on_field_access(self, node: Node) -> Value:
        return Member(self.field(node, "object"), field_text(node, "field"))


BINDINGS = FileReader("java bindings", PATHS, lambda source: JavaEvaluator(source).bindings())
