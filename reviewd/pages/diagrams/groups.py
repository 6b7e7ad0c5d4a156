"""Groups the changed symbols, as finely as still lets a few boxes show most of the change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from posixpath import dirname

from reviewd.pages.diagrams.graph import is_way_in, lines
from reviewd.records.changemap import Mark, Node, NodeKind

MIN_COVERAGE = 0.65
"""The share of the edited lines that the largest groups have to hold."""
LARGE_FILE_SHARE = 0.1
"""A file with this share of the edited lines is not grouped with its folder."""
MIN_NAMESAKES = 3
MAX_NEW_TYPES = 3
"""A new file with more types than this is one box."""
SMALL_FILE_LINES = 40
MAX_BOXES_OF_SMALL_FILE = 2
"""New code of a file that has fewer lines and more symbols than these is one box."""
MAX_JOINED_MEMBERS = 2
"""A changed type with no more changed members than this shares their box."""

_PROSE = re.compile(r"(?i)\.(mdx?|rst|txt|adoc)$|(^|/)(changelog|changes|news|license|readme)$")


class GroupKind(Enum):
    """What the members of a group have in common."""

    SYMBOL = auto()
    SYMBOLS = auto()
    """A file, or the handlers of a folder, where other boxes hold a part of those files."""
    METHOD_NAME = auto()
    TYPE = auto()
    FILE = auto()
    FOLDER = auto()


@dataclass(frozen=True)
class NodeGroup:
    """The nodes that one box stands for, the most important first. They are all of one component."""

    kind: GroupKind
    name: str
    members: Sequence[Node]

    @property
    def id(self) -> str:
        return self.members[0].id

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(node.path for node in self.members))

    @property
    def is_files(self) -> bool:
        """Whether its box is named after a file or files."""
        is_file_node = self.kind is GroupKind.SYMBOL and self.members[0].kind is NodeKind.FILE
        return is_file_node or self.kind in (GroupKind.FILE, GroupKind.FOLDER)

    @property
    def is_one_thing(self) -> bool:
        """Whether it is a symbol, a type or a file, and so has a name of its own."""
        return self.kind in (GroupKind.SYMBOL, GroupKind.TYPE, GroupKind.FILE)


GroupKey = tuple[GroupKind, str, str]
"""The kind, the name, and the path within which that name is unique."""


def alone(node: Node) -> NodeGroup:
    return NodeGroup(GroupKind.SYMBOL, node.name, [node])


def group_changed(nodes: Sequence[Node], room: int, kept_apart: Collection[str]) -> list[NodeGroup]:
    """Returns the finest grouping in which `room` groups hold most of the edited lines."""
    rest = [node for node in nodes if node.id not in kept_apart]
    keys = _GroupKeys(nodes, {node.path for node in nodes if node.id in kept_apart})
    if len(rest) <= room:
        return group_by(rest, keys.by_small_whole)
    for key in (keys.by_new_code, keys.by_type, keys.by_file, keys.by_large_file_or_folder):
        groups = group_by(rest, key)
        sizes = sorted((lines(*group.members) for group in groups), reverse=True)
        if sum(sizes[:room]) >= MIN_COVERAGE * sum(sizes):
            break
    return groups


def group_by(nodes: Iterable[Node], key: Callable[[Node], GroupKey]) -> list[NodeGroup]:
    """Routes and commands are never grouped with other code, since they have a lane of their own."""
    members = defaultdict(list)
    for node in nodes:
        members[key(node), node.component, node.repo, is_way_in(node)].append(node)
    return [_group(kind, name, nodes) for ((kind, name, _), *_), nodes in members.items()]


def with_members(group: NodeGroup, nodes: Sequence[Node]) -> NodeGroup:
    """Returns a group with more nodes of its files."""
    kind, name, _ = (by_folder if group.kind is GroupKind.FOLDER else by_path)(group.members[0])
    return _group(kind, name, [*group.members, *nodes])


def by_path(node: Node) -> GroupKey:
    return GroupKind.FILE, node.path, ""


def by_folder(node: Node) -> GroupKey:
    """A folder's documentation is a group of its own."""
    return GroupKind.FOLDER, dirname(node.path), "prose" if is_prose(node.path) else ""


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def _group(kind: GroupKind, name: str, members: Sequence[Node]) -> NodeGroup:
    """Names a group by the narrowest thing that holds all its members."""
    if len(members) == 1:
        return alone(members[0])
    if kind in (GroupKind.FILE, GroupKind.FOLDER) and len({node.path for node in members}) == 1:
        owners = set(map(outermost_name, members))
        if len(owners) == 1 and members[0].kind is not NodeKind.FILE:
            return NodeGroup(GroupKind.TYPE, owners.pop(), members)
        return NodeGroup(GroupKind.FILE, members[0].path, members)
    return NodeGroup(kind, name, members)


class _GroupKeys:
    """The ways to group symbols, from fine to coarse."""

    def __init__(self, nodes: Sequence[Node], paths_with_box: Collection[str]) -> None:
        self._paths_with_box = paths_with_box
        self._symbols_in_file = Counter(node.path for node in nodes)
        self._symbols_in_owner = Counter((node.path, outermost_name(node)) for node in nodes)
        self._marks_in_file: dict[str, set[Mark]] = defaultdict(set)
        for node in nodes:
            self._marks_in_file[node.path].add(node.change)
        self._lines_in_file: Counter[str] = Counter()
        for node in nodes:
            self._lines_in_file[node.path] += lines(node)
        self._large_file_lines = LARGE_FILE_SHARE * lines(*nodes)
        self._marks = {(node.path, node.name): node.change for node in nodes}
        self._owners = {(node.path, outermost_name(node)) for node in nodes if "." in node.name}
        self._types_in_file = Counter(path for path, _ in self._owners)
        self._namesakes = Counter((node.component, _bare_name(node)) for node in nodes if _is_edited_method(node))

    def by_small_whole(self, node: Node) -> GroupKey:
        """Groups a file's new code if it is short, and a changed type with its few changed members."""
        is_short = self._marks_in_file[node.path] == {Mark.ADDED} and self._lines_in_file[node.path] < SMALL_FILE_LINES
        if is_short and self._symbols_in_file[node.path] > MAX_BOXES_OF_SMALL_FILE:
            return by_path(node)
        owner = node.path, outermost_name(node)
        if owner in self._marks and self._symbols_in_owner[owner] <= 1 + MAX_JOINED_MEMBERS:
            return GroupKind.TYPE, outermost_name(node), node.path
        return GroupKind.SYMBOL, node.name, node.id

    def by_new_code(self, node: Node) -> GroupKey:
        """Groups the types that come or go whole, and one method that is edited in several types."""
        owner = outermost_name(node)
        if _is_edited_method(node) and self._namesakes[node.component, _bare_name(node)] >= MIN_NAMESAKES:
            return GroupKind.METHOD_NAME, _bare_name(node), ""
        if self._marks_in_file[node.path] == {Mark.ADDED} and self._types_in_file[node.path] > MAX_NEW_TYPES:
            return by_path(node)
        finer = self.by_small_whole(node)
        is_whole = node.change is not Mark.CHANGED and self._marks.get((node.path, owner)) is node.change
        return (GroupKind.TYPE, owner, node.path) if is_whole and finer[0] is GroupKind.SYMBOL else finer

    def by_type(self, node: Node) -> GroupKey:
        """Groups each type's members, and the rest of each file. A file of only new symbols stays whole."""
        owner = outermost_name(node)
        if (node.path, owner) in self._owners and self._marks_in_file[node.path] != {Mark.ADDED}:
            return self._unless_namesake(node, (GroupKind.TYPE, owner, node.path))
        return self.by_file(node)

    def by_file(self, node: Node) -> GroupKey:
        return self._unless_namesake(node, by_path(node))

    def by_large_file_or_folder(self, node: Node) -> GroupKey:
        is_large = self._lines_in_file[node.path] >= self._large_file_lines
        return by_path(node) if is_large or node.path in self._paths_with_box else by_folder(node)

    def _unless_namesake(self, node: Node, key: GroupKey) -> GroupKey:
        finer = self.by_new_code(node)
        return finer if finer[0] is GroupKind.METHOD_NAME else key


def _is_edited_method(node: Node) -> bool:
    is_constructor = _bare_name(node) in ("__init__", "constructor", "new")
    return node.change is Mark.CHANGED and node.kind is NodeKind.FUNCTION and "." in node.name and not is_constructor


def outermost_name(node: Node) -> str:
    return node.name if node.kind is NodeKind.FILE or " " in node.name else node.name.partition(".")[0]


def _bare_name(node: Node) -> str:
    return node.name.rpartition(".")[2]
