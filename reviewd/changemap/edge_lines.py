"""Checks the edges that come or go against the lines of the diff."""

from collections.abc import Sequence

from reviewd.records.changemap import ChangeMap, Edge, Mark
from reviewd.records.diff import FileDiff, Side

_SIDES = {Mark.ADDED: Side.NEW, Mark.REMOVED: Side.OLD}


def with_checked_edges(change_map: ChangeMap, diffs: Sequence[FileDiff]) -> ChangeMap:
    """Returns the map in which an edge that comes or goes is unconfirmed, unless its line does so too."""
    added, removed = _edited_texts(diffs, Side.NEW), _edited_texts(diffs, Side.OLD)
    moved = set(added.values()) & set(removed.values())
    confirmed = {place for place, text in (added | removed).items() if text not in moved}

    def checked(edge: Edge) -> Edge:
        if edge.change not in _SIDES or (_SIDES[edge.change], edge.path, edge.line) in confirmed:
            return edge
        return edge.but(is_unconfirmed=True)

    return change_map.but(edges=list(map(checked, change_map.edges)))


def _edited_texts(diffs: Sequence[FileDiff], side: Side) -> dict[tuple[Side, str, int], str]:
    """Returns the added lines or the removed ones, without whitespace, by their places."""
    return {
        (side, diff.path_on(side), number): "".join(line.text.split())
        for diff in diffs
        for line in diff.lines()
        if line.mark != " " and (number := line.number(side))
    }
