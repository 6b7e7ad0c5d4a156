"""Tells whether an edit only reformats a file, by comparing its syntax before and after."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.syntax import syntax_tree
from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileDiff, FileStatus, Side

# Python's grammar has different names for these with and without their brackets.
_SAME_AS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
_CLOSING_BRACKETS = (")", "]", "}")


def only_reformats(file: FileDiff, workspace: Workspace) -> bool:
    """Returns True if the edit changes nothing but spacing, redundant brackets, trailing commas or the kind of quotes.

    It is False for a file that cannot be parsed, because spacing can matter there.
    """
    if file.status is not FileStatus.MODIFIED or file.note or file.opaque:
        return False
    versions = []
    for side in Side:
        # Not `workspace.lines`: with its secrets masked, a changed secret would look unchanged.
        content = workspace.tree(side).read([file.path]).get(file.path)
        tree = syntax_tree(file.path, content) if content is not None else None
        if not tree or tree.root.has_error:
            return False
        versions.append(list(_structure(tree.root, tree.source)))
    return versions[0] == versions[1]


def _structure(root: Node, source: bytes) -> Iterator[tuple[str, int, bytes]]:
    """Yields the type, depth and text of each node. The depths keep the meaning that brackets and indentation give."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        children = [child for child in node.children if not _is_layout(child, node)]
        # In JavaScript, brackets around an optional chain end it.
        if node.type == "parenthesized_expression" and b"?." not in (node.text or b""):
            stack += [(child, depth) for child in reversed(children)]
            continue
        kind = _SAME_AS.get(node.type, node.type)
        if node.type in ("'", '"', "string_start", "string_end"):
            yield "quote", depth, (node.text or b"").replace(b"'", b'"')
        else:
            yield kind, depth, _own_text(node, source)
        stack += [(child, depth + 1) for child in reversed(children)]


def _is_layout(child: Node, parent: Node) -> bool:
    if child.type == ",":
        following = child.next_sibling
        # In Python, `x[a,]` indexes with a tuple.
        return following is not None and following.type in _CLOSING_BRACKETS and parent.type != "subscript"
    return child.type in ("(", ")", "line_continuation")


def _own_text(node: Node, source: bytes) -> bytes:
    """Returns the text of a node that none of its children covers. Spacing counts only in a leaf or a string."""
    starts = [node.start_byte, *(child.end_byte for child in node.children)]
    ends = [*(child.start_byte for child in node.children), node.end_byte]
    gaps = [source[start:end] for start, end in zip(starts, ends, strict=True)]
    is_literal = node.type != "concatenated_string" and ("string" in node.type or "heredoc" in node.type)
    if is_literal or not node.children:
        return b"\0".join(gaps)
    return b"".join(gap.strip() for gap in gaps)
