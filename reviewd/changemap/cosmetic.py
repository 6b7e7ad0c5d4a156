"""Recognises edits that are less than they seem: of comments, imports or formatting, or a definition now imported."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from reviewd.changemap.edits import SymbolEdit, SymbolVersion
from reviewd.changemap.facts import FILE
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.syntax import MARKUP_SUFFIXES, syntax_tree
from reviewd.changemap.tokens import SyntaxToken, TokenReader, token_reader
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import Side

MAX_COMPARED_BYTES = 1_000_000
"""Once this much source has been parsed for it, the remaining edits are taken to alter code."""


def describe_edits(index: CodeIndex, nodes: Sequence[Node]) -> list[Node]:
    """Returns the nodes with `is_cosmetic`, `is_now_imported` and `was_imported` set."""
    comparer = _VersionComparer()

    def described(node: Node) -> Node:
        if node.change is Mark.REMOVED and _is_imported(index, node, Side.NEW):
            return node.but(is_now_imported=True)
        if node.change is Mark.ADDED and _is_imported(index, node, Side.OLD):
            return node.but(was_imported=True)
        edit = index.edit_with_id(node.id) if node.change is Mark.CHANGED else None
        return node.but(is_cosmetic=True) if edit and comparer.is_cosmetic(edit) else node

    product = {node.id: described(node) for node in nodes if not node.test}
    # Tests are drawn only where no other function or type changes, and only then worth parsing again.
    if any(_is_changed_code(node) for node in product.values()):
        return [product.get(node.id, node) for node in nodes]
    return [product.get(node.id) or described(node) for node in nodes]


def _is_changed_code(node: Node) -> bool:
    return node.kind is not NodeKind.FILE and node.change is not Mark.UNCHANGED and not node.is_cosmetic


def _is_imported(index: CodeIndex, node: Node, side: Side) -> bool:
    """Whether the node's file imports its name at one commit, on a line that the change edits."""
    diff = index.workspace.file(node.path)
    if diff is None or node.kind is NodeKind.FILE or "." in node.name:
        return False
    snapshot, mark = (index.head, "+") if side is Side.NEW else (index.base, "-")
    file = snapshot.files.get(diff.path_on(side))
    if file is None or not file.mentions(node.name):
        return False
    name = re.compile(rb"(?:import|use|[{,:])\s*%b\s*(?:[,;}]|from\b|$)" % re.escape(node.name.encode()))
    edited = (line.text.encode(errors="replace") for line in diff.lines() if line.mark == mark)
    if not any(name.search(b"," + text) for text in edited):
        return False
    return any(node.name in one.names or name.search(file.lines[one.line - 1]) for one in file.facts.imports)


class _VersionComparer:
    """Compares the two versions of a symbol. It keeps the trees of the last file, so ask file by file."""

    def __init__(self) -> None:
        self._readers: dict[SourceFile, TokenReader | None] = {}
        self._bytes_left = MAX_COMPARED_BYTES

    def is_cosmetic(self, edit: SymbolEdit) -> bool:
        """Whether only comments, imports or formatting differ. The edit of a file's top level stands for the file."""
        if not edit.old or not edit.new or edit.has_moved:
            return False
        files = (edit.old.main.file, edit.new.main.file)
        has_other_edits = bool(edit.diff.old_path or edit.diff.note) or files[1].suffix in MARKUP_SUFFIXES
        if (edit.definition.number == FILE and has_other_edits) or any(file.facts.broken for file in files):
            return False
        if files[1] not in self._readers:
            self._readers = {file: self._parse(file) for file in files}
        old_reader, new_reader = (self._readers[file] for file in files)
        if not old_reader or not new_reader:
            return False
        pairs = zip_longest(_tokens_of(edit.old, old_reader), _tokens_of(edit.new, new_reader))
        return all(old == new for old, new in pairs)

    def _parse(self, file: SourceFile) -> TokenReader | None:
        blobs = file.snapshot.blobs
        content = blobs.content(file)
        self._bytes_left -= len(content)
        tree = syntax_tree(file.path, content, blobs.trees) if self._bytes_left >= 0 else None
        return token_reader(tree, file.suffix) if tree else None


def _tokens_of(version: SymbolVersion, reader: TokenReader) -> Iterator[SyntaxToken]:
    """Yields the tokens on a symbol's own lines, or all those of a file."""
    for definition in version.definitions:
        file = definition.file
        if definition.number == FILE:
            yield from (token for _, token in reader.tokens(range(reader.root.end_point.row + 2)))
            continue
        lines = range(definition.symbol.line, definition.symbol.end_line + 1)
        for line, token in reader.tokens(lines):
            if line in lines and file.symbol_at(line) == definition.number:
                yield token
