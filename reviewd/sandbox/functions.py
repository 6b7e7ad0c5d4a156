"""Finds the lines that run only when a function is called, unlike its signature, which runs when its file loads."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reviewd.changemap.syntax import syntax_tree
from reviewd.git.tree import Tree

_FUNCTION = re.compile(r"function|method|func_literal|constructor")


class _Function(NamedTuple):
    lines: range
    """With its decorators."""
    body: range


class FunctionBodies:
    """The outermost functions in the files of one commit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._functions: dict[str, list[_Function]] = {}

    def within(self, path: str, first: int, last: int) -> set[int]:
        """Returns the lines from `first` to `last` that are in a function's body."""
        return {line for function in self._of(path) for line in function.body if first <= line <= last}

    def around(self, path: str, lines: Iterable[int]) -> set[int]:
        """Returns the body of each function that has one of these lines."""
        wanted = set(lines)
        return {line for function in self._of(path) if not wanted.isdisjoint(function.lines) for line in function.body}

    def _of(self, path: str) -> list[_Function]:
        if path not in self._functions:
            self._functions[path] = self._parse(path)
        return self._functions[path]

    def _parse(self, path: str) -> list[_Function]:
        parsed = syntax_tree(path, self._tree.read([path]).get(path, b""))
        functions = []
        pending = [parsed.root] if parsed else []
        while pending:
            node = pending.pop()
            body = node.child_by_field_name("body") if _FUNCTION.search(node.type) else None
            if not body:
                pending += node.named_children
                continue
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            first, last = body.start_point.row + 1, body.end_point.row + 1
            if first == node.start_point.row + 1 and first < last:  # The signature's line has the opening brace.
                first += 1
            functions.append(_Function(range(whole.start_point.row + 1, last + 1), range(first, last + 1)))
        return functions
