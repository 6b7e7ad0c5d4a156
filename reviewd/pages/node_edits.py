"""The edited rows of each changed symbol and file in "Before and after", and the names that tell them apart."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.diagrams.before_after import BeforeAfterDiagram
from reviewd.pages.diagrams.box_names import telling_path
from reviewd.pages.diagrams.graph import lines
from reviewd.pages.edit_rows import MovedTexts, rows_by_node, weigh
from reviewd.pages.respacing import RespacedFile, without_respacing
from reviewd.records.changemap import Node, NodeKind

MAX_EXAMINED_NODES = 60
MAX_EXAMINED_LINES = 20_000

_STRING = re.compile(r"""(["']).*?\1(:)?""")

FindFile = Callable[[str], ShownFile | None]


@dataclass
class NodeEdit:
    """A node's edited rows, and the diff that they are in."""

    file: ShownFile
    rows: list[DiffRow]

    @property
    def is_respaced(self) -> bool:
        return isinstance(self.file, RespacedFile)

    def sized(self, node: Node) -> Node:
        added = sum(row.kind == "added" for row in self.rows)
        return node.but(added=added, removed=len(self.rows) - added)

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
        self._respaced: dict[ShownFile, ShownFile] = {}
        self.examined = self._examine_candidates()

    def name_of(self, node: Node) -> str:
        """Returns a name that tells a node from the others."""
        file_name = telling_path(node.path, list(self._nodes_in))
        if node.kind is NodeKind.FILE:
            return f"the rest of {file_name}" if self.is_part_of_file(node) else file_name
        has_namesake = any(other.name == node.name and other is not node for other in self._candidates)
        return f"{node.name} in {file_name}" if has_namesake else node.name

    def path_of(self, node: Node) -> str:
        """Returns a file's name with its folder, or with the folder that tells it from another of that name."""
        telling = telling_path(node.path, list(self._nodes_in))
        return telling if "/" in telling else "/".join(node.path.split("/")[-2:])

    def is_part_of_file(self, node: Node) -> bool:
        return node.kind is NodeKind.FILE and len(self._nodes_in[node.path]) > 1

    def sized(self, node: Node) -> Node:
        """Returns a node with the size of its rows in git's diff. The map's may count lines in another file."""
        file = self._file(node.path)
        return self._edit_of(node, file).sized(node) if file else node

    def has_edit(self, node: Node) -> bool:
        """Blank lines between a file's symbols are no edit. A node that was not examined may have one."""
        edit = self.examined.get(node.id)
        return edit is None or bool(edit.texts if self.is_part_of_file(node) else edit.rows)

    def weigh(self) -> dict[str, dict[DiffRow, float]]:
        """Returns the weighty rows of the examined nodes, by their ids."""
        files = filter(None, dict.fromkeys(map(self._file, self._nodes_in)))
        moved = MovedTexts([self._respaced.get(file, file) for file in files])
        weights = {}
        for node in self._candidates:
            if edit := self.examined.get(node.id):
                weights[node.id] = weigh(edit.rows, edit.file, node, moved)
        return weights

    def _examine_candidates(self) -> dict[str, NodeEdit]:
        """Returns the first candidates' edits by id: without changes of whitespace, unless they have no others."""
        edits = {}
        examined_lines = 0
        for node in self._candidates[:MAX_EXAMINED_NODES]:
            if (file := self._file(node.path)) and examined_lines < MAX_EXAMINED_LINES:
                examined_lines += lines(node)
                if file not in self._respaced:
                    self._respaced[file] = without_respacing(file)
                whole, short = (self._edit_of(node, one) for one in (file, self._respaced[file]))
                edits[node.id] = short if 0 < len(short.texts) < len(whole.texts) else whole
        return edits

    def _edit_of(self, node: Node, file: ShownFile) -> NodeEdit:
        if file not in self._rows_in:
            self._rows_in[file] = rows_by_node(file, self._nodes_in[node.path])
        return NodeEdit(file, self._rows_in[file].get(node.path if node.kind is NodeKind.FILE else node.id, []))
