"""Diffs and excerpts as rows that can be shown and linked to."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, groupby, pairwise
from typing import NamedTuple

from markupsafe import Markup

from reviewd.pages.highlight import Highlighter, Stretch, edited_words, to_html
from reviewd.records.diff import DiffLine, Excerpt, FileDiff, Hunk, Side

_INDENT = re.compile(r"\A((?:<[^>]*>)*)([ \t]*)")
_COMMENT = re.compile(r'\s*<i class="c">[^<]*</i>')
_KINDS = {"+": "added", "-": "removed", " ": "context"}


class DiffRow(NamedTuple):
    anchor: str
    kind: str
    old: int | None
    new: int | None
    html: Markup

    def number(self, side: Side) -> int | None:
        return self.new if side is Side.NEW else self.old

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.fullmatch(self.html))

    @property
    def line(self) -> int:
        return self.new or self.old or 0


class DiffSection(NamedTuple):
    context: str
    rows: list[DiffRow]


class ShownFile:
    """One file's diff on a page. `anchor` is its id there, and the start of its rows' ids."""

    def __init__(self, diff: FileDiff, anchor: str, highlighter: Highlighter | None) -> None:
        self.diff = diff
        self.anchor = anchor
        self.sections = [DiffSection(hunk.context, list(self._rows(hunk, highlighter))) for hunk in diff.hunks]
        self.rows = [row for section in self.sections for row in section.rows]

    def at(self, side: Side, line: int) -> DiffRow | None:
        place = self._places.get((side, line))
        return self.sections[place[0]].rows[place[1]] if place else None

    def around(self, side: Side, first: int, last: int, margin: int = 2) -> list[DiffRow]:
        """The rows from one line to another, as far as they are in one hunk, with a few on either side."""
        if (side, first) not in self._places:
            return []
        section, start = self._places[side, first]
        same, end = self._places.get((side, last), (section, start))
        end = max(end, start) if same == section else start
        return self.sections[section].rows[max(start - margin, 0) : end + margin + 1]

    def edits_within(self, side: Side, first: int, last: int) -> Iterator[list[DiffRow]]:
        """Each run of edited rows that lies among these lines, also one that only removes."""
        for section in self.sections:
            previous = first
            for edited, group in groupby(section.rows, lambda row: row.kind != "context"):
                run = list(group)
                own = [row for row in run if row.number(side)]
                inside = [first <= (row.number(side) or 0) <= last for row in own]
                if edited and (any(inside) if own else first <= previous <= last):
                    other = [row for row in run if not row.number(side)]
                    other = list(compress(other, inside)) if len(other) == len(own) else other
                    yield sorted([*compress(own, inside), *other], key=lambda row: row.kind == "added")
                previous = (own and own[-1].number(side)) or previous

    @cached_property
    def _places(self) -> dict[tuple[Side, int | None], tuple[int, int]]:
        return {
            key: (number, index)
            for number, section in enumerate(self.sections)
            for index, row in enumerate(section.rows)
            for key in ((Side.OLD, row.old), (Side.NEW, row.new))
        }

    def _rows(self, hunk: Hunk, highlighter: Highlighter | None) -> Iterator[DiffRow]:
        spans = {index: [("", line.text)] for index, line in enumerate(hunk.lines)}
        for side, mark in ((Side.OLD, "-"), (Side.NEW, "+")):
            if highlighter and (side is Side.NEW or any(line.mark == mark for line in hunk.lines)):
                run = {index: line for index, line in enumerate(hunk.lines) if line.mark in (mark, " ")}
                from_top = any(line.number(side) == 1 for line in run.values())
                texts = [line.text for line in run.values()]
                spans |= zip(run, highlighter.spans(self.diff.path, texts, from_top=from_top), strict=True)
        edited = dict(_edited_stretches(hunk.lines))
        for index, line in enumerate(hunk.lines):
            anchor = f"{self.anchor}-{line.new}" if line.new else f"{self.anchor}-old-{line.old}"
            yield DiffRow(anchor, _KINDS[line.mark], line.old, line.new, to_html(spans[index], edited.get(index)))


class ShownExcerpt(NamedTuple):
    excerpt: Excerpt
    anchor: str
    highlighter: Highlighter

    @property
    def rows(self) -> list[DiffRow]:
        path, start, is_new = self.excerpt.path, self.excerpt.start, self.excerpt.side is Side.NEW
        spans = self.highlighter.spans(path, self.excerpt.lines, from_top=start == 1)
        return [
            DiffRow("", "context", None if is_new else number, number if is_new else None, to_html(each))
            for number, each in enumerate(spans, start)
        ]


def dedented(rows: Sequence[DiffRow]) -> list[DiffRow]:
    """A few rows, away from their file, without the indentation that they share."""
    matches = [_INDENT.match(row.html) for row in rows]
    depth = min((len(match[2]) for match in matches if match and match.end() < len(match.string)), default=0)
    return [row._replace(html=Markup(_INDENT.sub(lambda m: m[1] + m[2][depth:], str(row.html)))) for row in rows]


def _edited_stretches(lines: Sequence[DiffLine]) -> Iterator[tuple[int, Stretch]]:
    """Removed lines are paired, in order, with the added lines that follow them."""
    runs = [list(run) for _, run in groupby(range(len(lines)), lambda index: lines[index].mark)]
    for removed, added in pairwise(runs):
        if lines[removed[0]].mark == "-" and lines[added[0]].mark == "+":
            for pair in zip(removed, added, strict=False):
                yield from zip(pair, edited_words(*(lines[index].text for index in pair)) or (), strict=False)
