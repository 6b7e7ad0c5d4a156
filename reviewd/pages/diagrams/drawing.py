"""A flow with its positions, as the template draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviewd.pages.diagrams.box_text import BoxText
from reviewd.pages.diagrams.flow import FlowArrow, FlowBox

SMALLEST_SCALE = 0.82
"""Text is not shrunk further than this. A wider drawing scrolls."""
LINE_HEIGHT = 13


class Point(NamedTuple):
    x: float
    y: float


class PlacedText(NamedTuple):
    """A lane's title or an arrow's label."""

    lines: Sequence[str]
    corner: Point
    size: Point

    def baselines(self) -> list[tuple[str, float]]:
        return [(line, round(self.corner.y + LINE_HEIGHT * row - 3, 1)) for row, line in enumerate(self.lines, 1)]


class PlacedLane(NamedTuple):
    title: PlacedText
    corner: Point
    size: Point


class PlacedBox(NamedTuple):
    box: FlowBox
    text: BoxText
    corner: Point
    size: Point

    @property
    def text_top(self) -> float:
        """A box grows to make room for its arrows. Its text stays in the middle, and a table's at the top."""
        return 0 if self.text.band else round((self.size.y - self.text.height) / 2, 1)


class PlacedArrow(NamedTuple):
    arrow: FlowArrow
    ends: tuple[int, int]
    """The indexes of the boxes that it joins."""
    course: Sequence[Point]
    """Its start, and then the two control points and the end of each Bézier curve."""
    head_corners: Sequence[Point]
    label: PlacedText

    @property
    def curve(self) -> str:
        return f"M{_path(self.course[:1])}C{_path(self.course[1:])}"

    @property
    def head(self) -> str:
        return f"M{_path(self.head_corners)}Z"


@dataclass(frozen=True)
class FlowDrawing:
    size: Point
    lanes: Sequence[PlacedLane]
    boxes: Sequence[PlacedBox]
    arrows: Sequence[PlacedArrow]

    def scale_in(self, room: int) -> float:
        """Returns 1 if the stylesheet can shrink the drawing to fit, or else the scale at which it scrolls."""
        return 1 if self.size.x * SMALLEST_SCALE <= room else SMALLEST_SCALE


def _path(points: Sequence[Point]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)
