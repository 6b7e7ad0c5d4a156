"""What a diagram shows, before anything has a size or a place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reviewd.pages.diagrams.places import CodePlace, PlaceList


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
