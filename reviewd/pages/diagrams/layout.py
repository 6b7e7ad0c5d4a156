"""Gives a flow's lanes, boxes and arrows their positions.

Boxes stand in ranks, which are columns in a wide window and rows in a narrow one. "Along" is the direction of the
flow, and "across" is at a right angle to it. Graphviz orders and spaces the boxes across. It sees sizes and never
text, so no name can break out of DOT and no font is needed on this machine.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pygraphviz

from reviewd.pages.diagrams.box_text import BoxText, bold_width, box_text, clipped, small_width
from reviewd.pages.diagrams.flow import Flow, FlowArrow, FlowBox, Lane
from reviewd.pages.text import plain

SMALLEST_SCALE = 0.82
"""Text is not shrunk further than this. A wider drawing scrolls."""

_GAP = 44
_BEND = 26
_MAX_EXTRA_GAP = 70
_LANE_PADDING = 14
_LANE_SPACING = 8
_TITLE_HEIGHT = 20
_PASSAGE_SIZE = 10
_HEAD_LENGTH = 8
_MAX_LABEL_WIDTH = 150
_POINTS_PER_INCH = 72

Stop = tuple[float, float]
"""A point that an arrow passes, along and across."""


class Point(NamedTuple):
    x: float
    y: float


class PlacedLane(NamedTuple):
    title: str
    corner: Point
    size: Point


class PlacedBox(NamedTuple):
    box: FlowBox
    text: BoxText
    corner: Point
    size: Point


class PlacedArrow(NamedTuple):
    arrow: FlowArrow
    ends: tuple[int, int]
    """The indexes of the boxes that it joins."""
    curve: str
    head: str
    label: str
    label_at: Point


@dataclass(frozen=True)
class FlowDrawing:
    size: Point
    lanes: Sequence[PlacedLane]
    boxes: Sequence[PlacedBox]
    arrows: Sequence[PlacedArrow]

    def scale_in(self, room: int) -> float:
        """Returns 1 if the stylesheet can shrink the drawing to fit, or else the scale at which it scrolls."""
        return 1 if self.size.x * SMALLEST_SCALE <= room else SMALLEST_SCALE


def lay_out(flow: Flow, room: int) -> FlowDrawing:
    """Returns the flow from left to right if it can be read in `room` pixels, and otherwise in its narrower form."""
    rightward = _FlowLayout(flow, room, is_downward=False).drawing()
    if rightward.scale_in(room) == 1:
        return rightward
    downward = _FlowLayout(flow, room, is_downward=True).drawing()
    return min(rightward, downward, key=lambda drawing: drawing.size.x)


class _FlowLayout:
    def __init__(self, flow: Flow, room: int, *, is_downward: bool) -> None:
        self._flow = flow
        self._is_downward = is_downward
        self._texts = {box.id: box_text(box) for box in flow.boxes}
        self._ranks = _ranks(flow)
        self._lane_of_rank = {self._ranks[box.id]: box.lane for box in flow.boxes}
        self._sizes = self._box_sizes()
        """The size of each box along and across."""
        self._spans = self._rank_spans(room)
        """Where each rank starts and ends, along."""
        self._centres, self._passages, self._breadth = self._place_across()

    def drawing(self) -> FlowDrawing:
        length = self._spans[-1][1] + _LANE_PADDING
        arrows = [self._arrow(arrow, index) for index, arrow in enumerate(self._flow.arrows)]
        boxes = list(map(self._box, self._flow.boxes))
        return FlowDrawing(self._point(length, self._breadth), self._lanes(length), boxes, arrows)

    def _point(self, along: float, across: float) -> Point:
        x, y = (across, along) if self._is_downward else (along, across)
        return Point(round(x, 1), round(y, 1))

    def _box_sizes(self) -> dict[str, tuple[float, float]]:
        """The boxes of a column are all as wide as its widest."""
        if self._is_downward:
            return {id_: (text.height, text.width) for id_, text in self._texts.items()}
        widths: dict[int, float] = defaultdict(float)
        for id_, text in self._texts.items():
            widths[self._ranks[id_]] = max(widths[self._ranks[id_]], text.width)
        return {id_: (widths[self._ranks[id_]], text.height) for id_, text in self._texts.items()}

    def _rank_spans(self, room: int) -> list[tuple[float, float]]:
        ranks = range(len(self._lane_of_rank))
        lengths = [max(size[0] for id_, size in self._sizes.items() if self._ranks[id_] == rank) for rank in ranks]
        gaps = [self._gap_after(rank) for rank in ranks[:-1]]
        spare = 0 if self._is_downward else room - sum(lengths) - sum(gaps) - 2 * _LANE_PADDING
        extra = min(max(spare / len(gaps), 0), _MAX_EXTRA_GAP)
        spans = []
        start: float = _LANE_PADDING + _TITLE_HEIGHT * self._is_downward
        for length, gap in zip(lengths, [*gaps, 0], strict=True):
            spans.append((start, start + length))
            start += length + gap + extra
        return spans

    def _gap_after(self, rank: int) -> float:
        if self._is_downward:
            return _GAP + _TITLE_HEIGHT * (self._lane_of_rank[rank] is not self._lane_of_rank[rank + 1])
        crossing = [a for a in self._flow.arrows if (self._ranks[a.source], self._ranks[a.target]) == (rank, rank + 1)]
        return max([_GAP, *(small_width(_label(arrow)) + _BEND + 16 for arrow in crossing if arrow.label)])

    def _place_across(self) -> tuple[dict[str, float], list[list[float]], float]:
        """Returns the centre of each box, where each arrow passes the ranks between its ends, and the breadth."""
        graph = pygraphviz.AGraph(directed=True, nodesep="0.17")
        names = {box.id: f"box{index}" for index, box in enumerate(self._flow.boxes)}
        members = {names[id_]: (rank, self._sizes[id_][1]) for id_, rank in self._ranks.items()}
        passages = []
        for index, arrow in enumerate(self._flow.arrows):
            passed_ranks = range(self._ranks[arrow.source] + 1, self._ranks[arrow.target])
            size = _PASSAGE_SIZE + (small_width(_label(arrow)) if self._is_downward else 0)
            passage = {f"arrow{index}at{rank}": (rank, size) for rank in passed_ranks}
            members |= passage
            passages.append(list(passage))
            graph.add_path([names[arrow.source], *passage, names[arrow.target]])
        # Every edge spans one rank and the flow is connected, so the shortest edges give Graphviz these same ranks.
        for name, (_, size) in members.items():
            graph.add_node(name, shape="box", fixedsize="true", label="", width=f"{size / _POINTS_PER_INCH:.3f}")
        graph.layout("dot")
        centres = {name: float(graph.get_node(name).attr["pos"].split(",")[0]) for name in members}
        graph.close()
        first = min(centres[name] - size / 2 for name, (_, size) in members.items())
        last = max(centres[name] + size / 2 for name, (_, size) in members.items())
        shift = _LANE_PADDING + _TITLE_HEIGHT * (not self._is_downward) - first
        return (
            {id_: centres[name] + shift for id_, name in names.items()},
            [[centres[name] + shift for name in passage] for passage in passages],
            last + shift + _LANE_PADDING,
        )

    def _lanes(self, length: float) -> list[PlacedLane]:
        first_ranks = {lane: rank for rank, lane in sorted(self._lane_of_rank.items(), reverse=True)}
        starts = [0.0] + [self._border_before(rank) for rank in sorted(first_ranks.values())[1:]]
        ends = [start - _LANE_SPACING for start in starts[1:]] + [length]
        lanes = []
        for lane, start, end in zip(sorted(first_ranks), starts, ends, strict=True):
            size = self._point(end - start, self._breadth)
            title = clipped(plain(self._flow.lane_titles[lane]), size.x - 2 * _LANE_PADDING, bold_width)
            lanes.append(PlacedLane(title, self._point(start, 0), size))
        return lanes

    def _border_before(self, rank: int) -> float:
        middle = (self._spans[rank - 1][1] + self._spans[rank][0] + _LANE_SPACING) / 2
        return middle - _TITLE_HEIGHT / 2 * self._is_downward

    def _box(self, box: FlowBox) -> PlacedBox:
        corner = self._point(self._spans[self._ranks[box.id]][0], self._centres[box.id] - self._sizes[box.id][1] / 2)
        return PlacedBox(box, self._texts[box.id], corner, self._point(*self._sizes[box.id]))

    def _arrow(self, arrow: FlowArrow, index: int) -> PlacedArrow:
        first_rank, last_rank = self._ranks[arrow.source], self._ranks[arrow.target]
        start = self._spans[first_rank][0] + self._sizes[arrow.source][0]
        tip = self._spans[last_rank][0]
        arrival = self._arrival(index)
        stops = [(start, self._centres[arrow.source]), (self._spans[first_rank][1], self._centres[arrow.source])]
        for rank, across in enumerate(self._passages[index], first_rank + 1):
            stops += [(along, across) for along in self._spans[rank]]
        stops.append((tip - _HEAD_LENGTH, arrival))
        if arrow.label and not self._passages[index] and not self._is_downward:
            stops = self._with_straight_part(arrow, stops[1], stops[2])

        curve = f"M{self._path(stops[0])}"
        for (along, across), (next_along, next_across) in pairwise(stops):
            middle = (along + next_along) / 2
            curve += f"C{self._path((middle, across), (middle, next_across), (next_along, next_across))}"
        head = self._path((tip - _HEAD_LENGTH, arrival - 4), (tip, arrival), (tip - _HEAD_LENGTH, arrival + 4))
        # The label stands on the first rank that the arrow passes, or else on its longest piece.
        pieces = list(pairwise(stops))
        before, after = pieces[2] if self._passages[index] else max(pieces, key=lambda piece: piece[1][0] - piece[0][0])
        label_at = self._point((before[0] + after[0]) / 2, (before[1] + after[1]) / 2)
        box_ids = list(self._texts)
        ends = (box_ids.index(arrow.source), box_ids.index(arrow.target))
        return PlacedArrow(arrow, ends, curve, f"M{head}Z", _label(arrow), label_at)

    def _with_straight_part(self, arrow: FlowArrow, start: Stop, end: Stop) -> list[Stop]:
        """Makes a short arrow bend at an end that it shares with others, so that its label stands clear."""
        leaving = sum(other.source == arrow.source for other in self._flow.arrows)
        arriving = sum(other.target == arrow.target for other in self._flow.arrows)
        bend = min(end[0] - start[0] - small_width(_label(arrow)) - 8, (end[0] - start[0]) / 2 - 1)
        return [start, (start[0] + bend, end[1]) if leaving > 1 or arriving == 1 else (end[0] - bend, start[1]), end]

    def _arrival(self, index: int) -> float:
        """Returns where an arrow meets its target. Several arrows arrive side by side, in the order they come from."""
        arrows = self._flow.arrows
        target = arrows[index].target
        arriving = [other for other, arrow in enumerate(arrows) if arrow.target == target]
        arriving.sort(key=lambda other: (self._passages[other] or [self._centres[arrows[other].source]])[-1])
        spacing = min(11, (self._sizes[target][1] - 12) / len(arriving))
        return self._centres[target] + (arriving.index(index) - (len(arriving) - 1) / 2) * spacing

    def _path(self, *stops: Stop) -> str:
        return " ".join("{:g},{:g}".format(*self._point(*stop)) for stop in stops)


def _ranks(flow: Flow) -> dict[str, int]:
    """Returns each box's rank: after those of its sources, and after all those of earlier lanes."""
    ranks: dict[str, int] = {}
    for lane in Lane:
        first_rank = max(ranks.values(), default=-1) + 1
        boxes = [box for box in flow.boxes if box.lane is lane]
        for box in boxes:
            after_sources = (ranks[arrow.source] + 1 for arrow in flow.arrows if arrow.target == box.id)
            ranks[box.id] = max([first_rank, *after_sources])
        # A box that nothing leads to moves up to its targets, which shortens its arrows.
        last_rank = max(ranks.values(), default=0)
        for box in boxes:
            if all(arrow.target != box.id for arrow in flow.arrows):
                targets = (arrow.target for arrow in flow.arrows if arrow.source == box.id)
                ranks[box.id] = min(ranks.get(target, last_rank + 1) for target in targets) - 1
    return ranks


def _label(arrow: FlowArrow) -> str:
    return clipped(plain(arrow.label), _MAX_LABEL_WIDTH, small_width)
