"""Chooses what to draw: pure functions from a change's map to three small diagrams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reviewd.pages.diagrams.before_after import before_and_after
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.touches import what_it_touches
from reviewd.pages.diagrams.where import where_it_sits
from reviewd.records.changemap import ChangeMap, Mark, Node
from reviewd.records.review import Review


class Diagrams(NamedTuple):
    where: Diagram
    touches: Diagram
    before_after: Diagram

    @property
    def cite_the_reviewer(self) -> bool:
        return any(arrow.cited for diagram in self for picture in diagram.pictures for arrow in picture.arrows)


def of_map(map: ChangeMap, flow: Sequence[str] = ()) -> Diagrams:
    return Diagrams(where_it_sits(map, flow), what_it_touches(map), before_and_after(map))


def of_change(review: Review) -> Diagrams:
    """The whole change, with the reviewer's captions where it wrote any."""
    captions = (review.captions.where, review.captions.touches, review.captions.before_after)
    computed = zip(of_map(review.map, review.flow), captions, strict=True)
    return Diagrams(*(replace(diagram, caption=caption.strip() or diagram.caption) for diagram, caption in computed))


def of_delta(review: Review) -> Diagrams | None:
    """What changed since the round that the person last read, if anything did."""
    return of_map(review.since.map, review.flow) if review.since and review.since.map.nodes else None


def unchanged_code(whole: Diagrams, delta: Diagrams | None) -> list[Node]:
    boxes = (box for diagram in (*whole, *(delta or ())) for picture in diagram.pictures for box in picture.boxes)
    return list({box.code.id: box.code for box in boxes if box.code and box.code.change is Mark.UNCHANGED}.values())
