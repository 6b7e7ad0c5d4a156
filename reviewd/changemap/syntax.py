"""Parses a source file into a tree-sitter syntax tree."""

import codecs
from functools import cache
from importlib import import_module
from typing import NamedTuple

import tree_sitter

from reviewd.changemap.language import Language
from reviewd.changemap.languages import language_of, suffix_of

_OTHER_GRAMMARS = {".cs": "tree_sitter_c_sharp", ".rb": "tree_sitter_ruby", ".kt": "tree_sitter_kotlin"}


class SyntaxTree(NamedTuple):
    """A parsed file. Its lines are those of the file, but byte offsets are into `source`, which may differ from it."""

    root: tree_sitter.Node
    source: bytes
    grammar: tree_sitter.Language


def syntax_tree(path: str, content: bytes) -> SyntaxTree | None:
    """Parses a file with the grammar that its suffix selects. Returns None if there is no grammar for it."""
    language = language_of(path)
    if language:
        return parse_tree(language, suffix_of(path), content)
    if module := _OTHER_GRAMMARS.get(suffix_of(path)):
        source = content.removeprefix(codecs.BOM_UTF8)
        grammar = _other_grammar(module)
        return SyntaxTree(tree_sitter.Parser(grammar).parse(source).root_node, source, grammar)
    return None


def parse_tree(language: Language, suffix: str, content: bytes) -> SyntaxTree:
    """Parses source code. If it has syntax errors that the language's `respell` removes, that version is used."""
    source = content.removeprefix(codecs.BOM_UTF8)
    grammar = _grammar(language, suffix)
    parser = tree_sitter.Parser(grammar)
    tree = SyntaxTree(parser.parse(source).root_node, source, grammar)
    if not tree.root.has_error:
        return tree
    respelt = language.respell(source)
    if respelt == source:
        return tree
    second = SyntaxTree(parser.parse(respelt).root_node, respelt, grammar)
    return tree if second.root.has_error else second


@cache
def _other_grammar(module: str) -> tree_sitter.Language:
    return tree_sitter.Language(import_module(module).language())


@cache
def _grammar(language: Language, suffix: str) -> tree_sitter.Language:
    return tree_sitter.Language(language.grammar(suffix))
