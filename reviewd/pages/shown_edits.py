"""Shares the room that "Before and after" has for edits among the changed symbols, and lists those that get none."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate
from math import log2
from posixpath import basename
from typing import NamedTuple

from reviewd.changemap.paths import left_inline_module
from reviewd.pages.code import DiffRow
from reviewd.pages.diagrams.before_after import BeforeAfterDiagram, is_secondary
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.edit_rows import NEW_WEIGHT, has_word, replacement_in
from reviewd.pages.node_edits import FindFile, NodeEdits
from reviewd.pages.passages import EditPart, Passages, height
from reviewd.records.changemap import Mark, Node

MIN_ROWS = 12
"""An edit is not cut to fewer rows than this."""
MAX_ROWS = 32
"""Beside other edits, one gets no more rows than this."""
SHORT_EDIT = 6
SPARE_ROWS = 4
"""An edit may exceed its room by this many rows, if it is then shown whole."""
ROWS_AROUND_EDIT = 3
"""The heading, a line of context, and the row for what is not shown."""
FULL_WEIGHT = 16
"""A heavier edit ranks no higher, since only a part of it is shown."""
STYLE_SHARE = 0.3
SHORT_SHARE = 0.3
"""This much of the room is kept for short edits of old code. One line often tells more than a long new function."""
MAX_LONG_EDITS = 3
"""So many share the other room. They get their share even if that leaves room for only one short edit."""
MIN_WORDED_ROWS = 2
"""An edit is not cut to a lone line, such as `const (`."""
ROWS_FOR_REST = 14
MIN_LOOK_ALIKES = 4
MOSTLY_REMOVED = 2
"""An edit reads as a removal if it shows over this many removed lines for each added one."""
ROWS_BESIDE_MAP = 22

_STYLE_SHEETS = (".css", ".scss", ".sass", ".less")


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
        is_only_moved = old_name == self.node.name or left_inline_module(old_name, self.node.name, self.node.path)
        return f"in {basename(old_path)}" if is_only_moved else old_name


class EditSelection:
    """Makes the choice when it is created."""

    def __init__(self, diagram: BeforeAfterDiagram, file: FindFile) -> None:
        self.nodes = NodeEdits(diagram, file)
        self._candidates = diagram.edits
        self._stated = diagram.replacements
        self._edits = self.nodes.examined
        self._waiting = {node.id: node for node in diagram.edits if self.nodes.has_edit(node)}
        self._shown_repeats: set[Hashable] = set()
        self._room = diagram.edit_rows
        self.shown: list[ShownEdit] = []

        weights = self.nodes.weigh()
        self._take_weighty(weights)
        self._take_rest([node for node in self._waiting.values() if node.id in weights])
        self.unshown = list(self._waiting.values())
        """The nodes for which there is no room, the most important first."""
        self.named = [node for node in self.unshown if weights.get(node.id, True)] or self.unshown
        """Those of them that are worth naming. The others seem to edit only comments, imports or formatting."""
        self.may_hide_replacement = self._may_hide_replacement(weights)
        in_panel = _number_in_panel(self.shown, diagram.fact_rows)
        self.in_panel, self.below = self.shown[:in_panel], self.shown[in_panel:]
        """The edits beside the map, and those in two columns below both."""

    def has_rows(self, css_class: str) -> bool:
        rows = (row for edit in self.shown for part in edit.parts for row in part.rows)
        return any(css_class in row.kind.split() for row in rows)

    def _may_hide_replacement(self, weights: dict[str, dict[DiffRow, float]]) -> bool:
        """Whether an edit shows mostly removed lines, while added code is left out, there or anywhere else."""
        shown = [[row.edit for part in edit.parts for row in part.rows if row.edit] for edit in self.shown]
        marks = (Counter(edit.line.mark for edit in edits) for edits in shown)
        if not any(counts["-"] > MOSTLY_REMOVED * counts["+"] for counts in marks):
            return False
        places = {(edit.path, edit.line.new) for edits in shown for edit in edits}
        copies = {node.id for edit in self.shown for node in edit.copies}
        added = (row.edit for node_id in weights.keys() - copies for row in weights[node_id] if row.new)
        return any(edit and (edit.path, edit.line.new) not in places for edit in added)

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
        share = min(share, MAX_ROWS) if len(nodes) > 1 else share
        for node in nodes:
            seen = self._shown_repeats
            fresh = {row: weight for row, weight in weights[node.id].items() if self._repeat_of(row) not in seen}
            shown_short = sum(edit.node.id in short for edit in self.shown)
            if node.id in short:
                kept = max(kept - needs[node.id], 0)
                room = min(share, self._room if shown_short else max(self._room, SHORT_EDIT))
            else:
                is_main = len(self.shown) - shown_short < MAX_LONG_EDITS and not node.path.endswith(_STYLE_SHEETS)
                room = min(share, self._room if is_main else self._room - kept)
            if fresh and room >= min(MIN_ROWS, height(fresh)) and node.id in self._waiting:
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
        """Shows comments, imports and the like if they are few, and one such edit if there is no other."""
        needed = sum(height(self._edits[node.id].rows) + ROWS_AROUND_EDIT for node in nodes)
        fits = needed <= (min(self._room, ROWS_FOR_REST) if self.shown else self._room) and not self._shown_repeats
        if fits or not self.shown:
            for node in nodes if fits else nodes[:1]:
                if node.id in self._waiting:
                    self._show(node, _alike(self._edits[node.id].rows), max(self._room, MIN_ROWS))

    def _show(self, node: Node, weights: dict[DiffRow, float], room: int) -> None:
        edit = self._edits[node.id]
        rows = edit.rows
        if height(row for row in rows if row not in weights) <= SPARE_ROWS and height(rows) <= room + SPARE_ROWS:
            passages = Passages(edit, _alike(rows), 2 * (room + SPARE_ROWS))
        else:
            passages = Passages(edit, weights, room)
        worded_rows = sum(has_word(row) for row in rows if row in passages.chosen)
        if self.shown and worded_rows < min(MIN_WORDED_ROWS, edit.worded_rows):
            return
        shown = (row for row in rows if row in weights and row in passages.chosen)
        self._shown_repeats.update(filter(None, map(self._repeat_of, shown)))
        del self._waiting[node.id]
        same = [other_id for other_id, other in self._edits.items() if other.texts == edit.texts]
        copies = [self._waiting.pop(other_id) for other_id in same if other_id in self._waiting]
        used = passages.height + 1
        self.shown.append(ShownEdit(node, place_of(node), passages.parts(), used, edit.hides_whitespace, copies))
        self._room -= used

    def _repeat_of(self, row: DiffRow) -> Hashable:
        """Returns what a row has in common with the others of a repeated edit, or None."""
        replacement = replacement_in(row) if self._stated else None
        if replacement in self._stated:
            return replacement
        return row.edit.repeat.label if row.edit and row.edit.repeat else None


def _alike(rows: Sequence[DiffRow]) -> dict[DiffRow, float]:
    """Gives all rows one weight. Blank ones get it only if there are no others."""
    return dict.fromkeys([row for row in rows if row.text.strip()] or rows, NEW_WEIGHT)


def _number_in_panel(edits: Sequence[ShownEdit], fact_rows: int) -> int:
    """Returns how many edits stand beside the map. The others go below it, unless they cannot fill two columns."""
    starts = accumulate((edit.height for edit in edits[:-1]), initial=fact_rows)
    number = sum(start + edit.height / 2 <= ROWS_BESIDE_MAP for start, edit in zip(starts, edits, strict=False))
    number = max(number, 0 if fact_rows else 1)
    return number if len(edits) - number >= 2 else len(edits)
