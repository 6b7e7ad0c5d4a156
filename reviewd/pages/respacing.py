"""Compares a file's hunks again without regard to whitespace, so that a block that is only indented anew is context.

Git's own hunks cannot just be filtered: in an indented block, git takes some lines for unchanged by chance.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from reviewd.pages.code import ShownFile
from reviewd.pages.edits import MAX_MATCHED_LINES, runs_of
from reviewd.pages.moved_code import mark_moves
from reviewd.records.diff import DiffLine, Hunk

MIN_RESPACED_LINES = 3
"""A file with fewer lines whose whitespace alone changes keeps git's diff."""

_INDENTATION_MATTERS = (".py", ".pyi", ".yml", ".yaml", ".haml", ".slim", ".pug", ".sass", ".coffee")
_WORD = re.compile(r"\w")

SameLines = Sequence[tuple[DiffLine, DiffLine]]
"""Consecutive lines at the base, each with the line at the head that is the same apart from whitespace."""


class RespacedFile(ShownFile):
    """A file's diff in which changes of whitespace are context."""

    def __init__(self, original: ShownFile) -> None:
        shifts_matter = original.diff.path.endswith(_INDENTATION_MATTERS)
        hunks = [_compare_again(hunk, shifts_matter) for hunk in original.diff.hunks]
        super().__init__(original.diff.but(hunks=hunks), original.anchor, original.highlighter)
        mark_moves(runs_of(self.hunks))
        old_texts = {line.old: line.text for line in original.diff.lines() if line.old}
        kept = (line for line in self.diff.lines() if line.old and line.new)
        self.respaced = {line.new for line in kept if line.text != old_texts[line.old or 0]}
        """The numbers at the head of the lines of context whose whitespace changes."""


def without_respacing(file: ShownFile) -> ShownFile:
    """Returns the diff that is shorter for ignoring whitespace, or else the file as it is."""
    added, removed = ({_text(line) for line in file.diff.lines() if line.mark == mark} for mark in "+-")
    if not any(map(_WORD.search, added & removed)):
        return file
    respaced = RespacedFile(file)
    return respaced if min(len(respaced.respaced), file.added - respaced.added) >= MIN_RESPACED_LINES else file


def _compare_again(hunk: Hunk, shifts_matter: bool) -> Hunk:
    old = [line for line in hunk.lines if line.old]
    new = [line for line in hunk.lines if line.new]
    if max(len(old), len(new)) > MAX_MATCHED_LINES:
        return hunk
    matcher = SequenceMatcher(None, list(map(_text, old)), list(map(_text, new)), autojunk=False)
    lines: list[DiffLine] = []
    next_old = next_new = 0
    for old_start, new_start, size in matcher.get_matching_blocks():
        same = list(zip(old[old_start : old_start + size], new[new_start : new_start + size], strict=True))
        for offset in _kept_offsets(same, shifts_matter):
            lines += _edits(old[next_old : old_start + offset], new[next_new : new_start + offset])
            before, after = same[offset]
            lines.append(DiffLine(" ", before.old, after.new, after.text))
            next_old, next_new = old_start + offset + 1, new_start + offset + 1
    return hunk.but(lines=[*lines, *_edits(old[next_old:], new[next_new:])])


def _kept_offsets(same: SameLines, shifts_matter: bool) -> Iterator[int]:
    """Yields the lines that are context.

    Blank lines and lone brackets match by chance. Where indentation has a meaning, a line may be shifted only as the
    first one is, since the edit above that one, such as a new `if`, explains it.
    """
    if not any(before is after or _WORD.search(after.text) for before, after in same):
        return
    explained = next((_shift(before, after) for before, after in same if _text(after)), 0)
    for offset, (before, after) in enumerate(same):
        if not (shifts_matter and _text(after)) or _shift(before, after) in (0, explained):
            yield offset


def _edits(old: Sequence[DiffLine], new: Sequence[DiffLine]) -> list[DiffLine]:
    removed = [DiffLine("-", line.old, None, line.text) for line in old]
    return removed + [DiffLine("+", None, line.new, line.text) for line in new]


def _text(line: DiffLine) -> str:
    return " ".join(line.text.split())


def _shift(before: DiffLine, after: DiffLine) -> int:
    return (len(after.text) - len(after.text.lstrip())) - (len(before.text) - len(before.text.lstrip()))
