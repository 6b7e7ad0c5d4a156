"""Gives a picture's boxes and arrows their places.

Graphviz sees sizes and never text. So no name can break out of DOT, no font is needed on this machine, and the SVG
is written by a template that escapes like any other.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import graphviz
import pygraphviz

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams.picture import Arrow, Box, BoxShape, Picture
from reviewd.pages.text import plain
from reviewd.records.changemap import Mark

SIGNS = {Mark.ADDED: "+", Mark.CHANGED: "~", Mark.REMOVED: "−", Mark.UNCHANGED: ""}
SMALLEST_SCALE = 0.75
"""Text is not shrunk further than this: the drawing scrolls instead."""

# The stylesheet sets labels in a 12.5 px monospace, and small lines in an 11 px sans-serif.
_LABEL_CELL, _LABEL_HEIGHT, _LABEL_CELLS = 7.55, 16, 24
_SMALL_CELL, _SMALL_HEIGHT, _SMALL_CELLS = 6.0, 14, 30
_PADDING, _MARGIN, _GAP, _POINT = 11, 6, 14, 11
_POINTS_PER_INCH = 72


class Point(NamedTuple):
    x: float
    y: float


class BoxText(NamedTuple):
    role: str
    sign: str
    words: str
    y: float


@dataclass(frozen=True)
class BoxContent:
    """A box's lines of text and its size."""

    texts: Sequence[BoxText]
    width: float
    height: float


@dataclass(frozen=True)
class PlacedBox:
    box: Box
    face: BoxContent
    corner: Point


@dataclass(frozen=True)
class PlacedArrow:
    arrow: Arrow
    ends: tuple[int, int]
    """Which of the drawing's boxes it joins."""
    curve: str
    heads: str
    label: str
    label_at: Point | None
    sign: str
    """Set where nothing but colour and weight would tell that the arrow comes or goes."""
    middle: Point


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    boxes: Sequence[PlacedBox]
    arrows: Sequence[PlacedArrow]


class Spacing(NamedTuple):
    """As Graphviz takes it: a direction, and inches."""

    rankdir: str
    nodesep: float
    ranksep: float
    staggered: bool = False
    """Boxes at the end of a single arrow take turns in two ranks, which halves the width of a fan."""


_AIRY, _TIGHT = Spacing("LR", 0.2, 0.85), Spacing("LR", 0.18, 0.42)
_DOWNWARD, _STAGGERED = Spacing("TB", 0.2, 0.46), Spacing("TB", 0.16, 0.34, staggered=True)


def fitted(picture: Picture, room: int, *, downward: bool = False) -> Drawing:
    """The first layout that can be read in `room` pixels, or failing that the narrowest."""
    tried = []
    for spacing in (_DOWNWARD, _STAGGERED, _TIGHT) if downward else (_AIRY, _TIGHT, _DOWNWARD, _STAGGERED):
        tried.append(_lay_out(picture, spacing, room))
        if tried[-1].width * (1 if spacing is _AIRY else 0.88) <= room:
            return tried[-1]
    return min(tried, key=lambda drawing: drawing.width)


def _lay_out(picture: Picture, spacing: Spacing, room: int) -> Drawing:
    """Boxes without an arrow go in rows underneath, where they do not push the flow apart."""
    ends = {id for arrow in picture.arrows for id in (arrow.source, arrow.target)}
    joined = Picture([box for box in picture.boxes if box.id in ends], picture.arrows)
    faces = [_face(box) for box in joined.boxes]
    placed = json.loads(pygraphviz.AGraph(string=_dot(joined, faces, spacing).source).draw(format="json0", prog="dot"))
    *_, width, height = map(float, placed["bb"].split(","))
    boxes = []
    for box, face, node in zip(joined.boxes, faces, placed.get("objects", []), strict=True):
        x, y = _point(node["pos"], height)
        boxes.append(PlacedBox(box, face, Point(round(x - face.width / 2, 1), round(y - face.height / 2, 1))))
    arrows = [_arrow(joined, edge, height) for edge in placed.get("edges", [])]
    row_width = max(width, 380 if spacing.rankdir == "TB" else room * 0.8)
    loose = [box for box in picture.boxes if box.id not in ends]
    boxes += _in_rows(loose, _MARGIN + (height + 1.5 * _GAP if boxes else 0), row_width)
    width = max(width + _MARGIN, *(each.corner.x + each.face.width for each in boxes))
    height = max(height + _MARGIN, *(each.corner.y + each.face.height for each in boxes))
    return Drawing(round(width + _MARGIN), round(height + _MARGIN), boxes, arrows)


def _in_rows(boxes: Sequence[Box], top: float, width: float) -> Iterator[PlacedBox]:
    left, bottom = 0.0, top
    for box in boxes:
        face = _face(box)
        if left and left + face.width > width:
            left, top = 0, bottom + _GAP
        yield PlacedBox(box, face, Point(_MARGIN + left, top))
        left, bottom = left + face.width + _GAP, max(bottom, top + face.height)


def _dot(picture: Picture, faces: Sequence[BoxContent], spacing: Spacing) -> graphviz.Digraph:
    # Labels get a rank of their own, which adds to the gap.
    gap = spacing.ranksep * (0.8 if any(arrow.label for arrow in picture.arrows) else 1)
    dot = graphviz.Digraph()
    dot.attr(rankdir=spacing.rankdir, nodesep=str(spacing.nodesep), ranksep=str(gap))
    dot.attr("node", shape="box", fixedsize="true", label="")
    dot.attr("edge", arrowsize="0.65")
    names = {box.id: f"n{index}" for index, box in enumerate(picture.boxes)}
    for name, face in zip(names.values(), faces, strict=True):
        dot.node(name, width=f"{face.width / _POINTS_PER_INCH:.3f}", height=f"{face.height / _POINTS_PER_INCH:.3f}")
    degrees = Counter(id for arrow in picture.arrows for id in (arrow.source, arrow.target))
    lengths = cycle("12" if spacing.staggered else "1")
    graph = Graph((arrow.source, arrow.target) for arrow in picture.arrows)
    for index, arrow in enumerate(picture.arrows):
        # An arrow on a cycle may have to run backwards, so it cannot be held to leaving right and arriving left.
        onward = spacing.rankdir == "LR" and arrow.source not in graph.reachable_from([arrow.target])
        dot.edge(
            names[arrow.source],
            names[arrow.target],
            _blank(_cells(_label(arrow)) * _SMALL_CELL + 6) if arrow.label else None,
            id=str(index),
            dir="none" if arrow.holds else "both" if arrow.both_ways else "forward",
            minlen=next(lengths) if 1 in (degrees[arrow.source], degrees[arrow.target]) else "1",
            **({"tailport": "e", "headport": "w"} if onward else {}),
        )
    return dot


def _blank(width: float) -> str:
    """A label that takes up room and says nothing."""
    cell = f'<td width="{width:.0f}" height="{_SMALL_HEIGHT}"></td>'
    return f'<<table border="0" cellpadding="0" cellspacing="0"><tr>{cell}</tr></table>>'


def _face(box: Box) -> BoxContent:
    labels = _wrapped(plain(box.label))
    sign = SIGNS[box.mark]
    rows = [("above", _clipped(plain(box.above), _SMALL_CELLS + 8)), *(("label", line) for line in labels)]
    rows.append(("below", _clipped(plain(box.below), _SMALL_CELLS)))
    texts: list[BoxText] = []
    width, y = 32.0, 6.0
    for role, words in rows:
        if words:
            cell, height = (_LABEL_CELL, _LABEL_HEIGHT) if role == "label" else (_SMALL_CELL, _SMALL_HEIGHT)
            signed = sign if role == "label" and all(text.role != role for text in texts) else ""
            texts.append(BoxText(role, signed, words, y + height - 4))
            width, y = max(width, (_cells(words) + 2 * len(signed)) * cell), y + height
    return BoxContent(texts, round(width + 2 * _PADDING + _POINT * (box.shape is BoxShape.ENTRY)), y + 6)


def _wrapped(label: str) -> list[str]:
    """A long name breaks in two: after its owner or folder if it has one, else between words."""
    if _cells(label) <= _LABEL_CELLS:
        return [label]
    for joint in (r"(?<=[./:])(?=[^./:])", r"(?<=[_\- ])(?=[^_])|(?<=[a-z])(?=[A-Z])"):
        cuts = [match.start() for match in re.finditer(joint, label) if 2 < match.start() < len(label) - 1]
        if cuts:
            cut = min(cuts, key=lambda at: max(at, len(label) - at))
            return [_clipped(part, _LABEL_CELLS + 6) for part in (label[:cut], label[cut:])]
    return [_clipped(label, _LABEL_CELLS + 6)]


def _clipped(text: str, cells: int) -> str:
    """The middle goes, because names differ at their ends. The box's tooltip has it all."""
    if _cells(text) <= cells:
        return text
    keep = (cells - 1) * len(text) // _cells(text)
    return f"{text[: keep // 2]}…{text[len(text) - (keep + 1) // 2 :]}"


def _cells(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _label(arrow: Arrow) -> str:
    return _clipped(plain(arrow.label), 24)


def _arrow(picture: Picture, edge: dict[str, Any], height: float) -> PlacedArrow:
    arrow = picture.arrows[int(edge["id"])]
    words = edge["pos"].split()
    tips = {word[0]: _point(word[2:], height) for word in words if word[0] in "se"}
    points = [_point(word, height) for word in words if word[0] not in "se"]
    implied = arrow.label or arrow.mark in (picture.boxes[edge["tail"]].mark, picture.boxes[edge["head"]].mark)
    return PlacedArrow(
        arrow,
        (edge["tail"], edge["head"]),
        curve=f"M{_path(points[:1])}C{_path(points[1:])}",
        heads="".join(f"M{_path(_head(points[0 if end == 's' else -1], tip))}Z" for end, tip in tips.items()),
        label=_label(arrow),
        label_at=_point(edge["lp"], height) if arrow.label else None,
        sign="" if implied else SIGNS[arrow.mark],
        middle=_middle(points),
    )


def _head(base: Point, tip: Point) -> Iterator[Point]:
    across = Point((base.y - tip.y) * 0.42, (tip.x - base.x) * 0.42)
    yield from (Point(base.x + across.x, base.y + across.y), tip, Point(base.x - across.x, base.y - across.y))


def _middle(points: Sequence[Point]) -> Point:
    """Half-way along the longest of the cubic pieces."""
    pieces = (points[start : start + 4] for start in range(0, len(points) - 1, 3))
    a, b, c, d = max(pieces, key=lambda piece: abs(piece[0].x - piece[3].x) + abs(piece[0].y - piece[3].y))
    return Point(round((a.x + 3 * b.x + 3 * c.x + d.x) / 8, 1), round((a.y + 3 * b.y + 3 * c.y + d.y) / 8, 1))


def _point(text: str, height: float) -> Point:
    """Graphviz counts y upwards, and SVG downwards."""
    x, y = map(float, text.split(","))
    return Point(round(x + _MARGIN, 1), round(height - y + _MARGIN, 1))


def _path(points: Sequence[Point] | Iterator[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
