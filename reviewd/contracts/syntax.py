"""One file's content and syntax tree, as a framework's reader sees them."""

import codecs
from collections.abc import Iterator
from functools import cache, cached_property

import tree_sitter
from tree_sitter import Node

from reviewd.changemap.syntax import KeptTrees, SyntaxTree, syntax_tree


class UnreadableFile(Exception):
    """A reader cannot understand a file. The message says why, and is shown to the person."""


class SourceText:
    """A file's path and content. It is parsed on the first use of `root` or `matches`."""

    def __init__(self, path: str, content: bytes, trees: KeptTrees | None = None) -> None:
        self._trees = trees
        self.path = path
        self.content = content.removeprefix(codecs.BOM_UTF8)
        self.syntax_errors = 0
        """How many the parser found; 0 until the file is parsed."""

    @cached_property
    def text(self) -> str:
        return self.content.decode("utf-8", "replace")

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    @property
    def root(self) -> Node:
        return self._tree.root

    def matches(self, query: str, within: Node | None = None) -> Iterator[dict[str, Node]]:
        """Yields each match of a tree-sitter query, as the first node of each of its captures."""
        cursor = tree_sitter.QueryCursor(_compile(self._tree.grammar, query))
        for _, captures in cursor.matches(within or self.root):
            yield {name: nodes[0] for name, nodes in captures.items()}

    @cached_property
    def _tree(self) -> SyntaxTree:
        tree = syntax_tree(self.path, self.content, self._trees)
        if tree is None:
            raise UnreadableFile("there is no grammar for this kind of file")
        self.syntax_errors = _count_errors(tree.root)
        return tree


def text_of(node: Node | None) -> str:
    """Returns a node's source text, or "" for None."""
    return node.text.decode("utf-8", "replace") if node and node.text else ""


def field_text(node: Node, field: str) -> str:
    """Returns the source text of a node's field, or "" if it has no such field."""
    return text_of(node.child_by_field_name(field))


def ancestors(node: Node) -> Iterator[Node]:
    """Yields the nodes around a node, from the nearest to the root."""
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def _count_errors(root: Node) -> int:
    count = 0
    pending = [root] if root.has_error else []
    while pending:
        faulty_children = [child for child in pending.pop().children if child.has_error]
        count += not faulty_children
        pending += faulty_children
    return count


@cache
def _compile(grammar: tree_sitter.Language, query: str) -> tree_sitter.Query:
    return tree_sitter.Query(grammar, query)
