"""Joins the changed symbols that read best as one edit: those in a function, a short type or a short new file."""

from collections.abc import Iterable, Sequence
from posixpath import basename

from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import FileStatus
from reviewd.records.review import FileSummary

SHORT_WHOLE = 45
"""A new file, or a type that comes or goes, is one edit if it has no more lines than this."""


class WholeEdits:
    def __init__(self, changed: Iterable[Node], files: Sequence[FileSummary]) -> None:
        self._new_files = {file.path: file for file in files if file.status is FileStatus.ADDED}
        self._holders = {(node.path, node.name): node for node in changed if _holds_its_members(node)}

    def of(self, nodes: Iterable[Node]) -> list[Node]:
        """Returns the nodes in their order, with each whole in the place of its first part."""
        return list({whole.id: whole for whole in map(self._whole, nodes)}.values())

    def _whole(self, node: Node) -> Node:
        file = self._new_files.get(node.path) if node.kind is not NodeKind.TABLE else None
        if file and (file.added <= SHORT_WHOLE or node.kind is NodeKind.FILE):
            added = file.added if file.added <= SHORT_WHOLE else node.added
            name = basename(file.path)
            whole = Node(id=file.path, path=file.path, name=name, line=1, end_line=1, change=Mark.ADDED, added=added)
            return whole.but(kind=NodeKind.FILE)
        parts = node.name.split(".") if node.kind is not NodeKind.FILE else []
        owners = (self._holders.get((node.path, ".".join(parts[:length]))) for length in range(1, len(parts)))
        return next((owner for owner in owners if owner and _contains(owner, node)), node)


def _holds_its_members(node: Node) -> bool:
    is_short_whole = node.change is not Mark.CHANGED and node.end_line - node.line < SHORT_WHOLE
    return not node.is_cosmetic and (node.kind is NodeKind.FUNCTION or (node.kind is NodeKind.TYPE and is_short_whole))


def _contains(owner: Node, member: Node) -> bool:
    """A removed symbol's lines are those at the base."""
    lines: tuple[int, int] | None = (owner.line, owner.end_line)
    if member.change is Mark.REMOVED and owner.change is not Mark.REMOVED:
        lines = owner.old_lines
    is_alike = owner.change in (Mark.CHANGED, member.change)
    return is_alike and lines is not None and lines[0] <= member.line and member.end_line <= lines[1]
