"""Gives strings, numbers and JSX text one spelling, for comparison. Different values never get the same one."""

import re
from collections.abc import Iterable

from tree_sitter import Node

_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)", re.DOTALL)
_DECIMAL = re.compile(rb"(?!0\d)(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_LINE_BREAK = re.compile(rb"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+")


def python_string(strings: Iterable[Node]) -> tuple[str, bytes]:
    """Returns the type and the value of adjacent string literals."""
    kind, value = "string", b""
    for string in strings:
        start, *parts, end = (child.text or b"" for child in string.children)
        prefix = start.lower().rstrip(b"'\"")
        kind = "bytes" if b"b" in prefix else "template" if b"t" in prefix else kind
        for child, text in zip(string.children[1:], parts, strict=False):
            if child.type == "interpolation":
                value += b"\0{%b}\0" % text
                continue
            content = text.replace(b"{{", b"{").replace(b"}}", b"}") if b"f" in prefix else text
            value += content if b"r" in prefix else script_string(content)
        value += end.rstrip(b"'\"")  # The grammar counts a raw string's last backslashes to its closing quote.
    return kind, value


def script_string(content: bytes) -> bytes:
    """Resolves escaped quotes and backslashes. Any other escape stays apart from the text around it."""
    return _ESCAPE.sub(lambda match: match[1] if match[1] in b"'\"\\" else b"\0%b\0" % match[1], content)


def with_one_quote_style(literal: bytes) -> bytes:
    """Which quotes enclose a string matters if it holds a quote, an escape, or what some language interpolates."""
    is_plain = re.fullmatch(rb"""'[^'"\\$#{]*'""", literal)
    return b'"' + literal[1:-1] + b'"' if is_plain else literal


def number_value(literal: bytes) -> bytes:
    """Spells a floating-point number by its value, and any other in lower case."""
    lower = literal.lower()
    return repr(float(lower)).encode() if _DECIMAL.fullmatch(lower) else lower


def jsx_text(source: bytes) -> bytes:
    """Returns text as JSX reads it: a line break is a space between words, and nothing beside a tag."""
    return b" ".join(filter(None, _LINE_BREAK.split(source)))
