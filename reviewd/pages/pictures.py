"""Joins the three pictures to a page: where each click leads, and the code that is shown there."""

import sys
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownExcerpt, ShownFile, dedented
from reviewd.pages.diagrams import Diagrams, of_change, of_delta
from reviewd.pages.diagrams.flow import Flow
from reviewd.pages.diagrams.layout import FlowDrawing, lay_out
from reviewd.pages.diagrams.places import CodePlace, PlaceList, place_of
from reviewd.pages.diagrams.spans import SIGNS
from reviewd.pages.highlight import Highlighter
from reviewd.records.changemap import Node
from reviewd.records.diff import Excerpt, StoredCode
from reviewd.records.review import Review

EDIT_ROWS = 16
"""How many rows the edits in "Before and after" have in all."""
MIN_EDIT_ROWS = 8
MAX_COMPARED_ROWS = 400

FindFile = Callable[[str], ShownFile | None]


class PlaceExcerpt(NamedTuple):
    """The code around a place that the diff does not have."""

    anchor: str
    place: CodePlace
    rows: list[DiffRow]


class ShownEdit(NamedTuple):
    place: CodePlace
    rows: list[DiffRow]
    other_lines: int
    """How many more lines of the symbol are edited."""


class PagePictures:
    """The pictures of the whole change, and those of what changed since the round that the person last read."""

    def __init__(
        self, review: Review, code: StoredCode, whole_file: FindFile, since_file: FindFile, highlighter: Highlighter
    ) -> None:
        self.whole = LinkedDiagrams("whole", of_change(review), review.map.limits, whole_file, code, highlighter)
        self.since = None
        if review.since and (delta := of_delta(review)):
            self.since = LinkedDiagrams("delta", delta, review.since.map.limits, since_file, code, highlighter)


class LinkedDiagrams:
    """Three panels, with the address of everything that a click in them opens."""

    signs = SIGNS

    def __init__(
        self,
        name: str,
        diagrams: Diagrams,
        limits: Sequence[str],
        file: FindFile,
        code: StoredCode,
        highlighter: Highlighter,
    ) -> None:
        self.diagrams = diagrams
        self.limits = limits
        self.file = file
        self.list_anchors = {listed: f"{name}-list{index}" for index, listed in enumerate(diagrams.lists())}
        self.excerpts: dict[CodePlace, PlaceExcerpt] = {}
        for place in dict.fromkeys(diagrams.places()):
            if not place.is_edit and not self._row_at(place) and (excerpt := _excerpt_of(place, code.excerpts)):
                rows = ShownExcerpt(excerpt, "", highlighter).rows
                self.excerpts[place] = PlaceExcerpt(f"{name}-code{len(self.excerpts)}", place, dedented(rows))

    def href(self, target: CodePlace | PlaceList) -> str | None:
        """Returns the address of a list, of a row of the diff, of an excerpt, or failing those of a changed file."""
        if isinstance(target, PlaceList):
            return f"#{self.list_anchors[target]}"
        shown = self.excerpts.get(target) or self._row_at(target) or self._file_of(target)
        return f"#{shown.anchor}" if shown else None

    def lay_out(self, flow: Flow, room: int) -> FlowDrawing:
        return lay_out(flow, room)

    def main_edit(self, node: Node, among: int) -> ShownEdit:
        """Returns the start of a node's edit, cut to its share of the room if there are `among` edits to show."""
        place = place_of(node)
        runs = list(self._edits(place))
        edited = [row for run in runs for row in run]
        telling = set(_telling_rows(edited[:MAX_COMPARED_ROWS]))
        room = max(EDIT_ROWS // among, MIN_EDIT_ROWS)
        shown: list[DiffRow] = []
        for run in runs:
            rows = [row for row in run if row in telling]
            if len(shown) + len(rows) > room:
                # A run is cut only if it is the first: a removed line without its replacement would seem to be lost.
                shown = shown or _cut(rows, room)
                break
            shown += rows
        return ShownEdit(place, dedented(shown), len(edited) - len(shown))

    def _file_of(self, place: CodePlace) -> ShownFile | None:
        return None if place.repo else self.file(place.path)

    def _row_at(self, place: CodePlace) -> DiffRow | None:
        file = self._file_of(place)
        row = file.at(place.side, place.line) if file else None
        if not place.is_edit or (row and row.kind != "context"):
            return row
        return next((rows[0] for rows in self._edits(place)), row)

    def _edits(self, place: CodePlace) -> Iterator[list[DiffRow]]:
        if file := self._file_of(place):
            yield from file.edits_within(place.side, *(place.symbol_lines or (0, sys.maxsize)))


def _cut(rows: Sequence[DiffRow], room: int) -> list[DiffRow]:
    """Returns the first removed rows and the first added ones."""
    removed = [row for row in rows if row.kind == "removed"]
    added = [row for row in rows if row.kind == "added"]
    removed = removed[: max(room // 2, room - len(added))]
    return removed + added[: room - len(removed)]


def _telling_rows(rows: Sequence[DiffRow]) -> list[DiffRow]:
    """Leaves out blank lines, comments and lines that are only indented anew, unless the edit has nothing else."""
    filled = [row for row in rows if row.html.strip()]
    code = [row for row in filled if not row.is_comment] or filled
    removed = [row for row in code if row.kind == "removed"]
    added = [row for row in code if row.kind == "added"]
    matcher = SequenceMatcher(None, [row.html.striptags() for row in removed], [row.html.striptags() for row in added])
    same: set[DiffRow] = set()
    for old_start, new_start, length in matcher.get_matching_blocks():
        same.update(removed[old_start : old_start + length], added[new_start : new_start + length])
    return [row for row in code if row not in same] or code


def _excerpt_of(place: CodePlace, excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """Returns the lines to show for a place, from the stored excerpt that has its line and the most around it."""
    first, last = place.shown_lines
    found = []
    for excerpt in excerpts:
        is_same_file = (excerpt.repo, excerpt.path, excerpt.side) == (place.repo, place.path, place.side)
        if is_same_file and 0 <= place.line - excerpt.start < len(excerpt.lines):
            start = max(first, excerpt.start)
            found.append(
                excerpt.but(start=start, lines=excerpt.lines[start - excerpt.start : last + 1 - excerpt.start])
            )
    return max(found, key=lambda excerpt: len(excerpt.lines), default=None)
