"""What a picture of a flow shows, before anything has a size or a position."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from reviewd.pages.diagrams.places import CodePlace, PlaceList
from reviewd.pages.diagrams.spans import Line
from reviewd.records.changemap import Mark


class Lane(IntEnum):
    """The lanes in their order. No arrow leads to an earlier one."""

    CLIENT = 0
    ENTRY = 1
    CODE = 2
    DATA = 3


@dataclass(frozen=True)
class FlowBox:
    id: str
    label: str
    target: CodePlace | PlaceList
    """What a click opens. A box that stands for several things has a list."""
    mark: Mark = Mark.UNCHANGED
    lane: Lane = Lane.CODE
    entry: str = ""
    """The route or command, or the other repository."""
    members: Sequence[Line] = ()
    """A row for some of the symbols or files that a folded box stands for, and one for the others."""
    has_heading: bool = True
    """False if the members are no one type or file, so that only their rows are drawn, and the label is not."""
    details: Sequence[str] = ()
    """Small text at the bottom: a former name, the file or folder, and the size of the edit."""
    alarm: str = ""
    """What the code still uses, if it was left behind."""
    columns: Sequence[Line] | None = None
    """Set for a table: a row for some of its changed columns, and one that counts the others."""

    @property
    def rows(self) -> Sequence[Line]:
        return self.columns or self.members

    @property
    def is_folded(self) -> bool:
        return isinstance(self.target, PlaceList)


@dataclass(frozen=True)
class FlowArrow:
    source: str
    target: str
    place: CodePlace
    """The call, or the first of the calls, that it stands for."""
    mark: Mark = Mark.UNCHANGED
    label: str = ""
    is_request: bool = False
    is_cited: bool = False
    """The reviewer supplied it, and not the parser."""
    is_alarm: bool = False
    """It leads from code that was left behind to the owner of the old name."""


@dataclass(frozen=True)
class Flow:
    """Boxes that arrows join into one picture without a cycle."""

    boxes: Sequence[FlowBox]
    """Each comes after all those that have an arrow to it."""
    arrows: Sequence[FlowArrow]
    lane_titles: dict[Lane, str]
