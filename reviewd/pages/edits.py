"""Groups a hunk's lines into runs of edits, and pairs each removed line with the added line that replaces it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

from reviewd.records.diff import DiffLine, FileDiff

MAX_MATCHED_LINES = 2_000
"""The lines of a longer run are paired in order, because matching them takes quadratic time."""
MAX_COMPARED_PAIRS = 900
MIN_SIMILARITY = 0.5

_WORD = re.compile(r"\w+")


@dataclass(eq=False, slots=True)
class Edit:
    """An added or removed line, and how it relates to the others."""

    line: DiffLine
    path: str
    file_anchor: str
    partner: "Edit | None" = None
    """The line of the same run that it replaces, or that replaces it."""
    is_spacing: bool = False
    """It differs from its partner only in whitespace."""
    move: "Move | None" = None
    """The moved block that it lies in."""
    counterpart: "Edit | None" = None
    """The same line at the other end of the move."""
    is_only_moved: bool = False
    lost_above: Sequence["Edit"] = ()
    """In a moved block: the lines that stood directly above it, and that were edited or left out on the way."""
    repeat: "Repeat | None" = None
    """The repeated edit that is all that happened to it."""
    is_example: bool = False
    """It is the first place of its repeated edit, which is never folded."""
    departs_from: "Repeat | None" = None
    differs: bool = False
    """After a conflicting rebase: the other patch does not have this edit."""

    @property
    def text(self) -> str:
        return self.line.text

    @property
    def number(self) -> int:
        return self.line.new or self.line.old or 0

    @property
    def anchor(self) -> str:
        return row_anchor(self.file_anchor, self.line)

    @property
    def indent(self) -> int:
        expanded = self.text.expandtabs(4)
        return len(expanded) - len(expanded.lstrip())


@dataclass(eq=False)
class Move:
    """A block of lines that is removed in one place and added in another."""

    removed: list[Edit]
    added: list[Edit]

    @property
    def edited_lines(self) -> int:
        return max(sum(not edit.is_only_moved for edit in side) for side in (self.removed, self.added))

    def reindented(self, old: Edit) -> str:
        """Returns the text of a removed line as the move would have indented it."""
        before, after = (side[0].text.removesuffix(side[0].text.lstrip()) for side in (self.removed, self.added))
        return after + old.text.removeprefix(before) if old.text.startswith(before) else old.text


@dataclass(eq=False)
class Repeat:
    """An edit that the change makes in several places."""

    label: str
    """What the edit is, in Markdown."""
    edits: list[Edit]
    """One for each line that it changes, in reading order."""
    departures: list[Edit] = field(default_factory=list)

    @property
    def files(self) -> int:
        return len({edit.path for edit in self.edits})


@dataclass(eq=False)
class EditRun:
    """Consecutive removed lines, and the added lines that follow them."""

    removed: list[Edit]
    added: list[Edit]


HunkParts = list[DiffLine | EditRun]
"""A hunk's unchanged lines and its runs of edits, in order."""


def row_anchor(file_anchor: str, line: DiffLine) -> str:
    return f"{file_anchor}-{line.new}" if line.new else f"{file_anchor}-old-{line.old}"


def split_into_runs(diff: FileDiff, file_anchor: str) -> list[HunkParts]:
    """Returns the parts of each hunk. Lines that differ only in whitespace are already paired."""
    hunks = []
    for hunk in diff.hunks:
        parts: HunkParts = []
        for is_context, lines in groupby(hunk.lines, lambda line: line.mark == " "):
            if is_context:
                parts += lines
                continue
            run = EditRun([], [])
            for line in lines:
                (run.added if line.mark == "+" else run.removed).append(Edit(line, diff.path, file_anchor))
            _pair_respaced_lines(run)
            parts.append(run)
        hunks.append(parts)
    return hunks


def runs_of(hunks: Sequence[HunkParts]) -> list[EditRun]:
    return [part for parts in hunks for part in parts if isinstance(part, EditRun)]


def pair_edited_lines(run: EditRun) -> None:
    """Pairs the lines that are neither paired nor moved: the similar ones first, and the rest in order."""
    for removed, added in list(_unpaired_stretches(run)):
        if len(removed) != len(added) and len(removed) * len(added) <= MAX_COMPARED_PAIRS:
            _pair_similar_lines(removed, added)
    for removed, added in list(_unpaired_stretches(run)):
        for old, new in zip(removed, added, strict=False):
            _pair(old, new)


def side_by_side(run: EditRun) -> Iterator[tuple[Edit | None, Edit | None]]:
    """Yields a run's lines in order, each with its partner or alone."""
    added = iter(run.added)
    for old in run.removed:
        if old.partner:
            while (new := next(added)) is not old.partner:
                yield None, new
        yield old, old.partner
    for new in added:
        yield None, new


def mark_differences(before: Sequence[HunkParts], after: Sequence[HunkParts]) -> int:
    """Marks the edits that only one of two patches has, and returns their number."""
    sides = [[edit for run in runs_of(hunks) for edit in (*run.removed, *run.added)] for hunks in (before, after)]
    old_texts, new_texts = ([edit.line.mark + edit.text for edit in edits] for edits in sides)
    for edit in (*sides[0], *sides[1]):
        edit.differs = True
    is_long = max(len(old_texts), len(new_texts)) > MAX_MATCHED_LINES
    for old_start, new_start, size in SequenceMatcher(None, old_texts, new_texts, is_long).get_matching_blocks():
        for edit in (*sides[0][old_start : old_start + size], *sides[1][new_start : new_start + size]):
            edit.differs = False
    return sum(edit.differs for edits in sides for edit in edits)


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text))


def similarity(old_words: set[str], new_words: set[str]) -> float:
    """Returns the share of two lines' words that both have."""
    return 2 * len(old_words & new_words) / (len(old_words) + len(new_words) or 1)


def _pair(old: Edit, new: Edit) -> None:
    old.partner = new
    new.partner = old
    old.is_spacing = new.is_spacing = _without_whitespace(old) == _without_whitespace(new)


def _without_whitespace(edit: Edit) -> str:
    return "".join(edit.text.split())


def _pair_respaced_lines(run: EditRun) -> None:
    if not (run.removed and run.added) or max(len(run.removed), len(run.added)) > MAX_MATCHED_LINES:
        return
    old_texts = [_without_whitespace(edit) for edit in run.removed]
    new_texts = [_without_whitespace(edit) for edit in run.added]
    if set(old_texts).isdisjoint(new_texts):
        return
    for old_start, new_start, size in SequenceMatcher(None, old_texts, new_texts).get_matching_blocks():
        # Blank lines and lone brackets match by chance.
        if any(_WORD.search(text) for text in old_texts[old_start : old_start + size]):
            for offset in range(size):
                _pair(run.removed[old_start + offset], run.added[new_start + offset])


def _unpaired_stretches(run: EditRun) -> Iterator[tuple[list[Edit], list[Edit]]]:
    """Yields the removed and the added lines between two pairs, without those that are moved."""
    if not (run.removed and run.added):
        return
    for is_paired, group in groupby(side_by_side(run), all):
        if not is_paired:
            rows = list(group)
            yield [old for old, _ in rows if old and not old.move], [new for _, new in rows if new and not new.move]


def _pair_similar_lines(removed: Sequence[Edit], added: Sequence[Edit]) -> None:
    """Pairs the two lines that share the most words, and then does the same above and below them."""
    old_words = [words_of(edit.text) for edit in removed]
    new_words = [words_of(edit.text) for edit in added]
    candidates = [
        (-similarity(old, new), old_index, new_index)
        for old_index, old in enumerate(old_words)
        for new_index, new in enumerate(new_words)
        if old & new
    ]
    chosen: list[tuple[int, int]] = []
    for negative_similarity, old_index, new_index in sorted(candidates):
        keeps_order = all((old_index - old) * (new_index - new) > 0 for old, new in chosen)
        if -negative_similarity >= MIN_SIMILARITY and keeps_order:
            chosen.append((old_index, new_index))
            _pair(removed[old_index], added[new_index])
