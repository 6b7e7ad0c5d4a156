"""Reads calls, annotations and string literals in the same way in every language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of

STRING_TYPES = frozenset(
    {
        "string",
        "template_string",
        "string_literal",
        "raw_string_literal",
        "interpreted_string_literal",
        "verbatim_string_literal",
        "interpolated_string_expression",
        "multiline_string_literal",
        "encapsed_string",
        "heredoc_body",
    }
)
_CALL_TYPES = frozenset({"call", "call_expression", "invocation_expression", "method_invocation"})
_ANNOTATION_TYPES = frozenset({"annotation", "marker_annotation", "attribute"})
_NAMED_ARGUMENT_TYPES = frozenset({"keyword_argument", "pair", "element_value_pair"})
_RECEIVER_FIELDS = ("receiver", "object", "operand", "expression")
_MEMBER_FIELDS = ("attribute", "property", "field", "name")
_CODE_IN_STRING_TYPES = ("interpolation", "template_substitution")
_QUOTED = re.compile(r"""[\w@$]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)


@dataclass(frozen=True)
class CallSyntax:
    """A call, or an annotation with its arguments."""

    node: Node
    name: str
    receiver: Node | None = None
    type_argument: str = ""
    arguments: list[Node] = field(default_factory=list)
    options: dict[str, Node] = field(default_factory=dict)
    """The arguments that are passed by name."""

    @property
    def line(self) -> int:
        return line_of(self.node)

    def argument(self, position: int | None, *names: str) -> Node | None:
        """Returns the argument that is passed under one of these names, or else at this position."""
        for name in names:
            if name in self.options:
                return self.options[name]
        return self.arguments[position] if position is not None and position < len(self.arguments) else None

    def string(self, position: int | None, *names: str) -> str | None:
        return string_of(self.argument(position, *names))

    def flag(self, name: str) -> bool | None:
        """Returns a named argument if it is a boolean literal."""
        return {"true": True, "false": False}.get(text_of(self.options.get(name)).lower())


def descendants(node: Node) -> Iterator[Node]:
    """Yields a node and the named nodes in it, in the order of the source."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def string_of(node: Node | None) -> str | None:
    """Returns what stands between a string's quotes, or a Ruby symbol's name. Escapes are left as they are."""
    if node is None:
        return None
    if node.type in ("simple_symbol", "bare_symbol", "bare_string"):
        return text_of(node).removeprefix(":")
    if node.type == "heredoc_body":
        return text_of(node).rpartition("\n")[0]
    quoted = _QUOTED.fullmatch(text_of(node)) if node.type in STRING_TYPES else None
    return quoted[2] if quoted else None


def named_values(node: Node | None) -> dict[str, Node]:
    """Returns the entries of a dictionary, hash or object literal, or the named arguments in a list of arguments."""
    values = {}
    for child in child_nodes(node):
        parts = child_nodes(child)
        is_labelled = child.type in ("argument", "attribute_argument") and len(parts) == 2
        if (child.type in _NAMED_ARGUMENT_TYPES or is_labelled) and parts:
            values[string_of(parts[0]) or text_of(parts[0])] = parts[-1]
    return values


def call_of(node: Node | None) -> CallSyntax | None:
    if node is None or node.type not in _CALL_TYPES:
        return None
    callee = node.child_by_field_name("function")
    if callee is None:  # Ruby and Java have the receiver and the name on the call itself.
        receiver = _first_field(node, _RECEIVER_FIELDS)
        name = _first_field(node, ("method", "name"))
    else:
        receiver = _first_field(callee, _RECEIVER_FIELDS)
        name = _first_field(callee, _MEMBER_FIELDS) if receiver else callee
    return _call(node, text_of(name), receiver, node.child_by_field_name("arguments"))


def calls_in(node: Node) -> Iterator[CallSyntax]:
    return filter(None, map(call_of, descendants(node)))


def call_chain(node: Node | None) -> list[CallSyntax]:
    """Returns the calls of `a().b().c()`, first to last."""
    chain = []
    while call := call_of(node):
        chain.append(call)
        node = call.receiver
    return chain[::-1]


def annotations_of(declaration: Node) -> dict[str, CallSyntax]:
    """Returns the Java annotations or C# attributes of a declaration, by their unqualified names."""
    holders = [child for child in declaration.named_children if child.type in ("modifiers", "attribute_list")]
    found = {}
    for node in (node for holder in holders for node in holder.named_children if node.type in _ANNOTATION_TYPES):
        arguments = next((child for child in node.named_children if child.type.endswith("argument_list")), None)
        name = field_text(node, "name").rpartition(".")[2]
        found[name] = _call(node, name, None, arguments)
    return found


class SourceMatch(NamedTuple):
    groups: dict[str, str]
    """The pattern's named groups. One that took no part in the match is empty."""
    node: Node
    """The smallest node at the start of the match."""
    line: int
    """The line on which the match ends."""


def source_matches(source: SourceText, pattern: str) -> Iterator[SourceMatch]:
    """Yields the matches of a regular expression. A file that has none is not parsed."""
    if not re.search(pattern.encode(), source.content):
        return
    # The parser may have been given other bytes than the file's, such as only the script of a Vue file.
    root = source.root
    text = root.text or b""
    line, counted = line_of(root), 0
    for match in re.finditer(pattern.encode(), text):
        line += text.count(b"\n", counted, match.end())
        counted = match.end()
        # A match that starts with a string of its own, as `"A" in os.environ` does, is placed by its end.
        offset = root.start_byte + (match.end() - 1 if match[0].startswith((b'"', b"'")) else match.start())
        groups = {name: (value or b"").decode() for name, value in match.groupdict().items()}
        yield SourceMatch(groups, root.descendant_for_byte_range(offset, offset + 1) or root, line)


def code_matches(source: SourceText, pattern: str) -> Iterator[SourceMatch]:
    """Yields the matches of a regular expression that are outside comments and strings."""
    return (match for match in source_matches(source, pattern) if _is_code(match.node))


def _is_code(node: Node) -> bool:
    for each in (node, *ancestors(node)):
        if each.type in _CODE_IN_STRING_TYPES:
            return True
        if each.type in STRING_TYPES or "comment" in each.type:
            return False
    return True


def _call(node: Node, name: str, receiver: Node | None, arguments: Node | None) -> CallSyntax:
    positional = []
    for child in child_nodes(arguments):
        if child.type in ("argument", "attribute_argument"):
            parts = child_nodes(child)
            positional += parts if len(parts) == 1 else []
        elif child.type not in _NAMED_ARGUMENT_TYPES:
            positional.append(child)
    bare_name, _, type_argument = name.partition("<")
    return CallSyntax(node, bare_name, receiver, type_argument.removesuffix(">"), positional, named_values(arguments))


def _first_field(node: Node, names: tuple[str, ...]) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)
