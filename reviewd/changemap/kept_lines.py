"""Finds the added symbols that are made of old lines, and the removed ones whose lines remain."""

from collections import Counter
from collections.abc import Sequence

from reviewd.changemap.edits import SymbolEdit
from reviewd.changemap.successors import telling_lines
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark, NodeKind
from reviewd.records.diff import Side

MIN_KEPT_LINES = 3
MIN_MOVED_LINES = 2
"""This many are enough for a function that has no other lines."""


def find_mostly_kept(edits: Sequence[SymbolEdit]) -> set[str]:
    """Returns the ids of the symbols that come or go although most of their lines are at both commits.

    Such a line is untouched, or the change removes it in one place and adds it in another, however it is indented.
    """
    files = [edit for edit in edits if not edit.definition.symbol.name]
    changed = {(edit.diff.path, side): edit.diff.changed(side) for edit in files for side in Side}
    texts: dict[tuple[Side, bool], Counter[bytes]] = {
        (side, test): Counter() for side in Side for test in (True, False)
    }
    for edit in files:
        for side, version in ((Side.OLD, edit.old), (Side.NEW, edit.new)):
            if version:
                texts[side, version.main.test].update(_texts(version.main, changed[edit.diff.path, side]))

    def is_mostly_kept(edit: SymbolEdit) -> bool:
        side, other = (Side.NEW, Side.OLD) if edit.new else (Side.OLD, Side.NEW)
        lines = telling_lines(edit.definition)
        edited = lines & changed[edit.diff.path, side]
        moved = _texts(edit.definition, edited) & texts[other, edit.definition.test]
        kept = len(lines - edited) + moved.total()
        is_function = edit.definition.symbol.kind is NodeKind.FUNCTION
        has_moved_whole = is_function and moved.total() == len(lines) >= MIN_MOVED_LINES
        return has_moved_whole or (kept >= MIN_KEPT_LINES and 2 * kept > len(lines))

    one_sided = (edit for edit in edits if edit.mark in (Mark.ADDED, Mark.REMOVED) and edit.definition.symbol.name)
    return {edit.definition.id for edit in one_sided if is_mostly_kept(edit)}


def _texts(definition: Definition, numbers: set[int]) -> Counter[bytes]:
    lines = definition.file.lines
    return Counter(lines[number - 1].strip() for number in numbers if number <= len(lines))
