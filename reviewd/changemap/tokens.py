"""Lists a syntax tree as tokens that a formatter leaves the same. Code with equal tokens does the same."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.literals import jsx_text, number_value, python_string, script_string, with_one_quote_style
from reviewd.changemap.syntax import SyntaxTree

_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)")
_IMPORT = re.compile(r"(future_)?import_(from_)?(statement|declaration)|use_declaration|using_directive")
_LITERAL = re.compile(r"string|heredoc|regex|char|text_block")
_CLOSERS = (")", "]", "}", ">")
_MAY_BE_TUPLE = re.compile(r"tuple|subscript|token_tree|destructur")
_PYTHON_TUPLES = ("tuple", "expression_list", "tuple_pattern", "pattern_list")
_PARENTHESES = ("parenthesized_expression", "parenthesized_type")
_OPERATION = re.compile(
    r".*_operator|await|lambda|yield|attribute|subscript|call|.*_splat|as_pattern|arrow_function"
    r"|(?!parenthesized_|jsx_).*_expression|(?!parenthesized_|object_|generic_|predefined_|literal_).*_type"
)
_POSTFIX = ("attribute", "subscript", "call", "member_expression", "subscript_expression", "call_expression")
_CONDITIONALS = ("conditional_expression", "ternary_expression", "conditional_type")
_PLAIN_OPERATORS = {"+", "-", "*", "/", "//", "%", "==", "!=", "===", "!==", "&&", "||", "!", "and", "or", "not"}


class SyntaxToken(NamedTuple):
    depth: int
    type: str
    text: bytes


class _Text(NamedTuple):
    """The text between two children of a JSX element."""

    line: int
    value: bytes


def token_reader(tree: SyntaxTree, suffix: str) -> "TokenReader":
    reader = _PythonReader if suffix == ".py" else _ScriptReader if _SCRIPT.fullmatch(suffix) else TokenReader
    return reader(tree)


class TokenReader:
    """Reads one file. It knows what is style in every language: spacing, comments and trailing commas."""

    def __init__(self, tree: SyntaxTree) -> None:
        self.root = tree.root
        self.source = tree.source
        self._children: dict[int, list[Node | _Text]] = {}

    def tokens(self, lines: range) -> Iterator[tuple[int, SyntaxToken]]:
        """Yields each syntax node that starts on these lines, with its line. Comments and imports are left out."""
        waiting = [(child, 0) for child in reversed(self._children_on(self.root, lines))]
        while waiting:
            node, depth = waiting.pop()
            if isinstance(node, _Text):
                yield node.line, SyntaxToken(depth, "text", node.value)
                continue
            line = node.start_point.row + 1
            if self.is_ignored(node):
                continue
            if inner := self.wrapped(node):
                waiting.append((inner, depth))
            elif literal := self.literal(node):
                yield line, SyntaxToken(depth, *literal)
            else:
                if line in lines:
                    yield line, SyntaxToken(depth, self.type_of(node), self.own_text(node))
                waiting += [(child, depth + 1) for child in reversed(self._children_on(node, lines))]

    def _children_on(self, node: Node, lines: range) -> list[Node | _Text]:
        """Returns the children that overlap some lines. Each of a file's symbols asks this of the nodes around it."""
        if node.id not in self._children:
            self._children[node.id] = self.children(node)
        children = self._children[node.id]
        if node.type == "jsx_element":  # Its texts all have its own first line, so the children are not in order.
            return [child for child in children if isinstance(child, _Text) or _overlaps(child, lines)]
        start = bisect_left(children, lines.start, key=lambda child: _lines_of(child)[1])
        return children[start : bisect_left(children, lines.stop, key=lambda child: _lines_of(child)[0])]

    def is_ignored(self, node: Node) -> bool:
        if node.type == ",":
            return _is_trailing_comma(node)
        if "comment" in node.type:
            return not self.text(node).startswith(b"//go:")  # Those instruct Go's compiler.
        return bool(_IMPORT.fullmatch(node.type))

    def wrapped(self, node: Node) -> Node | None:
        """Returns the node inside, if this one adds nothing to it."""
        return None

    def literal(self, node: Node) -> tuple[str, bytes] | None:
        """Returns the type and the value of a node that is compared whole."""
        if node.is_named and _LITERAL.search(node.type):
            return node.type, with_one_quote_style(self.text(node))
        return None

    def type_of(self, node: Node) -> str:
        return node.type

    def children(self, node: Node) -> list[Node | _Text]:
        return [*node.children]

    def own_text(self, node: Node) -> bytes:
        """Returns the words of a node that are in none of its children."""
        starts = [node.start_byte, *(child.end_byte for child in node.children)]
        ends = [*(child.start_byte for child in node.children), node.end_byte]
        gaps = (self.source[start:end] for start, end in zip(starts, ends, strict=True))
        return b" ".join(word for gap in gaps for word in gap.split())

    def text(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]


class _PythonReader(TokenReader):
    def is_ignored(self, node: Node) -> bool:
        if node.type == "expression_statement":
            first = node.children[0]
            is_string = node.child_count == 1 and first.type == "string"
            return is_string and all(child.type != "interpolation" for child in first.children)
        if node.type == "argument_list" and _parent_type(node) == "class_definition":
            return not _operands(node)
        if node.type in ("(", ")", ",") and _parent_type(node) in (*_PYTHON_TUPLES, "with_clause"):
            return True
        return node.type in (";", "line_continuation") or super().is_ignored(node)

    def wrapped(self, node: Node) -> Node | None:
        # The grammar calls the target of `(a) = b` a tuple.
        if node.type == "tuple_pattern" and all(child.type != "," for child in node.children):
            return next(iter(_operands(node)), None)
        return _in_redundant_parentheses(node)

    def literal(self, node: Node) -> tuple[str, bytes] | None:
        if node.type in ("string", "concatenated_string"):
            return python_string([node] if node.type == "string" else _operands(node))
        if node.type in ("integer", "float"):
            text = self.text(node)
            return node.type, number_value(text) if node.type == "float" else text.lower()
        return ("type", b" ".join(self._words(node))) if node.type == "type" else None

    def type_of(self, node: Node) -> str:
        return "tuple" if node.type in _PYTHON_TUPLES else node.type

    def _words(self, annotation: Node) -> Iterator[bytes]:
        """The grammar has one kind of tree for an annotation, and another for the same in parentheses."""
        waiting = [annotation]
        while waiting:
            node = waiting.pop()
            if node.type in _PARENTHESES and _parent_type(node) == "type":
                waiting += _operands(node)
            elif node.type == "string":
                yield repr(python_string([node])).encode()
            elif node.children:
                waiting += reversed(node.children)
            elif not super().is_ignored(node):
                yield self.text(node)


class _ScriptReader(TokenReader):
    def is_ignored(self, node: Node) -> bool:
        if node.type == ";":
            return _parent_type(node) != "for_statement"
        if node.type == "empty_statement":
            return _parent_type(node) in ("program", "statement_block")
        if node.type == "arguments" and _parent_type(node) == "new_expression":
            return not _operands(node)
        is_separator = node.type == "," and _parent_type(node) in ("object_type", "interface_body")
        return is_separator or super().is_ignored(node)

    def wrapped(self, node: Node) -> Node | None:
        if node.type == "formal_parameters" and _parent_type(node) == "arrow_function":
            parameter = _only_operand(node)
            name = parameter and (parameter.children[0] if parameter.child_count == 1 else parameter)
            return name if name and name.type == "identifier" else None
        if node.type == "union_type":  # A leading `|`
            return _only_operand(node)
        return _in_redundant_parentheses(node)

    def literal(self, node: Node) -> tuple[str, bytes] | None:
        if node.type == "string":
            content = self.text(node)[1:-1]
            return "string", content if _parent_type(node) == "jsx_attribute" else script_string(content)
        if node.type == "property_identifier" and _parent_type(node) in ("pair", "pair_pattern", "property_signature"):
            return "string", self.text(node)
        if node.type == "number" and node.is_named:
            return "number", number_value(self.text(node))
        return super().literal(node)

    def children(self, node: Node) -> list[Node | _Text]:
        if node.type != "jsx_element":
            return [*node.children]
        children: list[Node | _Text] = []
        position, text = node.start_byte, b""
        for child in node.children:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            text += jsx_text(self.source[position : child.start_byte])
            position = child.end_byte
            if self.text(child) in (b'{" "}', b"{' '}"):
                text += b" "
            else:
                children += [_Text(node.start_point.row + 1, text), child]
                text = b""
        return children

    def own_text(self, node: Node) -> bytes:
        return b"" if node.type == "jsx_element" else super().own_text(node)


def _parent_type(node: Node) -> str:
    return node.parent.type if node.parent else ""


def _operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def _only_operand(node: Node) -> Node | None:
    operands = _operands(node)
    return operands[0] if len(operands) == 1 else None


def _is_trailing_comma(comma: Node) -> bool:
    """Whether a comma ends a list and means nothing. It does in `(a,)`, `a[b,]` and `[,]`."""
    following = comma.next_sibling
    while following and following.is_extra:
        following = following.next_sibling
    if not comma.parent or not following or following.type not in _CLOSERS:
        return False
    before = [child.type for child in comma.parent.children if child.end_byte < comma.end_byte and not child.is_extra]
    if not before or before[-1] in (",", "["):
        return False
    return "," in before or not _MAY_BE_TUPLE.search(comma.parent.type)


def _in_redundant_parentheses(node: Node) -> Node | None:
    """Returns what parentheses enclose, if the shape of the tree says all that they do.

    The grammars rank some rare operators otherwise than the languages, so parentheses between those are kept.
    """
    inner = _only_operand(node) if node.type in _PARENTHESES else None
    outer = node.parent
    if not inner or not outer:
        return None
    while outer.type in _PARENTHESES and outer.parent:
        outer = outer.parent
    if inner.type == "string" and outer.type == "expression_statement":
        return None  # Without them it may be "use strict".
    if not _OPERATION.fullmatch(inner.type) or not _OPERATION.fullmatch(outer.type):
        return inner
    if inner.type in _POSTFIX:
        ends_optional_chain = b"?." in (inner.text or b"") and outer.type in (*_POSTFIX, "non_null_expression")
        return None if ends_optional_chain or outer.type == "new_expression" else inner
    if outer.type in ("arrow_function", "assignment_expression", "augmented_assignment_expression"):
        return inner
    if outer.type == "ternary_expression" and inner.type == "binary_expression":
        return inner
    return inner if _is_plain_operation(inner) and _is_plain_operation(outer) else None


def _is_plain_operation(node: Node) -> bool:
    if node.type in (*_CONDITIONALS, "comparison_operator", "not_operator"):
        return True
    operator = node.child_by_field_name("operator")
    return operator is not None and operator.type in _PLAIN_OPERATORS


def _lines_of(node: Node | _Text) -> tuple[int, int]:
    """Returns the first and the last line."""
    if isinstance(node, _Text):
        return node.line, node.line
    return node.start_point.row + 1, node.end_point.row + 1


def _overlaps(node: Node, lines: range) -> bool:
    first, last = _lines_of(node)
    return first < lines.stop and last >= lines.start
