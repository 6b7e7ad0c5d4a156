"""Places the changed code that is in no flow: in its file's box, in a box of its own, or only in a count."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from reviewd.pages.diagrams.graph import MapGraph, is_changed, is_way_in, lines
from reviewd.pages.diagrams.groups import NodeGroup, alone, by_folder, by_path, group_by, outermost_name, with_members
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.diagrams.services import is_service
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.review import Review

MAX_LOOSE_BOXES = 4
MIN_LOOSE_BOXES = 2
"""There is room for this many besides the code that was chosen and got no arrow."""
MINOR_LINES = 10
"""Fewer edited lines outside the functions of a file that has a box already get no other."""
MAX_BOXES_OF_FILE = 2
"""More symbols of one file that stand apart share a box."""
CODE_BONUS = 3
"""Code goes before a file without symbols, unless that has this many times its lines."""

_FIXTURE = re.compile(r"(^|/)_*(fixtures?|testdata|snapshots)_*/")


def leftover_nodes(graph: MapGraph, selection: BoxSelection, review: Review, markup: Sequence[Node]) -> list[Node]:
    """Returns the changed code and files that have no box, without generated ones, fixtures and mere renames."""
    skipped = review.skipped_or_generated_paths
    skipped |= only_renamed_paths(review)
    if not graph.is_about_tests:
        skipped |= {file.path for file in review.files if _FIXTURE.search(file.path)}
    nodes = {node.id: node for node in (*selection.subjects, *files_without_symbols(graph), *markup)}
    return [node for node in nodes.values() if node.id not in selection.group_of and node.path not in skipped]


def only_renamed_paths(review: Review) -> set[str]:
    """Returns the new paths of the renamed files in which no line is edited."""
    return {file.path for file in review.files if file.old_path and not file.added and not file.removed}


def files_without_symbols(graph: MapGraph) -> list[Node]:
    mapped_paths = {node.path for node in graph.touched if node.kind is not NodeKind.FILE}
    return [node for node in graph.nodes.values() if is_changed(node) and node.path not in mapped_paths]


def add_to_boxes_of_their_files(
    selection: BoxSelection, leftovers: Sequence[Node], with_markup: Collection[str]
) -> None:
    """A box that is named after a file takes the rest of it, and a file's only box takes its markup."""
    boxes_of = defaultdict(list)
    for group in selection.groups:
        for path in group.paths if is_changed_code(group) else ():
            boxes_of[path].append(group)
    for group in selection.groups:
        if group.paths[0] in with_markup and not boxes_of[group.paths[0]] and not is_service(group.members[0]):
            boxes_of[group.paths[0]].append(group)
    for group in [group for group in selection.groups if not is_way_in(group.members[0])]:
        rest = [node for node in leftovers if boxes_of[node.path] == [group] and not is_way_in(node)]
        has_markup = any(node.kind is NodeKind.FILE and node.path in with_markup for node in rest)
        if rest and (group.is_files or (len(group.paths) == 1 and has_markup)):
            selection.widen(with_members(group, rest))


def loose_groups(selection: BoxSelection, attached: Collection[str], leftovers: Sequence[Node]) -> list[NodeGroup]:
    """Returns the groups that stand apart from the flows, and adds the largest leftovers while there is room."""
    chosen = [group for group in selection.groups if group.id not in attached and selection.is_essential(group)]
    in_flows = [group for group in selection.groups if group.id in attached]
    drawn_paths = {path for group in in_flows + chosen if is_changed_code(group) for path in group.paths}
    rest = [node for node in leftovers if node.id not in selection.group_of]
    beside = [node for node in rest if node.path in drawn_paths]
    elsewhere = [node for node in rest if node.path not in drawn_paths]
    room = max(MAX_LOOSE_BOXES - len(chosen), MIN_LOOSE_BOXES)
    beside = [node for group in group_by(beside, by_path) if not is_minor(group) for node in group.members]
    groups = list(map(alone, elsewhere + beside))
    for key in (by_path, by_folder):
        if len(groups) > room:
            groups = group_by(elsewhere, key) + group_by(beside, by_path)
    groups.sort(key=_weight, reverse=True)
    return chosen + groups[:room]


def tidied(
    loose: Sequence[NodeGroup], in_flows: Sequence[NodeGroup], review: Review, named: Sequence[Node]
) -> list[NodeGroup]:
    """Joins the loose groups of a file, and leaves out generated code and the few own lines of what is drawn."""
    kept = {use.node for use in review.left_behind} | {node.id for node in named}
    # A table may be declared in a generated file, such as `schema.rb`.
    kept |= {group.id for group in loose if group.members[0].kind is NodeKind.TABLE}
    new_paths = {file.old_path: file.path for file in review.files if file.old_path}
    by_file = defaultdict(list)
    for group in loose:
        path = new_paths.get(group.paths[0], group.paths[0])
        is_plain = len(group.paths) == 1 and is_changed_code(group) and not is_way_in(group.members[0])
        by_file[path, "" if is_plain and group.id not in kept else group.id].append(group)
    groups = [group for same_file in by_file.values() for group in _joined(same_file)]
    drawn = [node for group in (*in_flows, *groups) for node in group.members if is_changed(node)]
    groups = [group for group in groups if group.id in kept or not _is_shell(group, drawn)]
    skipped = {file.path for file in review.files if file.skipped}
    written = [group for group in groups if group.id in kept or not skipped.issuperset(group.paths)]
    return written if written or in_flows else groups


def _joined(groups: Sequence[NodeGroup]) -> Sequence[NodeGroup]:
    """A few separate symbols keep their boxes, which say more than their file's would."""
    first, *others = groups
    owners = {outermost_name(group.members[0]) for group in groups if not group.is_files}
    if not others or len(groups) == len(owners) <= MAX_BOXES_OF_FILE:
        return groups
    return [with_members(first, [node for group in others for node in group.members])]


def is_minor(group: NodeGroup) -> bool:
    return lines(*group.members) < MINOR_LINES and all(node.kind is not NodeKind.FUNCTION for node in group.members)


def _is_shell(group: NodeGroup, drawn: Sequence[Node]) -> bool:
    node, *others = group.members
    if others or not is_minor(group):
        return False
    prefix = "" if node.kind is NodeKind.FILE else f"{node.name}."
    return any(other.path == node.path and other.id != node.id and other.name.startswith(prefix) for other in drawn)


def is_changed_code(group: NodeGroup) -> bool:
    return any(map(is_changed, group.members)) and group.members[0].kind is not NodeKind.TABLE


def _weight(group: NodeGroup) -> int:
    return lines(*group.members) * (1 if group.members[0].kind is NodeKind.FILE else CODE_BONUS)
