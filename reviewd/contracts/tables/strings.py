"""Finds the string literals that may hold SQL."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import STRING_TYPES, source_matches, string_of
from reviewd.contracts.syntax import SourceText, ancestors, text_of

SOURCE_PATHS = r"\.(?:py|[cm]?[jt]sx?|go|java|kt|rs|rb|cs|php)$"

_JOINING_TYPES = (
    "concatenated_string",
    "binary_expression",
    "binary_operator",
    "chained_string",
    "additive_expression",
)
_COMPUTED = "{?}"
_INTERPOLATION = re.compile(r"[$#]?\{[^{}\n']*\}|%[sv]\b")


class StringLiteral(NamedTuple):
    node: Node
    text: str
    """Joined with the strings that are added to it. Each computed part is `{?}`."""
    line: int


def strings_holding(source: SourceText, pattern: str) -> Iterator[StringLiteral]:
    """Yields the strings in which a regular expression is found. Docstrings are left out."""
    end_of_last = 0
    for match in source_matches(source, pattern):
        if match.node.start_byte < end_of_last:
            continue
        node = next((each for each in (match.node, *ancestors(match.node)) if each.type in STRING_TYPES), None)
        if node is None or (node.parent and node.parent.type == "expression_statement"):
            continue
        while node.parent and node.parent.type in _JOINING_TYPES:
            node = node.parent
        end_of_last = node.end_byte
        yield StringLiteral(node, _joined(node), line_of(node))


def _joined(node: Node) -> str:
    text = ""
    row = node.start_point.row
    pending = [node]
    while pending:
        part = pending.pop()
        if part.type in _JOINING_TYPES:
            pending += reversed(child_nodes(part))
            continue
        content = string_of(part)
        text += "\n" * (part.start_point.row - row)
        text += _COMPUTED if content is None else _unescaped(content, text_of(part))
        row = part.end_point.row
    return text


def _unescaped(content: str, literal: str) -> str:
    if literal.startswith(("@", "$@")):
        content = content.replace('""', '"')
    content = re.sub(r"\\[nrt]|\\(?=\n)", " ", content)
    content = re.sub(r"""\\(["'`])""", r"\1", content)
    return _INTERPOLATION.sub(lambda part: part[0] if part[0] == "{}" else _COMPUTED, content)
