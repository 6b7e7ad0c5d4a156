"""Turns diffs and excerpts into rows that a page can show and link to. A row is highlighted when it is first shown."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from reviewd.pages.edits import (
    Edit,
    EditRun,
    HunkParts,
    pair_edited_lines,
    row_anchor,
    runs_of,
    side_by_side,
    split_into_runs,
)
from reviewd.pages.highlight import Highlighter, Span, edited_words, to_html
from reviewd.records.diff import DiffLine, Excerpt, FileDiff, Hunk, Side
from reviewd.records.text import shortened

MAX_SNIPPET_LINE = 1_000
"""A longer line is cut in a snippet. The diff has all of it."""
LONG_WORD = 44

_LINE_START = re.compile(r"\A((?:<[^>]*>|[ \t])*)")
_BREAK = re.compile(r"(?<=\()(?!\))|(?<=[\w)>])(?=\.\D)")
_TAG = re.compile("<[^>]*>")
_COMMENT = re.compile(r'(\s*<i class="c">[^<]*</i>)+')
_MARK = re.compile("</?mark>")
_KINDS = {"+": "added", "-": "removed", " ": "context"}


@dataclass(eq=False, slots=True)
class DiffRow:
    """One line of code on a page. `kind` is its CSS class: added, removed or context."""

    anchor: str
    kind: str
    old: int | None
    new: int | None
    text: str
    render: Callable[[], Markup]
    edit: Edit | None = None

    @property
    def html(self) -> Markup:
        return self.render()

    @property
    def indent_and_html(self) -> tuple[str, Markup]:
        """For a narrow column: the indentation, and the rest with places to wrap at."""
        indent, html = _split_indent(self.html)
        has_long_word = any(len(word) > LONG_WORD for word in self.text.split())
        return indent, Markup(_BREAK.sub("<wbr>", str(html))) if has_long_word else html

    @property
    def line(self) -> int:
        return self.new or self.old or 0

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.fullmatch(_MARK.sub("", self.html).rstrip()))

    def number(self, side: Side) -> int | None:
        return self.new if side is Side.NEW else self.old


class DiffSection:
    """The rows of one hunk. `context` names the code that it edits."""

    def __init__(self, file: "ShownFile", hunk: Hunk, parts: HunkParts) -> None:
        self._file = file
        self._hunk = hunk
        self.context = hunk.context
        self.rows = []
        for part in parts:
            if isinstance(part, EditRun):
                self.rows += [self._row(edit.line, edit) for edit in _in_shown_order(part)]
            else:
                self.rows.append(self._row(part, None))

    def _row(self, line: DiffLine, edit: Edit | None) -> DiffRow:
        anchor = row_anchor(self._file.anchor, line)
        return DiffRow(anchor, _KINDS[line.mark], line.old, line.new, line.text, partial(self._html, line, edit), edit)

    def _html(self, line: DiffLine, edit: Edit | None) -> Markup:
        other = edit and not edit.is_only_moved and (edit.partner or edit.counterpart)
        return to_html(self._spans[line], edited_words(line.text, other.text) if other else ())

    @cached_property
    def _spans(self) -> dict[DiffLine, list[Span]]:
        """Each side is highlighted as one text, so that a string or a comment can span lines."""
        spans: dict[DiffLine, list[Span]] = {}
        for side in (Side.OLD, Side.NEW):
            lines = [line for line in self._hunk.lines if line.number(side)]
            if side is Side.NEW or any(line.mark == "-" for line in lines):
                from_top = any(line.number(side) == 1 for line in lines)
                texts = [line.text for line in lines]
                highlighted = self._file.highlighter.spans(self._file.diff.path, texts, from_top=from_top)
                spans.update(zip(lines, highlighted, strict=True))
        return spans


class _EditedRun(NamedTuple):
    """Consecutive edited rows, as seen from one side. With no row on that side, it counts as at the line before it."""

    first: int
    last: int
    own_side: list[DiffRow]
    other_side: list[DiffRow]


class ShownFile:
    """One file's diff on a page. `anchor` is its id there, and the start of its rows' ids."""

    def __init__(self, diff: FileDiff, anchor: str, highlighter: Highlighter) -> None:
        self.diff = diff
        self.anchor = anchor
        self.highlighter = highlighter
        self.added = diff.added
        self.removed = diff.removed
        self.row_count = sum(len(hunk.lines) for hunk in diff.hunks)
        self.not_run: set[int] = set()
        """The added lines that no test executed."""
        self._edited_runs: dict[Side, list[_EditedRun]] = {}

    @cached_property
    def hunks(self) -> list[HunkParts]:
        """Moves and repeated edits must be marked in these before the rows are first used."""
        return split_into_runs(self.diff, self.anchor)

    @cached_property
    def sections(self) -> list[DiffSection]:
        for run in runs_of(self.hunks):
            pair_edited_lines(run)
        return [DiffSection(self, hunk, parts) for hunk, parts in zip(self.diff.hunks, self.hunks, strict=True)]

    @property
    def rows(self) -> list[DiffRow]:
        return [row for section in self.sections for row in section.rows]

    def at(self, side: Side, line: int) -> DiffRow | None:
        """Returns the row of a line, or None if the diff does not have it."""
        if (side, line) not in self._places:
            return None
        section, index = self._places[side, line]
        return section.rows[index]

    def around(self, side: Side, first: int, last: int, margin: int = 2) -> list[DiffRow]:
        """Returns the rows from one line to another, as far as they are in one hunk, with a few on either side."""
        if (side, first) not in self._places:
            return []
        section, start = self._places[side, first]
        last_section, end = self._places.get((side, last), (section, start))
        end = max(end, start) if last_section is section else start
        return section.rows[max(start - margin, 0) : end + margin + 1]

    def spanning(self, rows: Sequence[DiffRow]) -> Iterator[list[DiffRow]]:
        """Takes rows in their order, and yields for each of their hunks its rows from the first of them to the last."""
        places = (self._places[(Side.NEW, row.new) if row.new else (Side.OLD, row.old)] for row in rows)
        for section, group in groupby(places, lambda place: place[0]):
            indexes = [index for _, index in group]
            yield section.rows[indexes[0] : indexes[-1] + 1]

    def edits_within(self, side: Side, first: int, last: int) -> Iterator[list[DiffRow]]:
        """Yields each run of edited rows that lies between two lines, also one that has no line on this side."""
        if side not in self._edited_runs:
            self._edited_runs[side] = list(_edited_runs(self.sections, side))
        runs = self._edited_runs[side]
        start = bisect_left(runs, first, key=lambda run: run.last)
        end = bisect_right(runs, last, key=lambda run: run.first)
        for run in runs[start:end]:
            inside = slice(max(first - run.first, 0), last - run.first + 1)
            other_side = run.other_side[inside] if len(run.other_side) == len(run.own_side) else run.other_side
            yield run.own_side[inside] + other_side if side is Side.OLD else other_side + run.own_side[inside]

    @cached_property
    def _places(self) -> dict[tuple[Side, int | None], tuple[DiffSection, int]]:
        return {
            key: (section, index)
            for section in self.sections
            for index, row in enumerate(section.rows)
            for key in ((Side.OLD, row.old), (Side.NEW, row.new))
        }


class ShownExcerpt(NamedTuple):
    """Code from outside the diff."""

    excerpt: Excerpt
    anchor: str
    highlighter: Highlighter

    @property
    def rows(self) -> list[DiffRow]:
        excerpt = self.excerpt
        highlighted = self.highlighter.spans(excerpt.path, excerpt.lines, from_top=excerpt.start == 1)
        rows = []
        for number, (text, spans) in enumerate(zip(excerpt.lines, highlighted, strict=True), excerpt.start):
            old, new = (None, number) if excerpt.side is Side.NEW else (number, None)
            rows.append(DiffRow("", "context", old, new, text, partial(to_html, spans)))
        return rows


def dedented(rows: Sequence[DiffRow], depth: int | None = None) -> list[DiffRow]:
    """Returns rows for a snippet: without their shared indentation, or `depth` of it, and with long lines cut."""
    indents = (len(row.text) - len(row.text.lstrip(" \t")) for row in rows if row.text.strip())
    depth = min(indents, default=0) if depth is None else depth

    def render(row: DiffRow) -> Markup:
        is_long = len(row.text) > MAX_SNIPPET_LINE
        html = to_html([("", shortened(row.text, MAX_SNIPPET_LINE))]) if is_long else row.html
        indent, rest = _split_indent(html)
        return indent[depth:] + rest

    return [replace(row, render=partial(render, row)) for row in rows]


def _split_indent(html: Markup) -> tuple[str, Markup]:
    """Returns a line's indentation, and its HTML without that."""
    _, start, rest = _LINE_START.split(str(html))
    return _TAG.sub("", start), Markup("".join(_TAG.findall(start)) + rest)


def _edited_runs(sections: Sequence[DiffSection], side: Side) -> Iterator[_EditedRun]:
    previous_line = 1
    for section in sections:
        for is_edited, group in groupby(section.rows, lambda row: row.kind != "context"):
            rows = list(group)
            numbers = [number for row in rows if (number := row.number(side))] or [previous_line]
            previous_line = numbers[-1]
            if is_edited:
                own_side = [row for row in rows if row.number(side)]
                other_side = [row for row in rows if not row.number(side)]
                yield _EditedRun(numbers[0], numbers[-1], own_side, other_side)


def _in_shown_order(run: EditRun) -> Iterator[Edit]:
    """Yields removed lines before added ones, but keeps apart the stretches that can be folded or hidden."""

    def kind_of(pair: tuple[Edit | None, Edit | None]) -> tuple[bool, bool, bool]:
        old, new = pair
        if not (old and new):
            return False, False, False
        return new.is_spacing, bool(new.repeat), new.is_example

    for _, group in groupby(side_by_side(run), kind_of):
        pairs = list(group)
        yield from (old for old, _ in pairs if old)
        yield from (new for _, new in pairs if new)
