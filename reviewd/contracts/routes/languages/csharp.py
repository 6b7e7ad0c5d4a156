"""The expressions of C#. A class is found by the name of its file."""

from collections.abc import Iterator, Mapping

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.languages.evaluator import Evaluator
from reviewd.contracts.routes.values import INHERITED, Binding, Concat, FileNamed, Member, Shared, Value
from reviewd.contracts.syntax import field_text, text_of

PATHS = r"\.cs$"


class CSharpEvaluator(Evaluator):
    DECLARATIONS = """
    (variable_declarator name: (_) @variable (_) @value .)
    (property_declaration name: (_) @variable value: (_) @value)
    (parameter name: (_) @parameter)
    (class_declaration name: (_) @definition)
    (method_declaration name: (_) @definition)
    (local_function_statement name: (_) @definition)
    """
    CALLS = "(invocation_expression) @call"
    FUNCTIONS = frozenset({"method_declaration", "local_function_statement", "lambda_expression"})
    CLASSES = frozenset({"class_declaration"})
    BLOCKS = frozenset({"block", "constructor_declaration"})
    LISTS = frozenset({"collection_expression", "initializer_expression"})
    WRAPPERS = frozenset(
        {
            *("parenthesized_expression", "arrow_expression_clause", "primary_constructor_base_type"),
            *("collection_element", "expression_element", "implicit_array_creation_expression"),
        }
    )

    def arguments(self, call: Node) -> Mapping[int | str, Node]:
        """Returns the arguments of a call or of an attribute."""
        listed = [
            argument
            for node in child_nodes(call)
            if node.type.endswith("argument_list")
            for argument in child_nodes(node)
        ]
        return {field_text(argument, "name") or number: argument.children[-1] for number, argument in enumerate(listed)}

    def bases(self, declaration: Node) -> list[Node]:
        return [base for child in child_nodes(declaration) if child.type == "base_list" for base in child_nodes(child)]

    def bindings(self) -> Iterator[Binding]:
        yield from super().bindings()
        for match in self.source.matches("(class_declaration) @class"):
            for base in self.bases(match["class"])[:1]:
                yield Binding(self.site(match["class"]).key, INHERITED, self.value(base))

    def undeclared(self, name: str) -> Value:
        return Member(FileNamed(f"{name}.cs"), name)

    def parameter(self, name: Node, function: Node, fallback: Value) -> Value:
        if text_of(name.parent).startswith("this "):
            return extension_receiver(field_text(function, "name"))
        return super().parameter(name, function, fallback)

    def on_generic_name(self, node: Node) -> Value:
        return self.value(node.children[0])

    def on_string_literal(self, node: Node) -> Value:
        return text_of(node).removeprefix("@")[1:-1]

    on_verbatim_string_literal = on_string_literal

    def on_interpolated_string_expression(self, node: Node) -> Value:
        return Concat(("", *(self.value(piece) for piece in child_nodes(node) if piece.type != "interpolation_start")))

    def on_string_content(self, node: Node) -> Value:
        return text_of(node).replace("{{", "{").replace("}}", "}")

    def on_interpolation(self, node: Node) -> Value:
        return self.value(child_nodes(node)[1])

    def on_member_access_expression(self, node: Node) -> Value:
        if text_of(node).lower() == "string.empty":
            return ""
        return Member(self.field(node, "expression"), field_text(node, "name").partition("<")[0])

    def on_invocation_expression(self, node: Node) -> Value:
        if field_text(node, "function") == "nameof":
            return text_of(self.arguments(node).get(0)).rpartition(".")[2]
        callee = self.field(node, "function")
        # The methods that configure a group of routes return the group.
        if isinstance(callee, Member) and callee.name != "MapGroup" and not _is_class(callee.owner):
            return callee.owner
        return self.call(node, callee)


def extension_receiver(method: str) -> Value:
    """Returns the value that stands for `this` in an extension method, whichever file calls it."""
    return Shared(f"receiver of {method}")


def _is_class(value: Value) -> bool:
    return isinstance(value, Member) and isinstance(value.owner, FileNamed) and value.name[:1].isupper()


BINDINGS = FileReader("csharp bindings", PATHS, lambda source: CSharpEvaluator(source).bindings())
