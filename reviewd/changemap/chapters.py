"""Divides a change's files into chapters, in the order in which they are best read: foundations first."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from reviewd.changemap.languages import language_of
from reviewd.changemap.paths import is_test, nearness
from reviewd.records.changemap import ChangeMap, EdgeKind, Mark, NodeKind
from reviewd.records.diff import FileDiff
from reviewd.records.review import Chapter

FEW_FILES = 4
"""A change of up to this many files is one chapter."""
MIN_CHAPTERS = 3
MAX_CHAPTERS = 12
LONG_CHAPTER = 24
"""A chapter with more files is divided by folder, if that makes no more than `MAX_CHAPTERS`."""

_DOCUMENT = re.compile(r"(?i)(^|/)(docs?/|changes$|changelog$|readme$|license$)|\.(mdx?|rst|adoc)$")
_SCHEMA = re.compile(r"(?i)(^|/)(migrations?|migrate)/|\.(sql|prisma|proto|graphql)$")


class _Role(IntEnum):
    """What a file is for, in reading order."""

    SCHEMA = 0
    CODE = 1
    SETTINGS = 2
    TEST = 3
    DOCUMENT = 4
    GENERATED = 5


_TITLES = {
    _Role.SCHEMA: "Schema",
    _Role.SETTINGS: "Build and settings",
    _Role.TEST: "Tests",
    _Role.DOCUMENT: "Documentation",
    _Role.GENERATED: "Generated, copied or not reviewed",
}


@dataclass(eq=False)
class _Group:
    """A chapter in the making. `names` are the components or folders that it holds."""

    role: _Role
    names: list[str]
    paths: list[str]

    @property
    def title(self) -> str:
        shown = self.names if len(self.names) <= 2 else [self.names[0], f"{len(self.names) - 1} more"]
        place = " and ".join(shown)
        if self.role is _Role.CODE:
            return place
        return f"{_TITLES[self.role]}: {place}" if place else _TITLES[self.role]


def find_chapters(files: Sequence[FileDiff], change_map: ChangeMap, skipped: Collection[str]) -> list[Chapter]:
    """Returns 3 to 12 chapters, or one for a few files. Each file is in exactly one, after the files that it uses."""
    components = {node.path: node.component for node in change_map.nodes if node.component and not node.repo}
    roles = _roles(files, change_map, skipped, components)
    uses = _uses(change_map, roles)
    paths = sorted(_foundations_first(sorted(roles), uses), key=roles.__getitem__)
    if len(paths) <= FEW_FILES:
        return [Chapter(title="The change", paths=paths)] if paths else []

    by_place: dict[tuple[_Role, str], list[str]] = defaultdict(list)
    for path in paths:
        place = _component_of(path, components) if roles[path] is _Role.CODE else ""
        by_place[roles[path], place].append(path)
    groups = [_Group(role, [place] if place else [], held) for (role, place), held in sorted(by_place.items())]
    groups = _divided(_merged(groups))
    position = {path: index for index, path in enumerate(paths)}
    return [
        Chapter(title=group.title, paths=sorted(group.paths, key=position.__getitem__))
        for group in _in_reading_order(groups, uses, change_map)
    ]


def with_earlier_titles(chapters: Sequence[Chapter], earlier: Sequence[Chapter]) -> list[Chapter]:
    """Gives a chapter the title of an earlier round's chapter, if most of their files are the same."""

    def title_of(chapter: Chapter) -> str:
        for other in earlier:
            shared = set(chapter.paths) & set(other.paths)
            if 2 * len(shared) > max(len(chapter.paths), len(other.paths)):
                return other.title
        return chapter.title

    are_both_divided = len(chapters) > 1 and len(earlier) > 1
    return [chapter.but(title=title_of(chapter)) for chapter in chapters] if are_both_divided else list(chapters)


def _component_of(path: str, components: Mapping[str, str]) -> str:
    return components.get(path) or posixpath.dirname(path) or "Top folder"


def _roles(
    files: Sequence[FileDiff], change_map: ChangeMap, skipped: Collection[str], components: Mapping[str, str]
) -> dict[str, _Role]:
    tables = (node for node in change_map.nodes if node.kind is NodeKind.TABLE)
    with_changed_table = {node.path for node in tables if node.change is not Mark.UNCHANGED}
    source_paths = (file.path for file in files if language_of(file.path) and not is_test(file.path))
    with_source = {_component_of(path, components) for path in source_paths}
    seen_blobs = set()
    roles = {}
    for file in sorted(files, key=lambda file: (file.path in skipped, len(file.path))):
        path = file.path
        is_copy = bool(file.blob and file.hunks) and file.blob in seen_blobs
        seen_blobs.add(file.blob)
        if path in skipped or is_copy:
            roles[path] = _Role.GENERATED
        elif is_test(path):
            roles[path] = _Role.TEST
        elif _DOCUMENT.search(path):
            roles[path] = _Role.DOCUMENT
        elif path in with_changed_table or _SCHEMA.search(path):
            roles[path] = _Role.SCHEMA
        elif language_of(path) or ("/" in path and _component_of(path, components) in with_source):
            roles[path] = _Role.CODE
        else:
            roles[path] = _Role.SETTINGS
    return roles


def _uses(change_map: ChangeMap, changed: Collection[str]) -> Counter[tuple[str, str]]:
    """Counts the edges from each changed file to each other one."""
    path_of = {node.id: node.path for node in change_map.nodes if not node.repo and node.path in changed}
    edges = (edge for edge in change_map.edges if edge.kind is not EdgeKind.DISPATCH)
    return Counter(
        (path_of[edge.source], path_of[edge.target])
        for edge in edges
        if edge.source in path_of and edge.target in path_of
    )


def _foundations_first(items: Iterable[str], uses: Counter[tuple[str, str]]) -> list[str]:
    """Puts each item after those that it uses. Of two that use each other, the one that is used more comes first."""
    used_by: dict[str, list[str]] = defaultdict(list)
    for (user, used), weight in sorted(uses.items()):
        if weight >= uses[used, user]:
            used_by[user].append(used)
    ordered = []
    seen = set()
    stack = [(item, False) for item in items][::-1]
    while stack:
        item, is_ready = stack.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            stack.append((item, True))
            stack += [(used, False) for used in reversed(used_by[item])]
    return ordered


def _merged(groups: list[_Group]) -> list[_Group]:
    """Joins the smallest group of code to its nearest neighbour, until there are few enough."""
    code = [group for group in groups if group.role is _Role.CODE]
    others = [group for group in groups if group.role is not _Role.CODE]
    while len(code) + len(others) > MAX_CHAPTERS:
        sizes = [len(group.paths) for group in code]
        index = sizes.index(min(sizes))
        smallest = code.pop(index)
        neighbours = code[max(index - 1, 0) : index + 1]
        nearest = max(neighbours, key=lambda group: (nearness(group.paths[0], smallest.paths[0]), -len(group.paths)))
        nearest.names += smallest.names
        nearest.paths += smallest.paths
    return code + others


def _divided(groups: list[_Group]) -> list[_Group]:
    """Divides long groups of code by folder, and then the largest groups until there are enough."""
    for group in sorted(groups, key=lambda group: -len(group.paths)):
        if group.role is _Role.CODE and len(group.paths) > LONG_CHAPTER:
            parts = _by_folder(group)
            if 1 < len(parts) <= MAX_CHAPTERS - len(groups) + 1:
                groups = _replaced(groups, group, parts)
    while len(groups) < MIN_CHAPTERS:
        largest = max(groups, key=lambda group: (len(group.paths) > 1, group.role is _Role.CODE, len(group.paths)))
        parts = _by_folder(largest)
        if not 1 < len(parts) <= MAX_CHAPTERS - len(groups) + 1:
            middle = len(largest.paths) // 2
            halves = (largest.paths[:middle], largest.paths[middle:])
            parts = [_Group(largest.role, [posixpath.basename(path) for path in half], half) for half in halves]
        groups = _replaced(groups, largest, parts)
    return groups


def _replaced(groups: list[_Group], group: _Group, parts: list[_Group]) -> list[_Group]:
    index = groups.index(group)
    return [*groups[:index], *parts, *groups[index + 1 :]]


def _by_folder(group: _Group) -> list[_Group]:
    """Divides a group at the first level of folders where its files differ."""
    folders = [posixpath.dirname(path) for path in group.paths]
    shared = posixpath.commonpath([f"/{folder}" for folder in folders])
    depth = len([name for name in shared.split("/") if name])
    parts: dict[str, list[str]] = defaultdict(list)
    for path, folder in zip(group.paths, folders, strict=True):
        parts["/".join(folder.split("/")[: depth + 1])].append(path)
    return [_Group(group.role, [folder or "Top folder"], paths) for folder, paths in parts.items()]


def _in_reading_order(groups: list[_Group], file_uses: Counter[tuple[str, str]], change_map: ChangeMap) -> list[_Group]:
    by_key = {group.paths[0]: group for group in groups}
    key_of_path = {path: key for key, group in by_key.items() for path in group.paths}
    key_of_name = {name: key for key, group in by_key.items() for name in group.names}
    uses: Counter[tuple[str, str]] = Counter()
    for (user, used), weight in file_uses.items():
        uses[key_of_path[user], key_of_path[used]] += weight
    for dependency in change_map.dependencies:
        if dependency.source in key_of_name and dependency.target in key_of_name:
            uses[key_of_name[dependency.source], key_of_name[dependency.target]] += dependency.imports
    return sorted((by_key[key] for key in _foundations_first(by_key, uses)), key=lambda group: group.role)
