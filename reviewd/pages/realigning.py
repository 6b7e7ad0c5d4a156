"""Compares a file's hunks again, symbol by symbol and without regard to whitespace.

Git's own hunks cannot just be filtered. In an indented block git takes some lines for unchanged by chance, and it may
match a function's line with the same line of its neighbour.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate

from rapidfuzz.distance import LCSseq

from reviewd.pages.code import ShownFile
from reviewd.pages.edits import MAX_MATCHED_LINES, runs_of
from reviewd.pages.moved_code import mark_moves
from reviewd.records.diff import DiffLine, Hunk, Side

_INDENTATION_MATTERS = (".py", ".pyi", ".yml", ".yaml", ".haml", ".slim", ".pug", ".sass", ".coffee")
_SPACING = re.compile(r"""(["'`].*["'`])|\s+""")
"""Matches whitespace, or else all that may be in a string."""

FindOwner = Callable[[Side, int], Hashable]
"""Returns what stands for the symbol that a line is in."""


class RealignedFile(ShownFile):
    """A file's diff in which changes of whitespace are context, and no line of context passes to another symbol."""

    def __init__(self, original: ShownFile, owner: FindOwner) -> None:
        shifts_matter = original.diff.path.endswith(_INDENTATION_MATTERS)
        hunks = [_compare_again(hunk, owner, shifts_matter) for hunk in original.diff.hunks]
        super().__init__(original.diff.but(hunks=hunks), original.anchor, original.highlighter)
        mark_moves(runs_of(self.hunks))
        untouched = {line.old for line in original.diff.lines() if line.mark == " "}
        for edit in (edit for run in runs_of(self.hunks) for edit in run.removed):
            edit.is_only_moved |= edit.line.old in untouched  # The file keeps it, in another symbol or place.
        old_texts = {line.old: line.text for line in original.diff.lines() if line.old}
        kept = (line for line in self.diff.lines() if line.old and line.new)
        self.respaced = {line.new for line in kept if line.text != old_texts[line.old or 0]}
        """The numbers at the head of the lines of context whose whitespace changes."""


def _compare_again(hunk: Hunk, owner: FindOwner, shifts_matter: bool) -> Hunk:
    old = [line for line in hunk.lines if line.old]
    new = [line for line in hunk.lines if line.new]
    if max(len(old), len(new)) > MAX_MATCHED_LINES:
        return hunk
    old_keys = [(owner(Side.OLD, line.old or 0), _text(line)) for line in old]
    new_keys = [(owner(Side.NEW, line.new or 0), _text(line)) for line in new]
    old_heads, new_heads = _heads_above(old), _heads_above(new)
    lines: list[DiffLine] = []
    next_old = next_new = depth = 0
    # difflib starts from the longest block. If that has moved, every line that it passes seems to be edited.
    for block in LCSseq.editops(old_keys, new_keys).as_matching_blocks():
        for old_index, new_index in enumerate(range(block.b, block.b + block.size), block.a):
            before, after = old[old_index], new[new_index]
            if shifts_matter and _text(after):
                shift = _shift(before, after)
                # The edits above a line explain its shift if they add a line such as `if paid:`, or remove one.
                opened = (new_heads[new_index] - new_heads[next_new]) - (old_heads[old_index] - old_heads[next_old])
                if shift not in (0, depth) and opened * shift <= 0:
                    continue
                depth = shift
            lines += _edits(old[next_old:old_index], new[next_new:new_index])
            lines.append(DiffLine(" ", before.old, after.new, after.text))
            next_old, next_new = old_index + 1, new_index + 1
    return hunk.but(lines=[*lines, *_edits(old[next_old:], new[next_new:])])


def _heads_above(lines: Sequence[DiffLine]) -> list[int]:
    """Returns, for each position, how many of the lines above it open a block with a colon."""
    return list(accumulate((line.text.rstrip().endswith(":") for line in lines), initial=0))


def _edits(old: Sequence[DiffLine], new: Sequence[DiffLine]) -> list[DiffLine]:
    removed = [DiffLine("-", line.old, None, line.text) for line in old]
    return removed + [DiffLine("+", None, line.new, line.text) for line in new]


def _text(line: DiffLine) -> str:
    return _SPACING.sub(lambda match: match[1] or " ", line.text.strip())


def _shift(before: DiffLine, after: DiffLine) -> int:
    return (len(after.text) - len(after.text.lstrip())) - (len(before.text) - len(before.text.lstrip()))
