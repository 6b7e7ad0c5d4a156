"""Finds the blocks of lines that a change removes in one place and adds in another, with or without edits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from reviewd.pages.edits import Edit, EditRun, Move

SEED_LINES = 3
"""A move starts with this many lines that are the same at both ends, apart from their indentation."""
MIN_SEED_LETTERS = 30
"""Fewer letters and digits than this are alike by chance too often."""
MAX_EDITED_LINES = 6
"""A move ends where more consecutive lines than this differ."""
MAX_CANDIDATES = 8

_SKIPS = sorted(
    ((old, new) for old in range(MAX_EDITED_LINES + 1) for new in range(MAX_EDITED_LINES + 1) if old or new), key=sum
)


def mark_moves(runs: Sequence[EditRun]) -> list[Move]:
    """Marks the lines of every move, and returns the moves in the order of their destinations."""
    sources: dict[tuple[str, ...], list[tuple[list[Edit], int]]] = defaultdict(list)
    for run in runs:
        for removed in _unpaired_blocks(run.removed):
            for index in range(len(removed) - SEED_LINES + 1):
                sources[_seed(removed, index)].append((removed, index))
    if not sources:
        return []

    moves = []
    for added in (block for run in runs for block in _unpaired_blocks(run.added)):
        for index in range(len(added) - SEED_LINES + 1):
            seed = _seed(added, index)
            if added[index].move or seed not in sources or not seed[0] or _letters(*seed) < MIN_SEED_LETTERS:
                continue
            candidates = [(removed, start) for removed, start in sources[seed][:MAX_CANDIDATES]]
            matches = [_same_lines(removed, start, added, index) for removed, start in candidates]
            longest = max(matches, key=len)
            if len(longest) >= SEED_LINES:
                removed, _ = candidates[matches.index(longest)]
                moves.append(_mark_move(removed, added, longest))
    return moves


def _unpaired_blocks(edits: Sequence[Edit]) -> Iterator[list[Edit]]:
    return (list(block) for is_unpaired, block in groupby(edits, lambda edit: not edit.partner) if is_unpaired)


def _seed(edits: Sequence[Edit], index: int) -> tuple[str, ...]:
    return tuple(edit.text.strip() for edit in edits[index : index + SEED_LINES])


def _letters(*texts: str) -> int:
    return sum(character.isalnum() for text in texts for character in text)


def _same_lines(removed: Sequence[Edit], old: int, added: Sequence[Edit], new: int) -> list[tuple[int, int]]:
    """Returns the indexes of the lines that are the same from here on, passing over a few edited lines at a time."""

    def is_same(old: int, new: int) -> bool:
        if old >= len(removed) or new >= len(added) or removed[old].move:
            return False
        return removed[old].text.strip() == added[new].text.strip()

    def can_resume(old: int, new: int) -> bool:
        return is_same(old, new) and _letters(added[new].text) >= MIN_SEED_LETTERS // SEED_LINES

    same = []
    while is_same(old, new):
        same.append((old, new))
        old += 1
        new += 1
        if not is_same(old, new):
            skips = (skip for skip in _SKIPS if can_resume(old + skip[0], new + skip[1]))
            old_skip, new_skip = next(skips, (0, 0))
            if any(edit.move for edit in removed[old : old + old_skip]):
                break
            old += old_skip
            new += new_skip
    return same


def _mark_move(removed: list[Edit], added: list[Edit], same: Sequence[tuple[int, int]]) -> Move:
    (first_old, first_new), (last_old, last_new) = same[0], same[-1]
    move = Move(removed[first_old : last_old + 1], added[first_new : last_new + 1])
    for edit in (*move.removed, *move.added):
        edit.move = move
    shift = added[first_new].indent - removed[first_old].indent
    next_old, next_new = same[0]
    for old_index, new_index in same:
        edited = zip(removed[next_old:old_index], added[next_new:new_index], strict=False)
        for old, new in (*edited, (removed[old_index], added[new_index])):
            old.counterpart = new
            new.counterpart = old
            # A line that is indented unlike the rest of its block may have changed its meaning.
            is_shifted_alike = new.indent - old.indent == shift or not new.text.strip()
            old.is_only_moved = new.is_only_moved = old.text.strip() == new.text.strip() and is_shifted_alike
        next_old, next_new = old_index + 1, new_index + 1
    _mark_lost_lines(move)
    return move


def _mark_lost_lines(move: Move) -> None:
    """Attaches each line that did not arrive as it was to the line that took its place, or else to the next one."""
    lost = []
    for old in move.removed:
        if old.text.strip() and not old.is_only_moved:
            lost.append(old)
        if old.counterpart and lost:
            old.counterpart.lost_above = lost
            lost = []
