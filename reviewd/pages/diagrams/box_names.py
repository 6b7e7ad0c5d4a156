"""Names the boxes of "Where it sits". A box is named after a file or a type only if no other box has a part of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from posixpath import basename, splitext

from reviewd.pages.diagrams.graph import is_changed, is_way_in, lines
from reviewd.pages.diagrams.groups import GroupKind, NodeGroup, outermost_name
from reviewd.pages.diagrams.services import is_service
from reviewd.pages.words import count
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.review import FileSummary

MAX_NAME_LENGTH = 48
"""A longer name keeps only its last owner."""
MIN_MEMBER_ROWS = 2
"""A folded box names at least this many of its parts."""
_GENERIC_NAMES = ("index", "__init__", "mod", "route", "page")


def telling_path(path: str, others: Sequence[str]) -> str:
    """Returns a file's name, with the nearest folder that the other files of that name do not share."""
    *folders, name = path.split("/")
    rivals = [other.split("/")[:-1] for other in others if other != path and basename(other) == name]
    if not rivals:
        return "/".join([*folders[-1:], name]) if name.partition(".")[0] in _GENERIC_NAMES else name
    for depth, folder in enumerate(reversed(folders)):
        if all(folder not in rival for rival in rivals):
            return f"{folder}/…/{name}" if depth else f"{folder}/{name}"
    return path


def stem(path: str) -> str:
    return splitext(basename(path))[0]


class BoxNames:
    """`groups` has the given groups, of which those with only a part of their file or type are now `SYMBOLS`."""

    def __init__(self, groups: Sequence[NodeGroup], files: Sequence[FileSummary], joined: Collection[str]) -> None:
        """`joined` holds the nodes at the ends of arrows, and those that the caption names."""
        self._joined = joined
        self._new_paths = {file.old_path: file.path for file in files if file.old_path}
        self._paths = list(dict.fromkeys(path for group in groups for path in self.paths(group)))
        self._changed_in: dict[str, list[tuple[str, Node]]] = defaultdict(list)
        for group in groups:
            for node in group.members:
                if is_changed(node) and node.kind is not NodeKind.TABLE:
                    self._changed_in[self._new_paths.get(node.path, node.path)].append((group.id, node))
        self.groups = [replace(group, kind=GroupKind.SYMBOLS) if self._is_part(group) else group for group in groups]

    def shares_files(self, group: NodeGroup) -> bool:
        """Whether another box holds changed code of one of a group's files."""
        return any(self._in_other_boxes(group))

    def paths(self, group: NodeGroup) -> list[str]:
        """Returns a group's files. A renamed one has its new path, though its removed symbols have the old."""
        return list(dict.fromkeys(self._new_paths.get(path, path) for path in group.paths))

    def file(self, path: str) -> str:
        return telling_path(self._new_paths.get(path, path), self._paths)

    def parts(self, group: NodeGroup) -> list[str]:
        """Returns the names of a group's files or else its symbols: those with an arrow, then the most edited."""
        with_arrow = self.parts_with_arrow(group)
        by_size = (name for name, _ in self._sizes(group).most_common() if name)
        return sorted(by_size, key=lambda name: name not in with_arrow)

    def _sizes(self, group: NodeGroup) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for node in group.members:
            sizes[self.part(group, node)] += lines(node)
        return sizes

    def parts_with_arrow(self, group: NodeGroup) -> set[str]:
        return {self.part(group, node) for node in group.members if node.id in self._joined} - {""}

    def part(self, group: NodeGroup, node: Node) -> str:
        """Returns what a box calls one of its members, or nothing for the file or the type itself."""
        if group.kind is GroupKind.FOLDER:
            return self.file(node.path)
        if node.kind is NodeKind.FILE:
            return ""
        if group.kind is GroupKind.TYPE:
            return node.name.removeprefix(group.name).removeprefix(".")
        is_long = len(node.name) > MAX_NAME_LENGTH and " " not in node.name
        return ".".join(node.name.split(".")[-2:]) if is_long else node.name

    def lead(self, group: NodeGroup) -> str:
        """Returns the one name by which a sentence refers to a box."""
        if group.kind is GroupKind.TYPE:
            return group.name
        if is_service(group.members[0]):
            return group.name
        if group.is_files and group.kind is not GroupKind.FOLDER:
            return self.file(group.members[0].path)
        sizes = self._sizes(group)
        return max(self.parts(group)[:MIN_MEMBER_ROWS], key=lambda name: sizes[name])

    def label(self, group: NodeGroup) -> str:
        """Returns a label that no other box has."""
        label = self._plain_label(group)
        twins = [other for other in self.groups if other.id != group.id and self._plain_label(other) == label]
        first = group.members[0]
        if not twins or first.kind is NodeKind.TABLE:
            return label
        if all(other.members[0].path != first.path for other in twins):
            return f"{label} ({self.file(first.path)})"
        return "default export" if first.id.endswith("::default") else self._among_neighbours(label, first, twins)

    def _among_neighbours(self, label: str, node: Node, twins: Sequence[NodeGroup]) -> str:
        is_told_apart = all(other.id.endswith("::default") for other in twins)
        return label if is_told_apart else f"{label} ({self.file(node.path)}:{node.line})"

    def _plain_label(self, group: NodeGroup) -> str:
        if group.is_one_thing:
            return self.lead(group)
        first, *others = self.parts(group)
        more = count(len(others), "more file") if group.kind is GroupKind.FOLDER else f"{len(others)} more"
        return f"{first} and {more}" if others else first

    def _is_part(self, group: NodeGroup) -> bool:
        if group.kind is GroupKind.TYPE:
            return any(outermost_name(node) == group.name for node in self._in_other_boxes(group))
        if group.kind is GroupKind.FOLDER:
            are_handlers = all(is_way_in(node) and node.kind is not NodeKind.FILE for node in group.members)
            return are_handlers and self.shares_files(group)
        return group.kind is GroupKind.FILE and self.shares_files(group)

    def _in_other_boxes(self, group: NodeGroup) -> Iterator[Node]:
        return (node for path in self.paths(group) for box_id, node in self._changed_in[path] if box_id != group.id)
