"""Chooses passages of one symbol's edit that fit in a number of rows.

A passage is an unbroken piece of the symbol's diff, in which a line stays with its partner.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from math import inf
from typing import NamedTuple

from reviewd.pages.code import MAX_SNIPPET_LINE, DiffRow, ShownFile, dedented
from reviewd.pages.edit_rows import ROUTINE_WEIGHT, has_word
from reviewd.pages.edits import MIN_SIMILARITY, EditRun, side_by_side, similarity, words_of
from reviewd.pages.node_edits import NodeEdit
from reviewd.pages.words import size
from reviewd.records.changemap import Mark, NodeKind

ROW_CHARACTERS = 68
MAX_GAP = 4
"""This many lines without weight do not end a passage."""
MIN_CUT_ROWS = 6
"""A passage is not cut to fewer rows than this."""
SPARE_ROWS = 2
"""A passage may exceed its room by this many rows, if it then need not be cut."""
RESPACED_CONTEXT = 2
MAX_CONTEXT_ROWS = 2
MIN_REORDERED_LETTERS = 7
START_BONUS = 1.7
MINOR_SHARE = 1 / 3
"""The room for what the main passage would crowd out: short passages, the other side, or the start of new code."""
MAX_INDENT = 12
"""A passage that would be indented further than this starts at the margin."""

MOVED = "moved"
"""The further CSS class of a row in a block that has moved."""
RESPACED = "respaced"
"""That of a row of context whose whitespace changes."""
PAIRED = "paired"
"""That of a row whose differences from its partner are marked."""

Line = tuple[DiffRow, ...]
"""A row of context, or an edited row with the one that replaces it."""


class EditPart(NamedTuple):
    """Consecutive rows, and the size of what is left out after them."""

    rows: list[DiffRow]
    omitted: str = ""

    @property
    def edits_text(self) -> bool:
        """Whether it edits more than blank lines. Only then are those drawn thin."""
        return any(_has_text(row) for row in self.rows if row.edit)


class Passages:
    """Makes the choice when it is created. Room is counted in rows on the screen, where a long line takes several."""

    def __init__(self, edit: NodeEdit, weights: Mapping[DiffRow, float], room: int) -> None:
        """A symbol that comes or goes whole is shown without the code above it."""
        self._is_whole = edit.node.change is not Mark.CHANGED
        self._is_function = edit.node.kind is NodeKind.FUNCTION
        self._first_line = edit.node.line if edit.node.change is Mark.ADDED else inf
        self._own = set(edit.rows)
        self._foreign = edit.foreign
        self._weights = weights
        self._respaced = edit.respaced
        self._reordered = _reordered_rows(edit.rows)
        self._lines = list(_lines(edit.file))
        self.chosen: set[DiffRow] = set()
        self.height = 0
        passages = list(self._passages())
        take = self._take_from_ends if self._is_whole else self._take_heaviest
        take(passages, room)
        if side := self._lacking_side():
            # Choose again, with room set aside for that side.
            self.chosen, self.height = set(), 0
            self._weights = side
            self._take(max(passages, key=self._weight), max(int(MINOR_SHARE * room), MIN_CUT_ROWS))
            self._weights = {row: weight for row, weight in weights.items() if row not in side}
            take(passages, max(room, self.height + MIN_CUT_ROWS))

    def parts(self) -> list[EditPart]:
        """Returns the chosen passages in the order of the file."""
        parts: list[EditPart] = []
        for is_chosen, group in groupby(self._lines, lambda line: not self.chosen.isdisjoint(line)):
            lines = list(group)
            if is_chosen:
                parts.append(EditPart(self._shown_rows(lines)))
                continue
            omitted = [row for line in lines for row in line if row in self._own]
            if any(map(_has_text, omitted)):
                added = sum(row.kind == "added" for row in omitted)
                rows = parts.pop().rows if parts else []
                parts.append(EditPart(rows, size(added, len(omitted) - added)))
        depths = [min(map(_indent, filled)) for part in parts if (filled := list(filter(_has_text, part.rows)))]
        is_deep = bool(depths) and max(depths) - min(depths) > MAX_INDENT
        depth = None if is_deep else min(depths, default=0)
        return [part._replace(rows=dedented(part.rows, depth)) for part in parts]

    def _shown_rows(self, lines: Sequence[Line]) -> list[DiffRow]:
        """Puts removed rows before the added ones that replace them. Words are marked only if all rows pair up."""
        shown = []
        for _, group in groupby(lines, _is_edit):
            run = list(group)
            rows = [row for line in run for row in self._rows_of(line)]
            is_paired = len(rows) == 2 * len(run)
            for row in sorted(rows, key=lambda row: bool(row.new)):
                has_class = {MOVED: self._is_moved(row), RESPACED: row.new in self._respaced, PAIRED: is_paired}
                shown.append(replace(row, kind=" ".join([row.kind, *filter(has_class.get, has_class)])))
        return shown

    def _rows_of(self, line: Line) -> Sequence[DiffRow]:
        """Leaves out another symbol's rows, except an old line without which a function's line would seem new."""
        if len(line) == 2 and line[1] in self._own and self._is_function and not self._is_whole:
            old_words, new_words = (words_of(row.text) for row in line)
            if similarity(old_words, new_words) >= MIN_SIMILARITY:
                return line
        return [row for row in line if row in self._own or not row.edit]

    def _is_moved(self, row: DiffRow) -> bool:
        return row in self._reordered or bool(row.edit and row.edit.is_only_moved and _has_text(row))

    def _weight(self, lines: Iterable[Line]) -> float:
        return sum(self._weights.get(row, 0) for line in lines for row in line)

    def _passages(self) -> Iterator[list[Line]]:
        """Yields the lines that have weight, with those between and beside them. Another symbol's edit parts them."""
        for is_open, group in groupby(self._lines, self._is_own_or_context):
            lines = list(group) if is_open else []
            weighty = [index for index, line in enumerate(lines) if self._weight([line])]
            starts = [now for before, now in zip([None, *weighty], weighty, strict=False) if _is_far(before, now)]
            ends = [now for now, after in zip(weighty, [*weighty[1:], None], strict=False) if _is_far(now, after)]
            for start, end in zip(starts, ends, strict=True):
                before = self._margin(lines[max(start - MAX_GAP - 1, 0) : start][::-1])
                after = self._margin(lines[end + 1 : end + MAX_GAP + 2])
                first, last = start - before, end + after
                above = lines[max(first - MAX_GAP, 0) : first][::-1]
                first -= self._old_lines_within(above) if self._is_whole else self._context(above)
                last += self._respaced_lines(lines[last + 1 : last + 1 + RESPACED_CONTEXT])
                yield lines[first : last + 1]

    def _old_lines_within(self, above: Sequence[Line]) -> int:
        """Returns how many unchanged lines above belong to a new symbol, such as a decorator that it takes over."""
        return len(list(takewhile(lambda line: not _is_edit(line) and line[0].line >= self._first_line, above)))

    def _respaced_lines(self, below: Sequence[Line]) -> int:
        """Returns how many of the lines are indented anew. They show what a new block encloses."""
        return len(list(takewhile(lambda line: line[-1].new in self._respaced, below)))

    def _context(self, outwards: Sequence[Line]) -> int:
        """Returns how many lines it takes to reach the next one with text, if that is unchanged and has a word."""
        for number, line in enumerate(outwards, 1):
            if _is_edit(line) or _has_text(line[-1]):
                is_short = _height([line]) <= MAX_CONTEXT_ROWS
                return number if has_word(line[-1]) and is_short and not _is_edit(line) else 0
        return 0

    def _is_own_or_context(self, line: Line) -> bool:
        return any(row in self._own or not (row.edit or row in self._foreign) for row in line)

    def _margin(self, outwards: Sequence[Line]) -> int:
        """Returns how many lines it takes to end the run of edits, or none if the run goes on for long."""
        edits = next((index for index, line in enumerate(outwards) if not line[0].edit), len(outwards))
        return edits if edits <= MAX_GAP else 0

    def _take_heaviest(self, passages: Sequence[list[Line]], room: int) -> None:
        """Takes short passages first, since the heaviest could fill the room and hide that there are others."""
        heaviest_first = sorted(passages, key=self._weight, reverse=True)
        for passage in heaviest_first[1:]:
            if self._weight(passage) > ROUTINE_WEIGHT and self.height + _height(passage) <= MINOR_SHARE * room:
                self._take(passage, room)
        for passage in heaviest_first:
            self._take(passage, room - self.height)

    def _take_from_ends(self, passages: Sequence[list[Line]], room: int) -> None:
        """Takes all, or else the start and the end. Code opens with checks and preparations, and then does its work."""
        if sum(_height(passage) + 1 for passage in passages) > room + SPARE_ROWS + 1:
            self._take(next(_windows(passages[0], int(MINOR_SHARE * room))), room)
            passages = [passage[::-1] for passage in reversed(passages) if self._weight(passage) > ROUTINE_WEIGHT]
        for passage in passages:
            self._take(passage, room - self.height)

    def _take(self, passage: list[Line], room: int) -> None:
        """Takes a passage, or the part that fits and weighs the most. The first part counts more."""
        if _height(self._unchosen(passage)) > room + SPARE_ROWS:
            if self.chosen and room < MIN_CUT_ROWS:
                return
            parts = list(_windows(passage, room))
            passage = max(parts, key=lambda part: self._gain(part) * (START_BONUS if part is parts[0] else 1))
        if lines := self._unchosen(passage):
            self.chosen.update(row for line in lines for row in line)
            self.height += _height(lines) + 1

    def _unchosen(self, lines: Iterable[Line]) -> list[Line]:
        return [line for line in lines if self.chosen.isdisjoint(line)]

    def _gain(self, lines: Iterable[Line]) -> float:
        return self._weight(self._unchosen(lines))

    def _lacking_side(self) -> dict[DiffRow, float]:
        """Returns the weights of a side of which nothing is chosen. The other would seem to only come, or only go."""
        added = {row: weight for row, weight in self._weights.items() if row.new}
        removed = {row: weight for row, weight in self._weights.items() if not row.new}
        return next((side for side in (added, removed) if side and self.chosen.isdisjoint(side)), {})


def _windows(passage: list[Line], room: int) -> Iterator[list[Line]]:
    """Yields, for each line of a passage, the longest part that starts there and fits. It has at least that line."""
    end = used = 0
    for start in range(len(passage)):
        while end < len(passage) and (end == start or used + _height([passage[end]]) <= room):
            used += _height([passage[end]])
            end += 1
        yield passage[start:end]
        used -= _height([passage[start]])


def height(rows: Iterable[DiffRow]) -> int:
    """Returns how many rows of the screen these take. A blank line is drawn thin."""
    return sum(1 + min(len(row.text.strip()), MAX_SNIPPET_LINE) // ROW_CHARACTERS for row in rows if _has_text(row))


def _height(lines: Iterable[Line]) -> int:
    return height(row for line in lines for row in line)


def _is_edit(line: Line) -> bool:
    return any(row.edit for row in line)


def _reordered_rows(rows: Sequence[DiffRow]) -> set[DiffRow]:
    """Returns the lines that one edit removes once and adds once elsewhere."""
    texts = {row: row.text.strip() for row in rows if row.edit and not row.edit.is_spacing}
    counts = Counter((row.kind, text) for row, text in texts.items())
    on_both_sides = (row for row, text in texts.items() if counts["added", text] == counts["removed", text] == 1)
    return {row for row in on_both_sides if sum(map(str.isalnum, row.text)) >= MIN_REORDERED_LETTERS}


def _lines(file: ShownFile) -> Iterator[Line]:
    """Yields a file's lines in order, and an empty one after each hunk."""
    for section, parts in zip(file.sections, file.hunks, strict=True):
        row_of = {row.edit: row for row in section.rows if row.edit}
        context = (row for row in section.rows if not row.edit)
        for part in parts:
            if isinstance(part, EditRun):
                yield from (tuple(row_of[edit] for edit in pair if edit) for pair in side_by_side(part))
            else:
                yield (next(context),)
        yield ()


def _is_far(index: int | None, later: int | None) -> bool:
    return index is None or later is None or later - index > MAX_GAP + 1


def _has_text(row: DiffRow) -> bool:
    return bool(row.text.strip())


def _indent(row: DiffRow) -> int:
    return len(row.text) - len(row.text.lstrip())
