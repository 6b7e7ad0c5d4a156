"""Builds the three panels from a round's record."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from reviewd.pages.diagrams.before_after import BeforeAfterDiagram, before_and_after
from reviewd.pages.diagrams.handlers import with_whole_handlers
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace, PlaceList
from reviewd.pages.diagrams.touches import what_it_touches
from reviewd.pages.diagrams.where import WhereDiagram, where_it_sits
from reviewd.pages.diagrams.where_text import parse_notes
from reviewd.records.review import Captions, Review

MAX_LISTED_PLACES = 30
"""The code of later items in a list is not stored, so they are links only if the diff has it."""

AnyDiagram = TypeVar("AnyDiagram", bound=Diagram)


class Diagrams(NamedTuple):
    where: WhereDiagram
    touches: Diagram
    before_after: BeforeAfterDiagram

    def lists(self) -> list[PlaceList]:
        """Returns the lists that a click can open."""
        targets = (target for diagram in self for target in diagram.targets())
        return list(dict.fromkeys(target for target in targets if isinstance(target, PlaceList)))

    def places(self) -> Iterator[CodePlace]:
        """Yields the places that a click can open, directly or in a list."""
        yield from (target for diagram in self for target in diagram.targets() if isinstance(target, CodePlace))
        yield from (item.place for listed in self.lists() for item in listed.items[:MAX_LISTED_PLACES])


def of_change(review: Review) -> Diagrams:
    """Returns the panels of the whole change, with the reviewer's captions where it wrote any."""
    review = with_whole_handlers(review)
    where = where_it_sits(review)
    where = replace(where, notes=[*where.notes, *parse_notes(review)])
    return Diagrams(
        where,
        _captioned(what_it_touches(review.map, review.left_behind), review.captions.touches),
        _captioned(before_and_after(review), review.captions.before_after),
    )


def of_delta(review: Review) -> Diagrams | None:
    """Returns the panels of what changed since the round that the person last read, if anything did."""
    if review.since is None or not review.since.map.nodes:
        return None
    since = review.since
    delta = review.but(map=since.map, files=since.files, contracts=since.contracts, not_examined=since.not_examined)
    # The steps, the captions and the code that is left behind describe the whole change.
    delta = delta.but(steps=[], left_behind=[], captions=Captions())
    return of_change(delta)


def _captioned(diagram: AnyDiagram, caption: str) -> AnyDiagram:
    return replace(diagram, caption=caption.strip() or diagram.caption)
