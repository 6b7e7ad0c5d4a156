"""Breaks a box's text into lines, and sizes the box to hold them.

The page is drawn with the reader's fonts, so widths are upper estimates: those of DejaVu, the widest in common use.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from reviewd.pages.diagrams.flow import FlowBox
from reviewd.pages.diagrams.spans import SIGNS, Line, Span, SpanTone
from reviewd.pages.text import plain

PADDING = 10
MIN_WIDTH = 96
MAX_TEXT_WIDTH = 172
MAX_WIDE_TEXT_WIDTH = 236
"""For a route, an alarm or a column, which lose more by being broken than a name does."""

_NARROW_LETTERS = frozenset("fijlrtI.,:;/|!'()[]- ·")
_WIDE_LETTERS = frozenset("mwMW@%&…→")


class TextRole(StrEnum):
    """The class of a line in pictures.css, which sets its font."""

    ENTRY = "entry"
    LABEL = "label"
    COLUMN = "column"
    DETAIL = "detail"
    ALARM = "alarm"


class TextLine(NamedTuple):
    role: TextRole
    spans: Line
    baseline: float


@dataclass(frozen=True)
class BoxText:
    lines: Sequence[TextLine]
    width: float
    height: float


def mono_width(text: str) -> float:
    """Returns the width in pixels of a text in the 12.5 px monospace font."""
    return sum(7.55 if character.isascii() or character in "…−→" else _foreign_width(character) for character in text)


def small_width(text: str) -> float:
    """Returns the width in pixels of a text in the 11 px sans-serif font."""
    return 11 * sum(map(_em_width, text))


def bold_width(text: str) -> float:
    return 1.15 * small_width(text)


def clipped(text: str, room: float, width_of: Callable[[str], float]) -> str:
    """Cuts the middle out of a text that is too wide, because names differ at their ends."""
    kept = min(len(text), 80)
    shown = text
    while kept > 1 and (len(shown) > 80 or width_of(shown) > room):
        kept -= 1
        shown = f"{text[: kept // 2]}…{text[-(kept + 1) // 2 :]}"
    return shown


_WIDTHS = {
    TextRole.ENTRY: bold_width,
    TextRole.LABEL: mono_width,
    TextRole.COLUMN: mono_width,
    TextRole.DETAIL: small_width,
    TextRole.ALARM: bold_width,
}


def box_text(box: FlowBox) -> BoxText:
    lines = []
    width = MIN_WIDTH - 2.0 * PADDING
    bottom = 6.0
    for role, spans in _lines(box):
        bottom += 17 if role in (TextRole.LABEL, TextRole.COLUMN) else 14
        lines.append(TextLine(role, spans, bottom - 4))
        width = max(width, _WIDTHS[role](" ".join(span.text for span in spans)))
        if role is TextRole.LABEL and box.columns is not None:
            bottom += 8  # The name of a table is in a band of its own.
    return BoxText(lines, round(width + 2 * PADDING), bottom + 6)


def _lines(box: FlowBox) -> Iterator[tuple[TextRole, Line]]:
    for text in _wrapped(plain(box.entry), MAX_WIDE_TEXT_WIDTH, bold_width):
        yield TextRole.ENTRY, [Span(text)]
    label = f"{SIGNS[box.mark]} {plain(box.label)}".lstrip()
    if box.columns is None:
        yield from ((TextRole.LABEL, [Span(text)]) for text in _wrapped(label, MAX_TEXT_WIDTH, mono_width))
    else:
        yield TextRole.LABEL, [Span(clipped(label, MAX_WIDE_TEXT_WIDTH, mono_width))]
    for column in box.columns or ():
        room = MAX_WIDE_TEXT_WIDTH / sum(span.tone is not SpanTone.WORDS for span in column)
        yield TextRole.COLUMN, [span._replace(text=clipped(plain(span.text), room, mono_width)) for span in column]
    details = [plain(text) for text in box.details]
    if small_width(joined := " · ".join(details)) <= MAX_TEXT_WIDTH + 12:
        details = [joined] if joined else []
    for text in details:
        yield TextRole.DETAIL, [Span(clipped(text, MAX_TEXT_WIDTH + 12, small_width))]
    for text in _wrapped(plain(box.alarm), MAX_WIDE_TEXT_WIDTH, bold_width):
        yield TextRole.ALARM, [Span(text)]


def _wrapped(text: str, room: float, width_of: Callable[[str], float]) -> list[str]:
    """Breaks a long text in two: after an owner or a folder if both halves then fit, or else between words."""
    if width_of(text) <= room:
        return [text] if text else []
    halves = [text]
    for joint in (r"(?<=[./:])(?=[^./:])", r"(?<=[./:_\- ])(?=[^_])|(?<=[a-z])(?=[A-Z])"):
        cuts = [match.start() for match in re.finditer(joint, text) if 3 < match.start() < len(text) - 1]
        if cuts and max(map(width_of, halves)) > room + 30:
            cut = min(cuts, key=lambda position: abs(2 * position - len(text)))
            halves = [text[:cut].rstrip(), text[cut:].lstrip()]
    return [clipped(half, room + 30, width_of) for half in halves]


def _em_width(character: str) -> float:
    if character in _NARROW_LETTERS:
        return 0.38
    if character in _WIDE_LETTERS:
        return 1
    if character.isascii() or character == "−":
        return 0.62 if character.islower() or character in "_{}0123456789" else 0.8
    return _foreign_width(character) / 12.5


def _foreign_width(character: str) -> float:
    """Returns the width at 12.5 px of a character that may come from a fallback font."""
    return 16 if unicodedata.east_asian_width(character) in "WF" else 11
