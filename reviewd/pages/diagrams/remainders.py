"""Gives a node to the edited lines that no symbol of their file holds: imports, top-level code, a Vue file's markup."""

from collections import defaultdict
from posixpath import basename

from reviewd.pages.diagrams.graph import edits, is_changed
from reviewd.records.changemap import WHOLE_FILE_MARKS, Mark, Node, NodeKind
from reviewd.records.review import FileSummary, Review


def file_mark(file: FileSummary) -> Mark:
    return WHOLE_FILE_MARKS.get(file.status, Mark.CHANGED)


def remainder_nodes(review: Review) -> list[Node]:
    """Returns a node for each such file, unless the map has one for it."""
    new_paths = {file.old_path: file.path for file in review.files if file.old_path}
    by_path = defaultdict(list)
    for node in review.map.nodes:
        if is_changed(node) and node.kind is not NodeKind.TABLE and not node.repo:
            # The removed lines of a symbol that moved are in the file that it came from.
            origin = node.old_id.partition("::")[0] if node.old_id else node.path
            by_path[node.path].append(node.but(removed=0))
            by_path[new_paths.get(origin, origin)].append(node.but(added=0))
    remainders = []
    for file in review.files:
        symbols = by_path[file.path]
        own = [node for node in symbols if node.path in (file.path, file.old_path)]
        if not own or any(node.kind is NodeKind.FILE for node in own):
            continue
        added, removed = edits(symbols)
        remainder = Node(
            id=file.path,
            path=file.path,
            name=basename(file.path),
            line=1,
            end_line=1,
            change=file_mark(file),
            kind=NodeKind.FILE,
            component=own[0].component,
            test=all(node.test for node in own),
            added=max(file.added - added, 0),
            removed=max(file.removed - removed, 0),
        )
        if remainder.added or remainder.removed:
            remainders.append(remainder)
    return remainders
