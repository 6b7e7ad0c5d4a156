"""Finds the replacements that a change repeats on many lines, such as a new name for an old one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from reviewd.records.changemap import RepeatedEdit
from reviewd.records.diff import DiffLine, FileDiff

MIN_LINES = 3
MAX_REPEATS = 3
MAX_LINE_LENGTH = 400
MAX_TEXT_LENGTH = 60
MIN_ANCHOR_LETTERS = 3

_TOKEN = re.compile(r"\d+(?:\.\d+)+|\w+|\s+|.")


def find_repeated_edits(diffs: Sequence[FileDiff]) -> list[RepeatedEdit]:
    """Returns the most frequent replacements, each counted on the lines where it is the only edit."""
    counts: Counter[tuple[str, str]] = Counter()
    paths: dict[tuple[str, str], set[str]] = defaultdict(set)
    first_places: dict[tuple[str, str], tuple[str, int]] = {}
    for diff in diffs:
        for removed, added in _line_pairs(diff):
            if replacement := only_replacement(removed.text, added.text):
                counts[replacement] += 1
                paths[replacement].add(diff.path)
                first_places.setdefault(replacement, (diff.path, added.new or 1))
    repeats = []
    for (old, new), lines in counts.most_common(MAX_REPEATS):
        path, line = first_places[old, new]
        if lines >= MIN_LINES:
            repeats.append(
                RepeatedEdit(old=old, new=new, lines=lines, files=len(paths[old, new]), path=path, line=line)
            )
    return repeats


def _line_pairs(diff: FileDiff) -> Iterator[tuple[DiffLine, DiffLine]]:
    """Pairs each run of removed lines, in order, with the added lines that follow it."""
    runs = [list(run) for _, run in groupby(diff.lines(), lambda line: line.mark)]
    for removed, added in pairwise(runs):
        if removed[0].mark == "-" and added[0].mark == "+" and not _is_wrapped_anew(removed, added):
            yield from zip(removed, added, strict=False)


def _is_wrapped_anew(removed: Sequence[DiffLine], added: Sequence[DiffLine]) -> bool:
    old, new = ("".join(word for line in run for word in line.text.split()) for run in (removed, added))
    return old == new


def only_replacement(old_line: str, new_line: str) -> tuple[str, str] | None:
    """Returns the old and the new text of the one replacement that turns a line into the other, if there is one."""
    if max(len(old_line), len(new_line)) > MAX_LINE_LENGTH:
        return None
    old_tokens = _TOKEN.findall(" ".join(old_line.split()))
    new_tokens = _TOKEN.findall(" ".join(new_line.split()))
    if len(old_tokens) == len(new_tokens):
        differing = {(old, new) for old, new in zip(old_tokens, new_tokens, strict=True) if old != new}
        if len(differing) == 1:
            return differing.pop()
    start = _shared_length(old_tokens, new_tokens)
    end = _shared_length(old_tokens[start:][::-1], new_tokens[start:][::-1])
    if (start + end == len(old_tokens)) != (start + end == len(new_tokens)):
        start = _anchor(old_tokens, start)
    old = "".join(old_tokens[start : len(old_tokens) - end]).strip()
    new = "".join(new_tokens[start : len(new_tokens) - end]).strip()
    shares_text = start + end > 0
    is_short = max(len(old), len(new)) <= MAX_TEXT_LENGTH
    return (old, new) if old and new and shares_text and is_short else None


def _anchor(tokens: Sequence[str], position: int) -> int:
    """Returns the start of the word before a position. Text that is only inserted or deleted is stated with it."""
    letters = 0
    while position and letters < MIN_ANCHOR_LETTERS:
        position -= 1
        letters += sum(map(str.isalnum, tokens[position]))
    return position


def _shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """Returns how many tokens two lines start with alike."""
    differences = (index for index, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differences, min(len(one), len(other)))
