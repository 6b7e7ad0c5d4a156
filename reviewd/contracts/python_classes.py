"""Reads the bases and the assignments of Python classes, for the readers of Python's frameworks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import CallSyntax, call_of, named_values, string_of
from reviewd.contracts.syntax import SourceText, field_text, text_of


class ClassAttribute(NamedTuple):
    name: str
    annotation: str
    value: Node | None
    line: int

    @property
    def call(self) -> CallSyntax | None:
        return call_of(self.value)


@dataclass(frozen=True)
class PythonClass:
    node: Node
    name: str
    qualified_bases: tuple[str, ...]
    keywords: dict[str, Node]
    attributes: dict[str, ClassAttribute]
    meta: dict[str, ClassAttribute]
    """The attributes of its inner `Meta` class."""

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def bases(self) -> tuple[str, ...]:
        return tuple(base.rpartition(".")[2] for base in self.qualified_bases)

    def meta_string(self, name: str) -> str | None:
        return string_of(self.meta[name].value) if name in self.meta else None

    def meta_text(self, name: str) -> str:
        return text_of(self.meta[name].value) if name in self.meta else ""


def python_classes(source: SourceText) -> Iterator[PythonClass]:
    for match in source.matches("(class_definition) @class"):
        node = match["class"]
        superclasses = node.child_by_field_name("superclasses")
        bases = [each for each in child_nodes(superclasses) if each.type != "keyword_argument"]
        body = node.child_by_field_name("body")
        meta = next((each for each in child_nodes(body) if field_text(each, "name") == "Meta"), None)
        yield PythonClass(
            node=node,
            name=field_text(node, "name"),
            qualified_bases=tuple(text_of(base).partition("[")[0] for base in bases),
            keywords=named_values(superclasses),
            attributes=assignments(body),
            meta=assignments(meta.child_by_field_name("body")) if meta else {},
        )


def assignments(block: Node | None) -> dict[str, ClassAttribute]:
    """Returns the names that the statements directly in a block assign or annotate."""
    found = {}
    for statement in child_nodes(block):
        node = statement.named_children[0] if statement.type == "expression_statement" else statement
        if node.type == "assignment":
            name = field_text(node, "left")
            value = node.child_by_field_name("right")
            while value and value.type == "parenthesized_expression":
                value = child_nodes(value)[0]
            found[name] = ClassAttribute(name, field_text(node, "type"), value, line_of(node))
    return found


def field_type(call: CallSyntax) -> str:
    """Returns a Django or peewee field's class with its size: `CharField(32)`."""
    sizes = [
        text_of(call.options[name]) for name in ("max_length", "max_digits", "decimal_places") if name in call.options
    ]
    return f"{call.name}({', '.join(sizes)})" if sizes else call.name
