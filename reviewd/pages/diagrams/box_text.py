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
from reviewd.pages.words import FILE_SUFFIX, WORD_JOINT

PADDING = 10
INDENT = 10
MIN_WIDTH = 96
MAX_LINES = 4
"""A text that needs more lines is given the widest room."""
MAX_CHARACTERS = 160

_NARROW_LETTERS = frozenset("fijlrtI.,:;/|!'()[]- ·")
_WIDE_LETTERS = frozenset("mwMW@%&…→")
_BETWEEN_NAMES = (
    r"(?<=[,:] )",
    r"(?<=\S\S )(?<!^in )(?<!^of )(?<!^was )(?=\S)",
    # A file's name that is broken at a dot would read as an owner and its member.
    rf"(?:(?<=\w\w[/:])|(?<=\w\w\.)(?!(?:[\w-]+\.)*{FILE_SUFFIX}))(?=[^./: ]{{4}})|(?<=\w\w::)(?=\w)",
)
_WITHIN_NAME = (WORD_JOINT, r"(?<=.)(?=.)")
"""Where a text may be broken, the best places first."""

WidthOf = Callable[[str], float]


class TextRoom(NamedTuple):
    """The widths in pixels beyond which a text is broken."""

    line: float
    """Between words, and after an owner or a folder."""
    name: float
    """Within one name."""


ROOMS = (TextRoom(200, 330), TextRoom(172, 240), TextRoom(128, 168))
"""From the most readable to the narrowest."""


class TextRole(StrEnum):
    """The class of a line in pictures.css, which sets its font."""

    ENTRY = "entry"
    LABEL = "label"
    ROW = "row"
    DETAIL = "detail"
    ALARM = "alarm"


class TextLine(NamedTuple):
    role: TextRole
    spans: Line
    baseline: float
    indent: float


@dataclass(frozen=True)
class BoxText:
    lines: Sequence[TextLine]
    width: float
    height: float
    band: float
    """The height of the band that holds a table's name, or 0."""


def mono_width(text: str) -> float:
    """Returns the width in pixels of a text in the 12.5 px monospace font."""
    return sum(7.55 if character.isascii() or character in "…−→" else _foreign_width(character) for character in text)


def small_width(text: str) -> float:
    """Returns the width in pixels of a text in the 11 px sans-serif font."""
    return 11 * sum(map(_em_width, text))


def bold_width(text: str) -> float:
    return 1.15 * small_width(text)


def wrapped(text: str, room: TextRoom, width_of: WidthOf) -> list[str]:
    """Breaks a text into lines. Only one of more than `MAX_CHARACTERS` loses its middle."""
    text = plain(text)
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]}…{text[-MAX_CHARACTERS // 2 :]}"
    pieces = [text]
    for joints, limit in ((_BETWEEN_NAMES, room.line), (_WITHIN_NAME, room.name)):
        for joint in joints:
            pieces = [part for piece in pieces for part in _split_if_wider(piece, joint, limit, width_of)]
    lines = _filled(pieces, room.line, width_of)
    return lines if len(lines) <= MAX_LINES or room == ROOMS[0] else wrapped(text, ROOMS[0], width_of)


def _split_if_wider(text: str, joint: str, limit: float, width_of: WidthOf) -> list[str]:
    return re.split(joint, text) if width_of(text.rstrip()) > limit else [text]


def _filled(pieces: Sequence[str], room: float, width_of: WidthOf) -> list[str]:
    """Puts as many pieces on each line as fit. The widest piece sets the room, if it needs more."""
    room = max(room, *(width_of(piece.rstrip()) for piece in pieces))
    lines: list[str] = []
    for piece in pieces:
        if lines and width_of((lines[-1] + piece).rstrip()) <= room:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.rstrip() for line in lines if line.strip()]


_WIDTHS = {
    TextRole.ENTRY: bold_width,
    TextRole.LABEL: mono_width,
    TextRole.ROW: mono_width,
    TextRole.DETAIL: small_width,
    TextRole.ALARM: bold_width,
}


def box_text(box: FlowBox, room: TextRoom) -> BoxText:
    lines = []
    width = MIN_WIDTH - 2.0 * PADDING
    bottom = 6.0
    band = 0.0
    for role, spans, indent in _lines(box, room):
        if box.columns is not None and not band and role is not TextRole.LABEL:
            band = bottom + 4
            bottom += 8
        bottom += 17 if role in (TextRole.LABEL, TextRole.ROW) else 14
        lines.append(TextLine(role, spans, bottom - 4, indent))
        width = max(width, indent + _WIDTHS[role](" ".join(span.text for span in spans)))
    return BoxText(lines, round(width + 2 * PADDING), bottom + 6, band)


def _lines(box: FlowBox, room: TextRoom) -> Iterator[tuple[TextRole, Line, float]]:
    """Yields each line with its indentation. A route stands under its handler: above, the two read as one path."""

    def lines_of(role: TextRole, text: str) -> list[tuple[TextRole, Line, float]]:
        return [(role, [Span(line)], 0) for line in wrapped(text, room, _WIDTHS[role])]

    if box.has_heading:
        yield from lines_of(TextRole.LABEL, f"{SIGNS[box.mark]} {box.label}".lstrip())
    yield from lines_of(TextRole.ENTRY, box.entry)
    joined = " · ".join(box.details)
    texts = [joined] if small_width(joined) <= room.line else box.details
    details = [line for text in texts for line in lines_of(TextRole.DETAIL, text)]
    rows = [line for row in box.rows for line in _row_lines(row, room, INDENT * box.has_heading)]
    yield from rows + details if box.columns is None else details + rows
    yield from lines_of(TextRole.ALARM, box.alarm)


def _row_lines(row: Line, room: TextRoom, indent: float) -> Iterator[tuple[TextRole, Line, float]]:
    """Breaks a row between its spans, so that each keeps its colour. Its later lines start behind its sign."""
    if all(span.tone is SpanTone.WORDS for span in row):
        yield TextRole.DETAIL, row, indent
        return
    parts = [span._replace(text=text) for span in row for text in wrapped(span.text, room, mono_width)]
    lines: list[list[Span]] = []
    for part in parts:
        is_apart = len(row) > 1 and lines and lines[-1][-1].tone is not part.tone
        if is_apart and mono_width(" ".join(span.text for span in [*lines[-1], part])) <= room.name:
            lines[-1].append(part)
        else:
            lines.append([part])
    for number, line in enumerate(lines):
        yield TextRole.ROW, line, indent + (2 * INDENT if number else 0)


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
