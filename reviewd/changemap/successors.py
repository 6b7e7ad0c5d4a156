"""Finds the symbols that are renamed in place, by the lines that the diff leaves untouched."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from reviewd.changemap.edits import SymbolEdit
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark
from reviewd.records.diff import FileDiff, Side

MIN_SHARED_LINES = 2
MANY_SHARED_LINES = 5
"""So many need be only a third of a symbol's lines. Fewer must be half of them."""

_FILLER = re.compile(
    rb"\W*(end|else|try|finally|break|default|(switch|case) .*|pass"
    rb"|return( nil| err| nil, err)?|if err != nil|@\w+)?\W*"
)
"""A line that unrelated symbols have in common."""


def find_successors(edits: Sequence[SymbolEdit]) -> dict[str, str]:
    """Returns the id of the added symbol that each removed one has become, if they share enough lines."""
    by_file = defaultdict(list)
    for edit in edits:
        if edit.mark in (Mark.ADDED, Mark.REMOVED) and edit.definition.symbol.name:
            by_file[edit.diff.path].append(edit)
    successors: dict[str, str] = {}
    for same_file in by_file.values():
        for _, old_id, new_id in sorted(_pairs(same_file), reverse=True):
            if old_id not in successors and new_id not in successors.values():
                successors[old_id] = new_id
    return successors


def _pairs(edits: Sequence[SymbolEdit]) -> Iterator[tuple[int, str, str]]:
    """Yields how many lines a removed and an added symbol of one file share, and their ids, if that is enough."""
    removed = [edit.definition for edit in edits if edit.old]
    added = [(edit.definition, _telling_lines(edit.definition)) for edit in edits if edit.new]
    if not removed or not added:
        return
    new_numbers = _untouched_lines(edits[0].diff, max(old.symbol.end_line for old in removed))
    for old in removed:
        old_lines = _telling_lines(old)
        kept = {new_numbers[number] for number in old_lines if number in new_numbers}
        for new, new_lines in added if len(kept) >= MIN_SHARED_LINES else ():
            shared = len(kept & new_lines)
            if _is_enough(shared, min(len(old_lines), len(new_lines))) and old.symbol.kind is new.symbol.kind:
                yield shared, old.id, new.id


def _is_enough(shared: int, length: int) -> bool:
    return shared >= MIN_SHARED_LINES and shared * (3 if shared >= MANY_SHARED_LINES else 2) >= length


def _telling_lines(definition: Definition) -> set[int]:
    first, last = definition.symbol.line, definition.symbol.end_line
    lines = enumerate(definition.file.lines[first - 1 : last], first)
    return {number for number, line in lines if not _FILLER.fullmatch(line[:200])}


def _untouched_lines(diff: FileDiff, last: int) -> dict[int, int]:
    """Returns the number at the head of each untouched line at the base, up to the `last` one."""
    removed, added = diff.changed(Side.OLD), diff.changed(Side.NEW)
    old_numbers = [number for number in range(1, last + 1) if number not in removed]
    new_numbers = (number for number in count(1) if number not in added)
    return dict(zip(old_numbers, new_numbers, strict=False))
