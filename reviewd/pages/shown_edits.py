"""Shares the room that "Before and after" has for edits among the changed symbols, and lists those that get none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import log2
from posixpath import basename
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.diagrams.before_after import BeforeAfterDiagram, is_secondary
from reviewd.pages.diagrams.box_names import telling_path
from reviewd.pages.diagrams.graph import lines
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.edit_rows import NEW_WEIGHT, MovedTexts, replacement_in, rows_by_node, weigh
from reviewd.pages.passages import EditPart, Passages, height
from reviewd.pages.respacing import without_respacing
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
FULL_WEIGHT = 16
"""A heavier edit ranks no higher, since only a part of it is shown."""
STYLE_SHARE = 0.3
SHORT_SHARE = 0.4
"""This much of the room is kept for short edits of old code, since one line often tells more than a long new function."""
MAX_LONG_EDITS = 3
MIN_LOOK_ALIKES = 4
ROWS_BESIDE_MAP = 22

_STRING = re.compile(r"""(["']).*?\1(:)?""")
_STYLE_SHEETS = (".css", ".scss", ".sass", ".less")

FindFile = Callable[[str], ShownFile | None]


class ShownEdit(NamedTuple):
    node: Node
    place: CodePlace
    parts: list[EditPart]
    height: int
    hides_whitespace: bool
    copies: list[Node]
    """The other nodes whose edited lines are the same, indentation apart."""

    @property
    def origin(self) -> str:
        """The name that a symbol had, or the file that it was in, if it has moved."""
        old_path, _, old_name = (self.node.old_id or "").partition("::")
        return f"in {basename(old_path)}" if old_name == self.node.name else old_name


@dataclass
class NodeEdit:
    """A node's edited rows, and the diff that they are in."""

    file: ShownFile
    rows: list[DiffRow]

    @cached_property
    def texts(self) -> list[tuple[str, str]]:
        return [(row.kind, row.text.strip()) for row in self.rows if row.text.strip()]

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """The rows without their strings, apart from keys. The translations of one text have the same shape."""
        return tuple(kind + _STRING.sub(lambda match: match[0] if match[2] else "", text) for kind, text in self.texts)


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
        self._rows_in: dict[ShownFile, dict[str, list[DiffRow]]] = {}
        self._respaced: dict[ShownFile, ShownFile] = {}
        self._shown_repeats: set[Hashable] = set()
        self._room = diagram.edit_rows
        self.shown: list[ShownEdit] = []

        self._edits = self._examine_candidates()
        weights = self._weigh_edits()
        self._take_weighty(weights)
        self._take_rest([node for node in self._unshown() if node.id in weights])
        self.unshown = sorted(self._unshown(), key=lambda node: not weights.get(node.id, True))
        """The nodes for which there is no room, the most important first."""
        in_panel = _number_in_panel(self.shown, diagram.fact_rows)
        self.in_panel, self.below = self.shown[:in_panel], self.shown[in_panel:]
        """The edits beside the map, and those in two columns below both."""

    def has_rows(self, css_class: str) -> bool:
        return any(css_class in row.kind.split() for edit in self.shown for part in edit.parts for row in part.rows)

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
        return _sized(node, self._rows_of(node, file)) if file else node

    def _unshown(self) -> list[Node]:
        shown_ids = {node.id for edit in self.shown for node in (edit.node, *edit.copies)}
        unshown = (node for node in self._candidates if node.id not in shown_ids)
        return [node for node in unshown if node.id not in self._edits or self._has_edit(node)]

    def _has_edit(self, node: Node) -> bool:
        """Blank lines between a file's symbols are no edit."""
        edit = self._edits[node.id]
        return bool(edit.texts if self.is_part_of_file(node) else edit.rows)

    def _examine_candidates(self) -> dict[str, NodeEdit]:
        """Returns the first candidates' edits by id: without changes of whitespace, unless they have no others."""
        edits = {}
        examined_lines = 0
        for node in self._candidates[:MAX_EXAMINED_NODES]:
            if (file := self._file(node.path)) and examined_lines < MAX_EXAMINED_LINES:
                examined_lines += lines(node)
                if file not in self._respaced:
                    self._respaced[file] = without_respacing(file)
                whole, short = (NodeEdit(one, self._rows_of(node, one)) for one in (file, self._respaced[file]))
                edits[node.id] = short if 0 < len(short.texts) < len(whole.texts) else whole
        return edits

    def _weigh_edits(self) -> dict[str, dict[DiffRow, float]]:
        files = filter(None, dict.fromkeys(map(self._file, self._nodes_in)))
        moved = MovedTexts([self._respaced.get(file, file) for file in files])
        weights = {}
        for node in self._candidates:
            if edit := self._edits.get(node.id):
                weights[node.id] = weigh(edit.rows, edit.file, node, moved)
        return weights

    def _take_weighty(self, weights: dict[str, dict[DiffRow, float]]) -> None:
        nodes = [node for node in self._candidates if weights.get(node.id)]

        def rank(node: Node) -> tuple[bool, bool, float]:
            weight = min(sum(weights[node.id].values()), FULL_WEIGHT)
            weight *= STYLE_SHARE if node.path.endswith(_STYLE_SHEETS) else 1
            return is_secondary(node), node.change is Mark.REMOVED, log2(1 + nodes.index(node)) - log2(1 + weight)

        nodes = self._without_look_alikes(sorted(nodes, key=rank))
        needs = {node.id: height(weights[node.id]) + ROWS_AROUND_EDIT for node in nodes}
        primary = [node for node in nodes if not is_secondary(node)] or nodes
        of_old_code = (node for node in primary if node.change is Mark.CHANGED)
        short = {node.id for node in of_old_code if needs[node.id] <= SHORT_EDIT + ROWS_AROUND_EDIT}
        kept = min(sum(needs[node_id] for node_id in short), int(SHORT_SHARE * self._room))
        long_edits = sum(rows > SHORT_EDIT + ROWS_AROUND_EDIT for rows in needs.values())
        rivals = min(long_edits, MAX_LONG_EDITS) or 1
        share = self._room if sum(needs.values()) <= self._room else max((self._room - kept) // rivals, MIN_ROWS)
        for node in nodes:
            seen = self._shown_repeats
            fresh = {row: weight for row, weight in weights[node.id].items() if self._repeat_of(row) not in seen}
            if node.id in short:
                kept = max(kept - needs[node.id], 0)
            room = min(share, self._room if node.id in short else self._room - kept)
            if fresh and room >= min(MIN_ROWS, height(fresh)) and node in self._unshown():
                self._show(node, fresh, room)

    def _without_look_alikes(self, nodes: Sequence[Node]) -> list[Node]:
        """Keeps only the first of many edits that have one shape."""
        counts = Counter(self._edits[node.id].shape for node in nodes)
        kept = []
        for node in nodes:
            shape = self._edits[node.id].shape
            if shape not in self._shown_repeats:
                kept.append(node)
            if counts[shape] >= MIN_LOOK_ALIKES:
                self._shown_repeats.add(shape)
        return kept

    def _take_rest(self, nodes: Sequence[Node]) -> None:
        """Shows comments, imports and the like if all of them fit, and one such edit if there is no other."""
        needed = sum(height(self._edits[node.id].rows) + ROWS_AROUND_EDIT for node in nodes)
        fits = needed <= self._room and not self._shown_repeats
        if fits or not self.shown:
            for node in nodes if fits else nodes[:1]:
                if node in self._unshown():
                    self._show(node, _alike(self._edits[node.id].rows), max(self._room, MIN_ROWS))

    def _show(self, node: Node, weights: dict[DiffRow, float], room: int) -> None:
        edit = self._edits[node.id]
        file, rows = edit.file, edit.rows
        is_whole = node.change is not Mark.CHANGED
        if height(row for row in rows if row not in weights) <= SPARE_ROWS and height(rows) <= room + SPARE_ROWS:
            passages = Passages(file, rows, _alike(rows), 2 * (room + SPARE_ROWS), is_whole=is_whole)
        else:
            passages = Passages(file, rows, weights, room, is_whole=is_whole)
        shown = (row for row in rows if row in weights and row in passages.chosen)
        self._shown_repeats.update(filter(None, map(self._repeat_of, shown)))
        others = (other for other in self._unshown() if other is not node and other.id in self._edits)
        copies = [other for other in others if self._edits[other.id].texts == edit.texts]
        used = passages.height + 1
        hides_whitespace = file is not self._file(node.path)
        self.shown.append(
            ShownEdit(_sized(node, rows), place_of(node), passages.parts(), used, hides_whitespace, copies)
        )
        self._room -= used

    def _repeat_of(self, row: DiffRow) -> Hashable:
        """Returns what a row has in common with the others of a repeated edit, or None."""
        replacement = replacement_in(row) if self._stated else None
        if replacement in self._stated:
            return replacement
        return row.edit.repeat.label if row.edit and row.edit.repeat else None

    def _rows_of(self, node: Node, file: ShownFile) -> list[DiffRow]:
        if file not in self._rows_in:
            self._rows_in[file] = rows_by_node(file, self._nodes_in[node.path])
        return self._rows_in[file].get(node.path if node.kind is NodeKind.FILE else node.id, [])


def _sized(node: Node, rows: Sequence[DiffRow]) -> Node:
    added = sum(row.kind == "added" for row in rows)
    return node.but(added=added, removed=len(rows) - added)


def _alike(rows: Sequence[DiffRow]) -> dict[DiffRow, float]:
    """Gives all rows one weight. Blank ones get it only if there are no others."""
    return dict.fromkeys([row for row in rows if row.text.strip()] or rows, NEW_WEIGHT)


def _number_in_panel(edits: Sequence[ShownEdit], fact_rows: int) -> int:
    """Returns how many edits stand beside the map. The others go below it, unless they cannot fill two columns."""
    starts = accumulate((edit.height for edit in edits[:-1]), initial=fact_rows)
    number = sum(start + edit.height / 2 <= ROWS_BESIDE_MAP for start, edit in zip(starts, edits, strict=False))
    number = max(number, 0 if fact_rows else 1)
    return number if len(edits) - number >= 2 else len(edits)
