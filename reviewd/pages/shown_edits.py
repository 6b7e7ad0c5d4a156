"""Shares the room that "Before and after" has for edits among the changed symbols, and lists those that get none."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from math import log2
from posixpath import basename
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.diagrams.before_after import BeforeAfterDiagram, is_secondary
from reviewd.pages.diagrams.box_names import telling_path
from reviewd.pages.diagrams.graph import lines
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.edit_rows import NEW_WEIGHT, MovedLines, has_word, replacement_in, rows_by_node, weigh
from reviewd.pages.passages import MOVED, EditPart, Passages, height
from reviewd.records.changemap import Mark, Node, NodeKind

MIN_ROWS = 12
"""An edit is not cut to fewer rows than this."""
SHORT_EDIT = 6
SPARE_ROWS = 4
"""An edit may exceed its room by this many rows, if it is then shown whole."""
ROWS_AROUND_EDIT = 3
"""The heading, a line of context, and the row for what is not shown."""
MAX_EXAMINED_NODES = 60
MAX_EXAMINED_LINES = 20_000
FULL_WEIGHT = 30
"""A heavier edit ranks no higher, since only a part of it is shown."""
STYLE_SHARE = 0.3
MAX_PASSED_OVER = 3
"""Once so many edits have not fitted, the room that is left is not filled with lesser ones."""

_STYLE_SHEETS = (".css", ".scss", ".sass", ".less")

FindFile = Callable[[str], ShownFile | None]


class RepeatedRow(NamedTuple):
    """A shown row that is edited alike in at least this many files."""

    row: DiffRow
    files: int


class ShownEdit(NamedTuple):
    node: Node
    place: CodePlace
    parts: list[EditPart]
    hides_whitespace: bool = False
    repeat: RepeatedRow | None = None

    @property
    def origin(self) -> str:
        """The name that a symbol had, or the file that it was in, if it has moved."""
        old_path, _, old_name = (self.node.old_id or "").partition("::")
        return f"in {basename(old_path)}" if old_name == self.node.name else old_name


class EditSelection:
    """Makes the choice when it is created."""

    def __init__(self, diagram: BeforeAfterDiagram, file: FindFile) -> None:
        self._candidates = diagram.edits
        self._stated = diagram.replacements
        self._file = file
        self._nodes_in = defaultdict(list)
        for node in {node.id: node for node in (*diagram.changed_nodes, *diagram.edits)}.values():
            if node.kind is not NodeKind.TABLE and not node.repo:
                self._nodes_in[node.path].append(node)
        self._moved = MovedLines([shown for shown in dict.fromkeys(map(file, self._nodes_in)) if shown])
        self._rows_in: dict[str, dict[str, list[DiffRow]]] = {}
        self._shown_repeats: set[Hashable] = set()
        self._room = diagram.edit_rows
        self.shown: list[ShownEdit] = []

        weights = self._weigh_candidates()
        self._take_weighty(weights)
        self._take_rest([node for node in self._unshown() if node.id in weights])
        self.unshown = sorted(self._unshown(), key=lambda node: not weights.get(node.id, True))
        """The nodes for which there is no room, the most important first."""

    @property
    def has_moved_rows(self) -> bool:
        return any(MOVED in row.kind.split() for edit in self.shown for part in edit.parts for row in part.rows)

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
        """Returns a node with the size of its rows. The map's size may count lines that are in another file."""
        if not self._file(node.path):
            return node
        rows = self._rows_of(node)
        added = sum(row.kind == "added" for row in rows)
        return node.but(added=added, removed=len(rows) - added)

    def _unshown(self) -> list[Node]:
        shown_ids = {edit.node.id for edit in self.shown}
        unshown = (node for node in self._candidates if node.id not in shown_ids)
        return [node for node in unshown if not self._rows_in.get(node.path) or self._has_edit(node)]

    def _has_edit(self, node: Node) -> bool:
        """Blank lines between a file's symbols are no edit."""
        rows = self._rows_of(node)
        return any(row.text.strip() for row in rows) if self.is_part_of_file(node) else bool(rows)

    def _weigh_candidates(self) -> dict[str, dict[DiffRow, float]]:
        """Returns the weighty rows of the first candidates, by their ids."""
        weights = {}
        examined_lines = 0
        for node in self._candidates[:MAX_EXAMINED_NODES]:
            if (file := self._file(node.path)) and examined_lines < MAX_EXAMINED_LINES:
                examined_lines += lines(node)
                weights[node.id] = weigh(self._rows_of(node), file, node, self._moved)
        return weights

    def _take_weighty(self, weights: dict[str, dict[DiffRow, float]]) -> None:
        nodes = [node for node in self._candidates if weights.get(node.id)]

        def rank(node: Node) -> tuple[bool, float]:
            weight = min(sum(weights[node.id].values()), FULL_WEIGHT)
            weight *= STYLE_SHARE if node.path.endswith(_STYLE_SHEETS) else 1
            return is_secondary(node), log2(1 + nodes.index(node)) - log2(1 + weight)

        share = self._share([height(weights[node.id]) for node in nodes])
        passed_over = 0
        for node in sorted(nodes, key=rank):
            seen = self._shown_repeats
            fresh = {row: weight for row, weight in weights[node.id].items() if self._repeat_of(row) not in seen}
            room = min(share, self._room)
            if room < min(MIN_ROWS, height(fresh)):
                passed_over += 1
            elif fresh and passed_over < MAX_PASSED_OVER:
                self._show(node, fresh, room)

    def _share(self, heights: Sequence[int]) -> int:
        """Returns the room for one edit. Short edits keep up to a third, and up to three long ones share the rest."""
        if sum(heights) + ROWS_AROUND_EDIT * len(heights) <= self._room:
            return self._room
        short = [rows + ROWS_AROUND_EDIT for rows in heights if rows <= SHORT_EDIT]
        rivals = min(len(heights) - len(short), 3) or 1
        kept = min(sum(short), self._room // 3) if rivals < 3 else 0
        return max((self._room - kept) // rivals, MIN_ROWS)

    def _take_rest(self, nodes: Sequence[Node]) -> None:
        """Shows comments, imports and the like if all of them fit, and one such edit if there is no other."""
        needed = sum(height(self._rows_of(node)) + ROWS_AROUND_EDIT for node in nodes)
        fits = needed <= self._room and not self._shown_repeats
        if fits or not self.shown:
            for node in nodes if fits else nodes[:1]:
                self._show(node, _alike(self._rows_of(node)), max(self._room, MIN_ROWS))

    def _show(self, node: Node, weights: dict[DiffRow, float], room: int) -> None:
        file = self._file(node.path)
        assert file
        rows = self._rows_of(node)
        is_whole = node.change is not Mark.CHANGED
        if height(row for row in rows if row not in weights) <= SPARE_ROWS and height(rows) <= room + SPARE_ROWS:
            passages = Passages(file, rows, _alike(rows), 2 * (room + SPARE_ROWS), is_whole=is_whole)
        else:
            passages = Passages(file, rows, weights, room, is_whole=is_whole)
        shown = [row for row in rows if row in weights and row in passages.chosen]
        self._shown_repeats.update(filter(None, map(self._repeat_of, shown)))
        repeat = _widest_repeat([row for row in shown if replacement_in(row) not in self._stated])
        self.shown.append(
            ShownEdit(node, place_of(node), passages.parts(self._moved), passages.hides_whitespace, repeat)
        )
        self._room -= passages.height + 1

    def _repeat_of(self, row: DiffRow) -> Hashable:
        """Returns what a row has in common with the others of a repeated edit, or None."""
        replacement = replacement_in(row) if self._stated else None
        if replacement in self._stated:
            return replacement
        return row.edit.repeat.label if row.edit and row.edit.repeat else None

    def _rows_of(self, node: Node) -> list[DiffRow]:
        if node.path not in self._rows_in:
            file = self._file(node.path)
            self._rows_in[node.path] = rows_by_node(file, self._nodes_in[node.path]) if file else {}
        return self._rows_in[node.path].get(node.path if node.kind is NodeKind.FILE else node.id, [])


def _alike(rows: Sequence[DiffRow]) -> dict[DiffRow, float]:
    """Gives all rows one weight. Blank ones get it only if there are no others."""
    return dict.fromkeys([row for row in rows if row.text.strip()] or rows, NEW_WEIGHT)


def _widest_repeat(rows: Sequence[DiffRow]) -> RepeatedRow | None:
    """Returns the row whose edit is in the most files, if any is in several.

    A removed row has no number to be named by, so it counts only if all the rows are one repeated edit.
    """
    repeated = [RepeatedRow(row, row.edit.repeat.files) for row in rows if row.edit and row.edit.repeat]
    is_one_edit = len({row.edit.repeat if row.edit else None for row in rows}) == 1
    in_several = (one for one in repeated if one.files > 1 and has_word(one.row) and (one.row.new or is_one_edit))
    return max(in_several, key=lambda one: (one.files, bool(one.row.new)), default=None)
