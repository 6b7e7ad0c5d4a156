"""What a diagram shows, before anything has a size or a place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from reviewd.pages.diagrams.places import CodePlace, PlaceList
from reviewd.records.changemap import Mark, Node

MAX_BOXES = 12
MAX_ARROWS = 16


class BoxShape(StrEnum):
    SYMBOL = "symbol"
    ENTRY = "entry"
    FILE = "file"
    COMPONENT = "component"
    FOLDED = "folded"
    """Stands for several things."""


@dataclass(frozen=True)
class Box:
    id: str
    label: str
    mark: Mark = Mark.UNCHANGED
    shape: BoxShape = BoxShape.SYMBOL
    above: str = ""
    """A small line over the label: the way in, or the other repository."""
    below: str = ""
    """A small line under the label: the file, and the size of the edit."""
    code: Node | None = None
    """The lines that the box leads to."""


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    mark: Mark = Mark.UNCHANGED
    label: str = ""
    cited: bool = False
    """The reviewer supplied it, not the parser."""
    both_ways: bool = False
    alarming: bool = False
    holds: bool = False
    """It only says that a folder holds something, and so has no head."""


@dataclass(frozen=True)
class Picture:
    boxes: Sequence[Box]
    arrows: Sequence[Arrow] = ()
    title: str = ""


@dataclass(frozen=True)
class Diagram:
    """One of the three panels. The caption and the notes are Markdown."""

    title: str
    caption: str
    notes: Sequence[str] = ()

    @property
    def is_one_line(self) -> bool:
        """Whether the caption is all that there is to show."""
        return True

    def targets(self) -> Iterable[CodePlace | PlaceList]:
        """Returns all that a click in the panel can open. A round stores the code for these."""
        return ()
