"""Gives a flow's lanes, boxes and arrows their positions.

Boxes stand in ranks, which are columns in a wide window and rows in a narrow one. Arrows bend only in one strip of
each gap between two ranks. Labels and titles stand outside those strips, so no other arrow can run through them.
A label interrupts its own arrow.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from reviewd.pages.diagrams.box_text import ROOMS, TextRoom, bold_width, wrapped
from reviewd.pages.diagrams.drawing import (
    LINE_HEIGHT,
    SMALLEST_SCALE,
    FlowDrawing,
    PlacedArrow,
    PlacedBox,
    PlacedLane,
    PlacedText,
    Point,
)
from reviewd.pages.diagrams.flow import Flow, FlowBox, Lane
from reviewd.pages.diagrams.slots import Across, End, Sizes, place_across

_GOOD_SCALE = 0.92
"""A drawing is shrunk this far before its names are broken into more lines."""
_BEND = 28
_TIGHT_BEND = 16
"""For a flow that would otherwise have to run downward."""
_MAX_EXTRA_BEND = 70
_LANE_PADDING = 14
_LANE_SPACING = 8
_HEAD_LENGTH = 8
_LABEL_MARGIN = 7


class _Range(NamedTuple):
    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def lay_out(flow: Flow, room: int) -> FlowDrawing:
    """Returns the flow from left to right if it can be read in `room` pixels, and otherwise in its narrowest form."""
    tried = []
    for is_downward in (False, True):
        for text_room in ROOMS:
            layout = _FlowLayout(flow, room, text_room, is_downward=is_downward)
            if layout.width * (SMALLEST_SCALE if text_room is ROOMS[-1] else _GOOD_SCALE) <= room:
                return layout.drawing()
            tried.append(layout)
    return min(tried, key=lambda layout: layout.width).drawing()


class _FlowLayout:
    def __init__(self, flow: Flow, room: int, text_room: TextRoom, *, is_downward: bool) -> None:
        self._flow = flow
        self._room = room
        self._is_downward = is_downward
        self._sizes = Sizes(flow, text_room, is_downward=is_downward)
        self._ranks = self._sizes.ranks
        self._lane_of_rank = {self._ranks[box.id]: box.lane for box in flow.boxes}
        self._spans, self._bends = self._place_along(0)
        """Where each rank lies, and the strip after it in which arrows bend."""
        if not is_downward and self._length < room:
            self._spans, self._bends = self._place_along(min((room - self._length) / len(self._bends), _MAX_EXTRA_BEND))
        elif not is_downward and text_room is ROOMS[-1] and self._length * SMALLEST_SCALE > room:
            self._spans, self._bends = self._place_along(_TIGHT_BEND - _BEND)

    @property
    def width(self) -> float:
        return self._across.breadth + 2 * _LANE_PADDING if self._is_downward else self._length

    def drawing(self) -> FlowDrawing:
        titles = [self._title(lane) for lane in self._lane_ranges]
        breadth = self._margin + self._across.breadth + _LANE_PADDING
        if self._is_downward:
            breadth = max(breadth, self._room, *(title.corner.x + title.size.x + _LANE_PADDING for title in titles))
        lanes = [
            PlacedLane(title, self._point(start, 0), self._point(end - start, breadth))
            for title, (start, end) in zip(titles, self._lane_ranges.values(), strict=True)
        ]
        arrows = list(map(self._arrow, range(len(self._flow.arrows))))
        return FlowDrawing(self._point(self._length, breadth), lanes, list(map(self._box, self._flow.boxes)), arrows)

    @property
    def _length(self) -> float:
        return self._spans[-1].end + _LANE_PADDING

    @cached_property
    def _across(self) -> Across:
        return place_across(self._sizes)

    @cached_property
    def _margin(self) -> float:
        """The room before the first box, across: for the titles of columns, or to centre rows in the panel."""
        if self._is_downward:
            return max((self._room - self._across.breadth) / 2, _LANE_PADDING)
        return 2 * _LANE_PADDING + LINE_HEIGHT * (max(map(len, self._title_lines.values())) - 0.5)

    def _point(self, along: float, across: float) -> Point:
        x, y = (across, along) if self._is_downward else (along, across)
        return Point(round(x, 1), round(y, 1))

    def _place_along(self, extra_bend: float) -> tuple[list[_Range], list[_Range]]:
        start = _LANE_PADDING + self._title_room_before(0)
        spans = [_Range(start, start + self._sizes.rank_length(0))]
        bends = []
        for rank, label_end in enumerate(self._sizes.label_ends):
            labels = (self._sizes.labels[arrow].along + _LABEL_MARGIN for arrow in self._sizes.labelled_in_gap(rank))
            label_room = max(labels, default=0)
            start = spans[-1].end + label_room * (label_end is End.SOURCE)
            bends.append(_Range(start, start + _BEND + extra_bend))
            start = spans[-1].end + label_room + _BEND + extra_bend + self._title_room_before(rank + 1) + _HEAD_LENGTH
            spans.append(_Range(start, start + self._sizes.rank_length(rank + 1)))
        return spans, bends

    def _title_room_before(self, rank: int) -> float:
        starts_lane = self._lane_of_rank[rank] is not self._lane_of_rank.get(rank - 1)
        return LINE_HEIGHT + 7 if self._is_downward and starts_lane else 0

    @cached_property
    def _lane_ranges(self) -> dict[Lane, _Range]:
        first_ranks = {lane: rank for rank, lane in sorted(self._lane_of_rank.items(), reverse=True)}
        bends = [self._bends[rank - 1] for rank in sorted(first_ranks.values())[1:]]
        starts = [0.0, *(bend.end - 5 if self._is_downward else bend.middle + _LANE_SPACING for bend in bends)]
        ends = [*(start - _LANE_SPACING for start in starts[1:]), self._length]
        return dict(zip(sorted(first_ranks), map(_Range, starts, ends), strict=True))

    @cached_property
    def _title_lines(self) -> dict[Lane, list[str]]:
        lines = {}
        for lane, (start, end) in self._lane_ranges.items():
            room = (self._room if self._is_downward else end - start) - _LANE_PADDING - 4
            title = wrapped(self._flow.lane_titles[lane], TextRoom(room, room), bold_width)
            is_whole = len(title) == 1 or (not self._is_downward and all(bold_width(line) <= room for line in title))
            lines[lane] = title if is_whole else [self._flow.lane_titles[lane].partition(" · ")[0]]
        return lines

    def _title(self, lane: Lane) -> PlacedText:
        """The title of a row stands in the first gap between the arrows that enter it."""
        lines = self._title_lines[lane]
        size = Point(max(map(bold_width, lines), default=0), LINE_HEIGHT * len(lines))
        start = self._lane_ranges[lane].start
        if not self._is_downward:
            return PlacedText(lines, Point(round(start + 12, 1), 9), size)
        rank = min(rank for rank, its_lane in self._lane_of_rank.items() if its_lane is lane)
        left = 12.0
        for across in sorted(course[rank] for course in self._courses if rank in course and rank - 1 in course):
            if left - _LABEL_MARGIN < across < left + size.x + _LABEL_MARGIN:
                left = across + 2 * _LABEL_MARGIN
        return PlacedText(lines, self._point(start + 7, left), size)

    @cached_property
    def _courses(self) -> list[dict[int, float]]:
        """Where each arrow lies across, by rank."""
        return [
            {rank: self._margin + across for rank, across in enumerate(course, self._ranks[arrow.source])}
            for arrow, course in zip(self._flow.arrows, self._across.courses, strict=True)
        ]

    def _box(self, box: FlowBox) -> PlacedBox:
        size = self._sizes.box(box.id)
        across = self._margin + self._across.centres[box.id] - size.across / 2
        corner = self._point(self._spans[self._ranks[box.id]].start, across)
        return PlacedBox(box, self._sizes.texts[box.id], corner, self._point(*size))

    def _arrow(self, index: int) -> PlacedArrow:
        arrow, course = self._flow.arrows[index], self._courses[index]
        first_rank, last_rank = self._ranks[arrow.source], self._ranks[arrow.target]
        tip, arrival = self._spans[last_rank].start, course[last_rank]
        stops = [(self._spans[first_rank].start + self._sizes.box(arrow.source).along, course[first_rank])]
        for rank in range(first_rank, last_rank):
            stops += [(self._bends[rank].start, course[rank]), (self._bends[rank].end, course[rank + 1])]
        stops.append((tip - _HEAD_LENGTH, arrival))
        points = stops[:1]
        for (along, across), (next_along, next_across) in pairwise(stops):
            middle = (along + next_along) / 2
            points += [(middle, across), (middle, next_across), (next_along, next_across)]
        head = [(tip - _HEAD_LENGTH, arrival - 4), (tip, arrival), (tip - _HEAD_LENGTH, arrival + 4)]

        box_ids = list(self._sizes.texts)
        return PlacedArrow(
            arrow,
            (box_ids.index(arrow.source), box_ids.index(arrow.target)),
            [self._point(*point) for point in points],
            [self._point(*point) for point in head],
            self._label(index),
        )

    def _label(self, arrow: int) -> PlacedText:
        size, course = self._sizes.labels[arrow], self._courses[arrow]
        rank = min(course)
        if self._sizes.passed_ranks(arrow):
            along, across = self._spans[rank + 1].middle - size.along / 2, course[rank + 1]
        elif self._sizes.label_ends[rank] is End.SOURCE:
            along, across = self._spans[rank].end + _LABEL_MARGIN, course[rank]
        else:
            along, across = self._spans[rank + 1].start - _HEAD_LENGTH - 4 - size.along, course[rank + 1]
        corner = self._point(along, across - size.across / 2)
        return PlacedText(self._sizes.label_lines[arrow], corner, self._point(*size))
