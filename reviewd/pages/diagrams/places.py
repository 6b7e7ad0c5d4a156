"""The code that a click leads to: one place, or a list of places."""

from collections.abc import Iterable
from dataclasses import dataclass

from reviewd.pages.words import size
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import Side

EXCERPT_LINES = 24
"""A longer function is shown only around the marked line."""
MARGIN_LINES = 5


@dataclass(frozen=True)
class CodePlace:
    """A line to mark, and the name of the function or other symbol that it lies in."""

    path: str
    line: int
    name: str = ""
    side: Side = Side.NEW
    repo: str | None = None
    symbol_lines: tuple[int, int] | None = None
    """The first and the last line of that symbol, if they are known."""
    is_edit: bool = False
    """The line to mark is the first edited one in `symbol_lines`, or in the file if those are not known."""

    @property
    def shown_lines(self) -> tuple[int, int]:
        """The first and the last line of the excerpt that is shown if the diff does not have the line."""
        if self.symbol_lines and self.symbol_lines[1] - self.symbol_lines[0] < EXCERPT_LINES:
            return min(self.symbol_lines[0], self.line), max(self.symbol_lines[1], self.line)
        return max(self.line - MARGIN_LINES, 1), self.line + MARGIN_LINES


@dataclass(frozen=True)
class ListedPlace:
    label: str
    place: CodePlace
    mark: Mark = Mark.UNCHANGED
    detail: str = ""


@dataclass(frozen=True)
class PlaceList:
    """What a folded box, or a count such as "16 more callers", opens to."""

    title: str
    items: tuple[ListedPlace, ...]


def place_of(node: Node, line: int | None = None, side: Side | None = None) -> CodePlace:
    """Returns the place of a line in a node. Without a line, it is the node's first edit or else its start."""
    own_side = Side.OLD if node.change is Mark.REMOVED else Side.NEW
    has_lines = node.kind not in (NodeKind.FILE, NodeKind.TABLE) and side in (None, own_side)
    return CodePlace(
        node.path,
        line or node.line,
        "" if node.kind is NodeKind.FILE else node.name,
        side or own_side,
        node.repo,
        symbol_lines=(node.line, node.end_line) if has_lines else None,
        is_edit=line is None and node.change is not Mark.UNCHANGED and node.kind is not NodeKind.TABLE,
    )


def list_nodes(title: str, nodes: Iterable[Node]) -> PlaceList:
    return PlaceList(title, tuple(list_node(node) for node in nodes))


def list_node(node: Node, line: int | None = None) -> ListedPlace:
    return ListedPlace(node.name, place_of(node, line), node.change, size(node.added, node.removed))
