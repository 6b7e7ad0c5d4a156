"""The edited rows of each changed symbol and file in "Before and after", and the names that tell them apart."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from reviewd.changemap.headings import SymbolsByLine
from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.diagrams.before_after import BeforeAfterDiagram
from reviewd.pages.diagrams.box_names import telling_path
from reviewd.pages.diagrams.graph import lines
from reviewd.pages.edit_rows import MovedTexts, has_word, rows_by_node, weigh
from reviewd.pages.realigning import RealignedFile
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import Side

MAX_EXAMINED_NODES = 60
MAX_EXAMINED_LINES = 20_000
MAX_REALIGNED_ROWS = 3_000

_STRING = re.compile(r"""(["']).*?\1(:)?""")

FindFile = Callable[[str], ShownFile | None]


@dataclass
class NodeEdit:
    """A node's edited rows, and the diff that they are in."""

    node: Node
    file: ShownFile
    rows: list[DiffRow]
    foreign: set[DiffRow]
    """The rows of context that are in another changed symbol."""

    @property
    def respaced(self) -> set[int | None]:
        return self.file.respaced if isinstance(self.file, RealignedFile) else set()

    @property
    def hides_whitespace(self) -> bool:
        return any(row.new in self.respaced for span in self.file.spanning(self.rows) for row in span)

    @property
    def worded_rows(self) -> int:
        return sum(map(has_word, self.rows))

    @cached_property
    def texts(self) -> list[tuple[str, str]]:
        return [(row.kind, row.text.strip()) for row in self.rows if row.text.strip()]

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """The rows without their strings, apart from keys. The translations of one text have the same shape."""
        return tuple(kind + _STRING.sub(lambda match: match[0] if match[2] else "", text) for kind, text in self.texts)


class NodeEdits:
    def __init__(self, diagram: BeforeAfterDiagram, file: FindFile) -> None:
        self._candidates = diagram.edits
        self._file = file
        self._nodes_in = defaultdict(list)
        for node in {node.id: node for node in (*diagram.changed_nodes, *diagram.edits)}.values():
            if node.kind is not NodeKind.TABLE and not node.repo:
                self._nodes_in[node.path].append(node)
        self._rows_in: dict[ShownFile, dict[str, list[DiffRow]]] = {}
        self._realigned: dict[tuple[ShownFile, bool], RealignedFile] = {}
        self._symbols: dict[str, SymbolsByLine] = {}
        self.examined = self._examine_candidates()

    def name_of(self, node: Node) -> str:
        """Returns a name that tells a node from the others."""
        file_name = telling_path(node.path, list(self._nodes_in))
        if node.kind is NodeKind.FILE:
            return f"the rest of {file_name}" if self.is_part_of_file(node) else file_name
        has_namesake = any(other.name == node.name and other is not node for other in self._candidates)
        return f"{node.name} in {file_name}" if has_namesake else node.name

    def path_of(self, node: Node) -> str:
        """Returns a file's name with its first folder and its last, or one that tells it from another of that name."""
        telling = telling_path(node.path, list(self._nodes_in))
        ending = telling if "/" in telling else "/".join(node.path.split("/")[-2:])
        first_folder = node.path.partition("/")[0]
        if node.path in (ending, f"{first_folder}/{ending}"):
            return node.path
        return ending if ending.startswith(f"{first_folder}/…") else f"{first_folder}/…/{ending}"

    def is_part_of_file(self, node: Node) -> bool:
        return node.kind is NodeKind.FILE and len(self._nodes_in[node.path]) > 1

    def is_part(self, node: Node) -> bool:
        """Whether a file or a type has changed symbols that are edits of their own."""
        members = (other for other in self._nodes_in[node.path] if other.name.startswith(f"{node.name}."))
        return self.is_part_of_file(node) or any(members)

    def sized(self, node: Node) -> Node:
        """Returns a node with the size of its rows in git's diff. The map's may count lines in another file."""
        file = self._file(node.path)
        if not file:
            return node
        rows = self._edit_of(node, file).rows
        added = sum(row.kind == "added" for row in rows)
        return node.but(added=added, removed=len(rows) - added)

    def has_edit(self, node: Node) -> bool:
        """Blank lines between a file's symbols are no edit. A node that was not examined may have one."""
        edit = self.examined.get(node.id)
        return edit is None or bool(edit.texts if self.is_part_of_file(node) else edit.rows)

    def weigh(self) -> dict[str, dict[DiffRow, float]]:
        """Returns the weighty rows of the examined nodes, by their ids."""
        files = filter(None, dict.fromkeys(map(self._file, self._nodes_in)))
        moved = MovedTexts(list(files))
        return {node_id: weigh(edit.rows, edit.file, edit.node, moved) for node_id, edit in self.examined.items()}

    def _examine_candidates(self) -> dict[str, NodeEdit]:
        edits = {}
        examined_lines = 0
        for node in self._candidates[:MAX_EXAMINED_NODES]:
            if (file := self._file(node.path)) and examined_lines < MAX_EXAMINED_LINES:
                examined_lines += lines(node)
                edits[node.id] = self._clearest_edit(node, file)
        return edits

    def _clearest_edit(self, node: Node, file: ShownFile) -> NodeEdit:
        """Returns git's edit, unless that is longer than a new comparison or runs through another symbol.

        A change of whitespace alone stays an edit.
        """
        edit = self._edit_of(node, file)
        has_both_sides = (node.change is Mark.CHANGED and not node.overload_change) or node.keeps_most_lines
        if not has_both_sides or file.row_count > MAX_REALIGNED_ROWS:
            return edit
        realigned = self._edit_of(node, self._realign(file, node))
        is_split = _has_whole_old_text(node, file) and any(map(has_word, edit.foreign))
        return realigned if realigned.worded_rows and (is_split or realigned.worded_rows < edit.worded_rows) else edit

    def _realign(self, file: ShownFile, node: Node) -> RealignedFile:
        """A symbol that comes or goes has no text of its own on the other side, so any symbol's lines may match."""
        by_symbol = node.change is Mark.CHANGED
        if (file, by_symbol) not in self._realigned:
            owner = partial(self._owner_id, node.path) if by_symbol else lambda side, line: None
            self._realigned[file, by_symbol] = RealignedFile(file, owner)
        return self._realigned[file, by_symbol]

    def _edit_of(self, node: Node, file: ShownFile) -> NodeEdit:
        if file not in self._rows_in:
            self._rows_in[file] = rows_by_node(file, self._symbols_in(node.path))
        rows = self._rows_in[file].get(node.path if node.kind is NodeKind.FILE else node.id, [])
        context = (row for span in file.spanning(rows) for row in span if not row.edit)
        foreign = {row for row in context if self._owner_id(node.path, Side.NEW, row.line) not in (None, node.id)}
        return NodeEdit(node, file, rows, foreign)

    def _owner_id(self, path: str, side: Side, line: int) -> str | None:
        symbols = self._symbols_in(path)
        owner = symbols.at_head(line) if side is Side.NEW else symbols.at_base(line, previous=-1)
        return owner.id if owner else None

    def _symbols_in(self, path: str) -> SymbolsByLine:
        if path not in self._symbols:
            nodes = [node for node in self._nodes_in[path] if node.kind is not NodeKind.FILE]
            self._symbols[path] = SymbolsByLine(nodes)
        return self._symbols[path]


def _has_whole_old_text(node: Node, file: ShownFile) -> bool:
    """Whether the diff has all of a function's old lines. Otherwise those that it loses cannot all be shown."""
    if node.kind is not NodeKind.FUNCTION or not node.old_lines:
        return False
    return bool(file.diff.texts_between(Side.OLD, *node.old_lines))
