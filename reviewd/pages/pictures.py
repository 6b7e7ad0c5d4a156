"""Joins the three pictures to a page: where each click leads, and the code that is shown there."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownExcerpt, ShownFile, dedented
from reviewd.pages.diagrams import Diagrams, of_change, of_delta
from reviewd.pages.diagrams.drawing import FlowDrawing
from reviewd.pages.diagrams.flow import Flow
from reviewd.pages.diagrams.layout import lay_out
from reviewd.pages.diagrams.places import CodePlace, PlaceList, place_of
from reviewd.pages.diagrams.spans import SIGNS
from reviewd.pages.highlight import Highlighter
from reviewd.pages.node_edits import FindFile
from reviewd.pages.shown_edits import EditSelection
from reviewd.pages.words import size
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import Excerpt, StoredCode
from reviewd.records.review import Review


class PlaceExcerpt(NamedTuple):
    """The code around a place that the diff does not have."""

    anchor: str
    place: CodePlace
    rows: list[DiffRow]


class PagePictures:
    """The pictures of the whole change, and those of what changed since the round that the person last read."""

    def __init__(
        self, review: Review, code: StoredCode, whole_file: FindFile, since_file: FindFile, highlighter: Highlighter
    ) -> None:
        self.whole = LinkedDiagrams("whole", of_change(review), review.map, whole_file, code, highlighter)
        self.since = None
        if review.since and (delta := of_delta(review)):
            self.since = LinkedDiagrams("delta", delta, review.since.map, since_file, code, highlighter)


class LinkedDiagrams:
    """Three panels, with the address of everything that a click in them opens."""

    signs = SIGNS
    size = staticmethod(size)
    place_of = staticmethod(place_of)

    def __init__(
        self,
        name: str,
        diagrams: Diagrams,
        change_map: ChangeMap,
        file: FindFile,
        code: StoredCode,
        highlighter: Highlighter,
    ) -> None:
        self.diagrams = diagrams
        self.limits = change_map.limits
        self.file = file
        self.edits = EditSelection(diagrams.before_after, file)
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

    def _file_of(self, place: CodePlace) -> ShownFile | None:
        return None if place.repo else self.file(place.path)

    def _row_at(self, place: CodePlace) -> DiffRow | None:
        file = self._file_of(place)
        row = file.at(place.side, place.line) if file else None
        if not (file and place.is_edit) or (row and row.kind != "context"):
            return row
        edits = file.edits_within(place.side, *(place.symbol_lines or (0, sys.maxsize)))
        return next((rows[0] for rows in edits), row)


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
