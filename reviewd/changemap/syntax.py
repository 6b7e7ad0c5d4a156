"""Parses a source file into a tree-sitter syntax tree."""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter

from reviewd.changemap.language import Language
from reviewd.changemap.languages import language_of, suffix_of
from reviewd.git.build_output import is_minified

MARKUP_SUFFIXES = (".vue", ".svelte")
"""Files of markup. Only the code in their `<script>` elements is parsed."""

KEPT_SOURCE_BYTES = 1_000_000
"""How much source `KeptTrees` holds the trees of. A tree takes some thirty times the memory of its source."""

# What is never closed runs to the end, so that no text is scanned twice.
_COMMENT_OR_SCRIPT = re.compile(
    rb"""(?xs) <!-- .*? (?: --> | \Z )
    | <script \b (?P<attributes> (?: [^>"']++ | "[^"]*+"? | '[^']*+'? )*+ ) >? (?P<code> .*? ) (?: </script | \Z )"""
)
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


class SyntaxTree(NamedTuple):
    """A parsed file. Its lines are those of the file, but byte offsets are into `source`, which may differ from it."""

    tree: tree_sitter.Tree
    source: bytes

    @property
    def root(self) -> tree_sitter.Node:
        return self.tree.root_node

    @property
    def grammar(self) -> tree_sitter.Language:
        return self.tree.language

    def error_lines(self) -> Iterator[int]:
        """Yields the numbers of the lines that the parser could not read."""
        pending = [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                yield from range(node.start_point.row + 1, node.end_point.row + 2)
            else:
                pending += [child for child in node.children if child.has_error]


class KeptTrees:
    """Keeps the first trees that a round parses. Those are of the changed files, which several readers need in turn."""

    def __init__(self) -> None:
        self._trees: dict[tuple[str, bytes], SyntaxTree] = {}
        self._room = KEPT_SOURCE_BYTES

    def parse(self, language: Language, suffix: str, source: bytes) -> SyntaxTree:
        if (suffix, source) in self._trees:
            return self._trees[suffix, source]
        tree = parse_tree(language, suffix, source)
        if len(source) <= self._room:
            self._room -= len(source)
            self._trees[suffix, source] = tree
        return tree


def syntax_tree(path: str, content: bytes, trees: KeptTrees | None = None) -> SyntaxTree | None:
    """Parses a file with the grammar that its suffix selects. Returns None if there is no grammar for it."""
    language = language_of(path)
    if language is None:
        return None
    suffix = suffix_of(path)
    parse = trees.parse if trees else parse_tree
    return parse(language, suffix, code_in(suffix, content))


def code_in(suffix: str, content: bytes) -> bytes:
    """Returns a file's code. In a file of markup, all but the scripts is replaced by spaces.

    A minified file has none: its names are a tool's, and all its symbols share a line.
    """
    if is_minified(suffix, content):
        return b""
    source = content.removeprefix(codecs.BOM_UTF8)
    if suffix not in MARKUP_SUFFIXES:
        return source
    code = bytearray(source.translate(_BLANKS))
    for match in _COMMENT_OR_SCRIPT.finditer(source):
        if match["code"] and b"json" not in match["attributes"]:
            code[match.start("code") : match.end("code")] = match["code"]
    return bytes(code)


def parse_tree(language: Language, suffix: str, source: bytes) -> SyntaxTree:
    """Parses code. If it has syntax errors that the language's `respell` removes, that version is used."""
    parser = tree_sitter.Parser(_grammar(language, suffix))
    original = SyntaxTree(parser.parse(source), source)
    if not original.root.has_error:
        return original
    respelt = language.respell(source)
    if respelt == source:
        return original
    second = SyntaxTree(parser.parse(respelt), respelt)
    return original if second.root.has_error else second


@cache
def _grammar(language: Language, suffix: str) -> tree_sitter.Language:
    return tree_sitter.Language(language.grammar(suffix))
