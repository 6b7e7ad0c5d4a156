"""Puts a flow's boxes in ranks, sizes them, and gives each box and arrow its position across.

"Along" is the direction of the flow, and "across" is at a right angle to it. Each arrow has a slot of its own on both
of its boxes and in every rank that it passes, and one of those slots holds its label. Graphviz orders and spaces the
boxes. It sees sizes and never text, so no name can break out of DOT and no font is needed on this machine.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import pygraphviz

from reviewd.pages.diagrams.box_text import PADDING, TextRoom, box_text, small_width, wrapped
from reviewd.pages.diagrams.drawing import LINE_HEIGHT
from reviewd.pages.diagrams.flow import Flow, Lane

_SLOT = 11
_BOX_CORNERS = 8
_LABEL_ROOM = TextRoom(line=76, name=200)
_POINTS_PER_INCH = 72


class End(IntEnum):
    SOURCE = 0
    TARGET = 1


class Extent(NamedTuple):
    along: float
    across: float


class Sizes:
    """How much room a flow's boxes and labels take. Arrows are named by their indexes."""

    def __init__(self, flow: Flow, text_room: TextRoom, *, is_downward: bool) -> None:
        self._is_downward = is_downward
        self.ends = [(arrow.source, arrow.target) for arrow in flow.arrows]
        self.ranks = _ranks(flow)
        self.texts = {box.id: box_text(box, text_room) for box in flow.boxes}
        if not is_downward:
            self.texts = {box.id: box_text(box, self._room_in_column(box.id, text_room)) for box in flow.boxes}
        self.label_lines = [wrapped(arrow.label, _LABEL_ROOM, small_width) for arrow in flow.arrows]
        self.labels = [
            self._extent(max(map(small_width, lines), default=0), LINE_HEIGHT * len(lines))
            for lines in self.label_lines
        ]
        self.label_ends = [self._better_end_for_labels(rank) for rank in range(max(self.ranks.values()))]
        """For each gap, the end at which the arrows that cross only this gap have their labels."""

    def passed_ranks(self, arrow: int) -> range:
        source, target = self.ends[arrow]
        return range(self.ranks[source] + 1, self.ranks[target])

    def arrows_at(self, box: str, end: End) -> list[int]:
        return [arrow for arrow, ends in enumerate(self.ends) if ends[end] == box]

    def labelled_in_gap(self, rank: int) -> list[int]:
        """Returns the arrows whose label stands in the gap after a rank. A longer one has it in the next rank."""
        leaving = (arrow for arrow, (source, _) in enumerate(self.ends) if self.ranks[source] == rank)
        return [arrow for arrow in leaving if self.label_lines[arrow] and not self.passed_ranks(arrow)]

    def label_room_at(self, arrow: int, end: End) -> float:
        """Returns what an arrow's label adds to its slot on one of its boxes."""
        rank = self.ranks[self.ends[arrow][End.SOURCE]]
        return self._label_room(arrow) if not self.passed_ranks(arrow) and self.label_ends[rank] is end else 0

    def label_room_in(self, arrow: int, rank: int) -> float:
        """Returns what an arrow's label adds to its slot in a rank that it passes."""
        return self._label_room(arrow) if rank == self.passed_ranks(arrow).start else 0

    def rank_length(self, rank: int) -> float:
        boxes = [self._text_extent(box).along for box in self.ranks if self.ranks[box] == rank]
        labels = [label.along for arrow, label in enumerate(self.labels) if rank in self.passed_ranks(arrow)[:1]]
        return max(boxes + labels)

    def box(self, box: str) -> Extent:
        """A box is large enough for its slots, and the boxes of a column are all as wide as its widest."""
        text = self._text_extent(box)
        slots = (sum(_SLOT + self.label_room_at(arrow, end) for arrow in self.arrows_at(box, end)) for end in End)
        along = text.along if self._is_downward else self.rank_length(self.ranks[box])
        return Extent(along, max(text.across, max(slots) + _BOX_CORNERS))

    def _label_room(self, arrow: int) -> float:
        """A label stands on its arrow, in the middle of the slot."""
        return self.labels[arrow].across - (0 if self._is_downward else 4) if self.label_lines[arrow] else 0

    def _room_in_column(self, box: str, least: TextRoom) -> TextRoom:
        """A box's text may be as wide as the widest in its column."""
        widest = max(text.width for other, text in self.texts.items() if self.ranks[other] == self.ranks[box])
        return TextRoom(*(max(width, widest - 2 * PADDING) for width in least))

    def _better_end_for_labels(self, rank: int) -> End:
        """Returns the end at which the labels make the boxes grow less."""
        labelled = self.labelled_in_gap(rank)

        def growth(box: str, end: End) -> float:
            slots = (_SLOT + self._label_room(arrow) * (arrow in labelled) for arrow in self.arrows_at(box, end))
            return max(sum(slots) + _BOX_CORNERS - self._text_extent(box).across, 0)

        return min(End, key=lambda end: sum(growth(box, end) for box in {self.ends[one][end] for one in labelled}))

    def _text_extent(self, box: str) -> Extent:
        return self._extent(self.texts[box].width, self.texts[box].height)

    def _extent(self, width: float, height: float) -> Extent:
        return Extent(height, width) if self._is_downward else Extent(width, height)


class Across(NamedTuple):
    """Positions across, from 0 to `breadth`."""

    centres: dict[str, float]
    courses: list[list[float]]
    """Where each arrow leaves its source, passes each rank on its way, and meets its target."""
    breadth: float


def place_across(sizes: Sizes) -> Across:
    graph = pygraphviz.AGraph(directed=True, nodesep="0.17")
    names = {box: f"box{index}" for index, box in enumerate(sizes.texts)}
    breadths = {name: sizes.box(box).across for box, name in names.items()}
    passages = []
    for arrow, (source, target) in enumerate(sizes.ends):
        passage = {f"arrow{arrow}at{rank}": sizes.label_room_in(arrow, rank) for rank in sizes.passed_ranks(arrow)}
        breadths |= {name: _SLOT + label_room for name, label_room in passage.items()}
        passages.append(passage)
        graph.add_path([names[source], *passage, names[target]])
    # Every edge spans one rank and the flow is connected, so the shortest edges give Graphviz these same ranks.
    for name, breadth in breadths.items():
        graph.add_node(name, shape="box", fixedsize="true", label="", width=f"{breadth / _POINTS_PER_INCH:.3f}")
    graph.layout("dot")
    positions = {name: float(graph.get_node(name).attr["pos"].split(",")[0]) for name in breadths}
    graph.close()

    first = min(positions[name] - breadth / 2 for name, breadth in breadths.items())
    last = max(positions[name] + breadth / 2 for name, breadth in breadths.items())
    centres = {box: positions[name] - first for box, name in names.items()}
    courses = [
        [centres[source], *(positions[name] - first for name in passage), centres[target]]
        for (source, target), passage in zip(sizes.ends, passages, strict=True)
    ]
    for end in End:
        for box in centres:
            _spread_over_slots(courses, sizes, box, end)
    return Across(centres, courses, last - first)


def _spread_over_slots(courses: Sequence[list[float]], sizes: Sizes, box: str, end: End) -> None:
    """Moves the arrows at one side of a box from its centre to their slots, in the order in which they go on."""
    own, following = (0, 1) if end is End.SOURCE else (-1, -2)
    arrows = sorted(sizes.arrows_at(box, end), key=lambda arrow: courses[arrow][following])
    slots = [_SLOT + sizes.label_room_at(arrow, end) for arrow in arrows]
    offset = -sum(slots) / 2
    if len(arrows) == 1:
        # A lone arrow leaves the middle of its box only to save a slight bend.
        bend = courses[arrows[0]][following] - courses[arrows[0]][own]
        spare = (sizes.box(box).across - _BOX_CORNERS - slots[0]) / 2
        offset += bend if abs(bend) < min(_SLOT, spare) else 0
    for arrow, slot in zip(arrows, slots, strict=True):
        courses[arrow][own] += offset + slot / 2
        offset += slot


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
