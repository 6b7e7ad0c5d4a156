"""Finds the symbols that are renamed in place, by the lines that the diff leaves untouched."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from reviewd.changemap.edits import SymbolEdit
from reviewd.changemap.overloads import lines_of, words_in
from reviewd.changemap.values import Definition
from reviewd.records.changemap import FormerDefinition, Mark, NodeKind
from reviewd.records.diff import FileDiff, Side

MIN_SHARED_LINES = 2
MANY_SHARED_LINES = 5
"""So many need be only a third of a symbol's lines. Fewer must be half of them."""

_MIN_WORDS = 5
"""A value or a type of one line, with fewer words, may equal an unrelated one."""
_FILLER = re.compile(
    rb"\W*(end|else|try|finally|break|default|(switch|case) .*|pass"
    rb"|return( nil| err| nil, err)?|if err != nil|@\w+)?\W*"
)
"""A line that unrelated symbols have in common."""


class RenamesInPlace:
    """The definitions of removed symbols, each paired with the definition of an added one that it has become."""

    def __init__(self, edits: Sequence[SymbolEdit]) -> None:
        by_file = defaultdict(list)
        for edit in edits:
            if edit.definition.symbol.name and (edit.mark is Mark.REMOVED or _only_gains_definitions(edit)):
                by_file[edit.diff.path].append(edit)
        self.successors: dict[str, str] = {}
        """By the id of a removed symbol: the added one that has most of its lines."""
        self.former: dict[str, list[FormerDefinition]] = {}
        """By the id of a symbol that is added or gains overloads: what its definitions were."""
        for same_file in by_file.values():
            self._add_file(same_file)

    def _add_file(self, edits: Sequence[SymbolEdit]) -> None:
        new_ids: dict[Definition, str] = {}
        taken: set[Definition] = set()
        for _, old, new in sorted(_pairs(edits), key=lambda pair: -pair[0]):
            if old not in new_ids and new not in taken:
                new_ids[old] = new.id
                taken.add(new)
                self.successors.setdefault(old.id, new.id)
        for version in (edit.old for edit in edits if edit.old and edit.definition.id in self.successors):
            # An overload that is removed outright counts as removed from the successor.
            for old in sorted(version.definitions, key=lambda old: old not in new_ids):
                lines = old.symbol.line, old.symbol.end_line
                former = FormerDefinition(id=old.id, lines=lines, removed=version.edited[old])
                self.former.setdefault(new_ids.get(old, self.successors[old.id]), []).append(former)


def _only_gains_definitions(edit: SymbolEdit) -> bool:
    if edit.mark is Mark.CHANGED:
        return not edit.has_moved and not any(old for old, _ in edit.by_definition)
    return edit.mark is Mark.ADDED


def _pairs(edits: Sequence[SymbolEdit]) -> Iterator[tuple[int, Definition, Definition]]:
    """Yields how many lines a removed and an added definition of one file share, and both, if that is enough."""
    removed = [old for edit in edits for old, _ in edit.by_definition if old]
    added = [new for edit in edits for _, new in edit.by_definition if new]
    if not removed or not added:
        return
    new_numbers = _untouched_lines(edits[0].diff, max(old.symbol.end_line for old in removed) + 1)
    telling = {definition: telling_lines(definition) for definition in (*removed, *added)}
    by_start = {new.symbol.line: new for new in added}
    untouched = [(0, 0), *new_numbers.items()]
    for old in removed:
        replacement = by_start.get(_place_at_head(old.symbol.line, untouched))
        if replacement and _differs_only_in_header(old, replacement):
            yield len(telling[old]), old, replacement
        kept = {new_numbers[number] for number in telling[old] if number in new_numbers}
        for new in added if len(kept) >= MIN_SHARED_LINES else ():
            shared = len(kept & telling[new])
            if _is_enough(shared, min(len(telling[old]), len(telling[new]))) and old.symbol.kind is new.symbol.kind:
                yield shared, old, new


def _place_at_head(line: int, untouched: Sequence[tuple[int, int]]) -> int:
    """Returns the line at the head that is as far below the last untouched line as this line of the base is."""
    old_above, new_above = untouched[bisect_right(untouched, line, key=lambda pair: pair[0]) - 1]
    return new_above + line - old_above


def _differs_only_in_header(old: Definition, new: Definition) -> bool:
    """Whether only the line with the name differs. Unless the rest tells them apart from others, only the name may."""
    before, after = lines_of(old), lines_of(new)
    if old.symbol.kind is not new.symbol.kind or len(before) != len(after):
        return False
    differing = [(one, other) for one, other in zip(before, after, strict=True) if one != other]
    old_name, new_name = old.symbol.bare.encode(), new.symbol.bare.encode()
    if len(differing) != 1 or old_name not in differing[0][0]:
        return False
    if len(telling_lines(old)) > 1:
        return True
    old_header, new_header = differing[0]
    is_telling = old.symbol.kind is NodeKind.FUNCTION or len(words_in(before)) >= _MIN_WORDS
    return is_telling and old_header.replace(old_name, new_name, 1) == new_header


def _is_enough(shared: int, length: int) -> bool:
    return shared >= MIN_SHARED_LINES and shared * (3 if shared >= MANY_SHARED_LINES else 2) >= length


def telling_lines(definition: Definition) -> set[int]:
    """Returns the numbers of its lines, without those that unrelated symbols have in common."""
    first, last = definition.symbol.line, definition.symbol.end_line
    lines = enumerate(definition.file.lines[first - 1 : last], first)
    return {number for number, line in lines if not _FILLER.fullmatch(line[:200])}


def _untouched_lines(diff: FileDiff, last: int) -> dict[int, int]:
    """Returns the number at the head of each untouched line at the base, up to the `last` one."""
    removed, added = diff.changed(Side.OLD), diff.changed(Side.NEW)
    old_numbers = [number for number in range(1, last + 1) if number not in removed]
    new_numbers = (number for number in count(1) if number not in added)
    return dict(zip(old_numbers, new_numbers, strict=False))
