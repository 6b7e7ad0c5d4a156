"""Lays out a file's rows for its table: the gaps between hunks, what is folded, and where moved code came from."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.edits import Move, Repeat
from reviewd.records.diff import FileStatus

CONTEXT_ROWS = 3
"""How many unchanged lines git puts around an edit."""
MIN_FOLDED_ROWS = 8
"""Part of a hunk is folded only if that hides this many edited rows."""


class Gap(NamedTuple):
    """Unchanged lines that the diff leaves out, by their numbers at the head."""

    first: int
    last: int | None
    """None for the rest of the file."""
    offset: int
    """What to add to a line's number to get its number at the base."""
    context: str


class RowBlock(NamedTuple):
    """Consecutive rows, with the gap above them. A block with a `move` or `repeats` has a heading that says so."""

    rows: Sequence[DiffRow]
    gap: Gap | None = None
    is_folded: bool = False
    move: Move | None = None
    repeats: Sequence[Repeat] = ()

    @property
    def edited_lines(self) -> int:
        """A removed line and the line that replaces it count as one."""
        return sum(1 for row in self.rows if row.edit and (row.kind == "added" or not row.edit.partner))


def blocks_of(file: ShownFile) -> Iterator[RowBlock]:
    """Yields all of a file's rows and gaps, in order."""
    has_both_sides = file.diff.status in (FileStatus.MODIFIED, FileStatus.RENAMED) and not file.diff.opaque
    last_old = last_new = 0
    may_continue = True
    for section in file.sections:
        old_numbers = [row.old for row in section.rows if row.old]
        new_numbers = [row.new for row in section.rows if row.new]
        if has_both_sides and new_numbers and new_numbers[0] > last_new + 1:
            yield RowBlock((), Gap(last_new + 1, new_numbers[0] - 1, last_old - last_new, section.context))
        yield from _fold_repeats(section.rows)
        offset = last_old - last_new + len(old_numbers) - len(new_numbers)
        last_new = max(new_numbers, default=last_new)
        last_old = last_new + offset
        may_continue = all(row.kind == "context" for row in section.rows[-CONTEXT_ROWS:])
    if has_both_sides and may_continue:
        yield RowBlock((), Gap(last_new + 1, None, last_old - last_new, ""))


def row_classes(row: DiffRow) -> str:
    """Returns the CSS classes that say what happened to a line."""
    if not (edit := row.edit):
        return row.kind
    flags = {
        "spacing": edit.is_spacing,
        "moved": edit.is_only_moved,
        "repeated": edit.repeat and not edit.is_example,
        "departs": edit.departs_from,
        "differs": edit.differs,
    }
    return " ".join([row.kind, *(name for name, is_set in flags.items() if is_set)])


def _is_foldable(row: DiffRow) -> bool:
    if not row.edit:
        return True
    is_blank = row.edit.is_spacing and not row.text.strip()
    return is_blank or bool(row.edit.repeat and not row.edit.is_example)


def _fold_repeats(rows: Sequence[DiffRow]) -> Iterator[RowBlock]:
    """Folds the stretches that have only repeated edits. The other edits keep the unchanged lines around them."""
    start = 0
    for is_foldable, group in groupby(rows, _is_foldable):
        stretch = list(group)
        edited = [index for index, row in enumerate(stretch) if row.edit]
        repeats = list(dict.fromkeys(row.edit.repeat for row in stretch if row.edit and row.edit.repeat))
        is_whole_hunk = len(stretch) == len(rows)
        if is_foldable and repeats and (is_whole_hunk or len(edited) >= MIN_FOLDED_ROWS):
            first = 0 if start == 0 else min(edited[0], CONTEXT_ROWS)
            end = len(stretch)
            if start + len(stretch) < len(rows):
                end = max(edited[-1] + 1, end - CONTEXT_ROWS)
            yield RowBlock(stretch[:first])
            yield RowBlock(stretch[first:end], is_folded=True, repeats=repeats)
            yield RowBlock(stretch[end:])
        else:
            yield from _fold_moves(stretch)
        start += len(stretch)


def _is_plainly_moved(row: DiffRow) -> bool:
    return bool(row.edit and row.edit.is_only_moved and not row.edit.lost_above)


def _fold_moves(rows: Sequence[DiffRow]) -> Iterator[RowBlock]:
    """Folds moved lines where they were. Where they now are, it folds the middle of a long stretch without edits."""
    for (move, kind), group in groupby(rows, lambda row: (row.edit and row.edit.move, row.kind)):
        if not move:
            yield RowBlock(list(group))
            continue
        if kind == "added":
            yield RowBlock((), move=move)
        for is_only_moved, same in groupby(group, _is_plainly_moved):
            stretch = list(same)
            if is_only_moved and kind == "removed" and len(stretch) >= CONTEXT_ROWS:
                yield RowBlock(stretch, is_folded=True, move=move)
            elif is_only_moved and len(stretch) >= MIN_FOLDED_ROWS + 2 * CONTEXT_ROWS:
                yield RowBlock(stretch[:CONTEXT_ROWS])
                yield RowBlock(stretch[CONTEXT_ROWS:-CONTEXT_ROWS], is_folded=True)
                yield RowBlock(stretch[-CONTEXT_ROWS:])
            else:
                yield RowBlock(stretch)
