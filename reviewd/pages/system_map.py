"""The system's map as it is drawn, on a review's page and in the atlas."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from reviewd.pages.diagrams.places import CodePlace, PlaceList
from reviewd.records.system import MapCell, MapGroup

MAX_WHOLE_ROWS = 5
"""On a review's page, a taller group shows only the rows that have a highlight."""


class Tone(StrEnum):
    """How a component or an arrow is coloured. The values are CSS classes."""

    QUIET = "quiet-part"
    UNCHANGED = "unchanged"
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    MOVED = "moved-away"
    ALARM = "alarm"
    HTTP = "http"
    CYCLE = "cycle"
    UNREAD_FEW = "unread-1"
    UNREAD_SOME = "unread-2"
    UNREAD_MANY = "unread-3"


@dataclass(frozen=True)
class Highlight:
    """What sets one component apart."""

    tone: Tone = Tone.QUIET
    detail: str = ""
    """A small line under its name."""
    target: CodePlace | PlaceList | str | None = None
    """What a click opens: code on a review's page, or a component by its name in the atlas."""


@dataclass(frozen=True)
class MapArrow:
    """An arrow between two components, by their names."""

    source: str
    target: str
    tone: Tone
    description: str
    place: CodePlace | None = None
    """The line that a click on it opens."""


@dataclass(frozen=True)
class DrawnCell:
    cell: MapCell
    column: int
    """From 1, within its group."""
    highlight: Highlight
    has_arrow: bool


@dataclass(frozen=True)
class DrawnGroup:
    group: MapGroup
    rows: list[list[DrawnCell]]
    is_open: bool
    left_out: Sequence[str] = ()
    """The labels of the components in the rows that are not drawn."""


@dataclass(frozen=True)
class DrawnMap:
    rows: list[list[DrawnGroup]]
    highlights: Sequence[Highlight]
    arrows: Sequence[MapArrow]


def draw_map(
    groups: Sequence[MapGroup], highlights: Mapping[str, Highlight], arrows: Sequence[MapArrow], open_up_to: int
) -> DrawnMap:
    """Arranges the map. If it has more than `open_up_to` components, groups without a highlight start closed."""
    is_small = sum(len(group.cells) for group in groups) <= open_up_to
    joined = {end for arrow in arrows for end in (arrow.source, arrow.target)}
    rows: dict[int, list[DrawnGroup]] = {}
    for group in groups:
        cell_rows: dict[int, list[DrawnCell]] = {}
        for cell in group.cells:
            row, column = divmod(cell.index, group.width)
            shown = DrawnCell(cell, column + 1, highlights.get(cell.name, Highlight()), cell.name in joined)
            cell_rows.setdefault(row, []).append(shown)
        is_open = is_small or any(cell.name in highlights for cell in group.cells)
        rows.setdefault(group.row, []).append(DrawnGroup(group, list(cell_rows.values()), is_open))
    return DrawnMap(_closed_up(rows.values()), list(highlights.values()), arrows)


def without_gaps(group: MapGroup) -> MapGroup:
    """Closes the gaps that the components of other commits leave, once they would fill a row. The order stays."""
    places = max((cell.index + 1 for cell in group.cells), default=0)
    if places - len(group.cells) < group.width:
        return group
    return group.but(cells=[cell.but(index=index) for index, cell in enumerate(group.cells)])


def shortened(drawn: DrawnMap) -> DrawnMap:
    """Returns the map without the unlit rows of its tall groups."""
    return replace(drawn, rows=[list(map(_shortened_group, row)) for row in drawn.rows])


def _shortened_group(drawn: DrawnGroup) -> DrawnGroup:
    lit = [row for row in drawn.rows if any(shown.highlight.tone is not Tone.QUIET for shown in row)]
    if not lit or len(drawn.rows) <= MAX_WHOLE_ROWS:
        return drawn
    return replace(
        drawn, rows=lit, left_out=[shown.cell.label for row in drawn.rows if row not in lit for shown in row]
    )


def _closed_up(rows: Iterable[list[DrawnGroup]]) -> list[list[DrawnGroup]]:
    """Joins two rows that use different columns, as happens when the groups beside them are not in this commit."""
    joined: list[list[DrawnGroup]] = []
    for row in rows:
        if joined and _columns(joined[-1]).isdisjoint(_columns(row)):
            joined[-1] = sorted([*joined[-1], *row], key=lambda drawn: drawn.group.column)
        else:
            joined.append(row)
    return joined


def _columns(row: Iterable[DrawnGroup]) -> set[int]:
    return {drawn.group.column + offset for drawn in row for offset in range(drawn.group.width)}
