"""Short lines of text in which each piece has a meaning, so that HTML, SVG and Markdown can each style it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from reviewd.pages.diagrams.places import CodePlace
from reviewd.records.changemap import Mark

SIGNS = {Mark.ADDED: "+", Mark.CHANGED: "~", Mark.REMOVED: "−", Mark.UNCHANGED: ""}


class SpanTone(StrEnum):
    WORDS = "words"
    NAME = "name"
    ADDED = "added"
    REMOVED = "removed"
    WARNING = "warning"


class Span(NamedTuple):
    text: str
    tone: SpanTone = SpanTone.WORDS
    place: CodePlace | None = None


Line = Sequence[Span]


def signed(mark: Mark, name: str, place: CodePlace | None = None) -> Span:
    """Returns a name with the sign and the tone of its mark."""
    tone = {Mark.ADDED: SpanTone.ADDED, Mark.REMOVED: SpanTone.REMOVED}.get(mark, SpanTone.NAME)
    return Span(f"{SIGNS[mark]} {name}".lstrip(), tone, place)


def replaced(old: str, new: str, place: CodePlace | None = None) -> list[Span]:
    return [Span(old, SpanTone.REMOVED), Span("→"), Span(new, SpanTone.ADDED, place)]
