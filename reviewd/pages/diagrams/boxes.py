"""Writes the text of each box: its name, its route, its file and the size of its edit."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from posixpath import basename, commonpath, dirname

from reviewd.pages.diagrams.flow import FlowBox
from reviewd.pages.diagrams.graph import (
    MapGraph,
    common_mark,
    edits,
    exists_at_head,
    is_changed,
    is_way_in,
    lines,
    shown_entry,
)
from reviewd.pages.diagrams.groups import GroupKind, NodeGroup
from reviewd.pages.diagrams.places import CodePlace, PlaceList, list_node, place_of
from reviewd.pages.diagrams.services import is_service
from reviewd.pages.diagrams.spans import Line, replaced, signed
from reviewd.pages.words import count, size
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.contract import ContractChange, ContractKind, LeftBehind
from reviewd.records.diff import FileStatus
from reviewd.records.review import Review

MAX_COLUMNS = 4
MAX_NAME_LENGTH = 48
"""A longer name keeps only its last owner."""
MIN_FILE_NAMES = 2
MAX_MEMBER_NAMES = 4
"""A folded box names one symbol or two files, and more only for its arrows."""
_GENERIC_FOLDERS = ("src", "lib", "source")
_GENERIC_NAMES = ("index", "__init__", "mod", "route", "page")

CONTRACT_MARKS = {ContractChange.ADDED: Mark.ADDED, ContractChange.REMOVED: Mark.REMOVED}


def make_boxes(graph: MapGraph, review: Review, groups: Sequence[NodeGroup], joined: Collection[str]) -> list[FlowBox]:
    """Returns a box for each group. `joined` holds the nodes at the ends of arrows.

    Files of one name are shown with a folder in which they differ.
    """
    writer = _BoxWriter(graph, review, list(dict.fromkeys(map(_path, groups))), joined)
    return list(map(writer.box, groups))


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


class _BoxWriter:
    def __init__(self, graph: MapGraph, review: Review, all_paths: Sequence[str], joined: Collection[str]) -> None:
        self._graph = graph
        self._review = review
        self._all_paths = all_paths
        self._joined = joined

    def box(self, group: NodeGroup) -> FlowBox:
        first = group.members[0]
        if is_service(first):
            return FlowBox(group.id, first.name, place_of(first), details=[first.component])
        if first.kind is NodeKind.TABLE:
            return self._table_box(first)
        box = FlowBox(
            group.id,
            _label(group, self._all_paths),
            self._target(group),
            self._mark(group),
            entry=_entry(group),
            details=_details(group, self._all_paths, self._joined),
        )
        if not box.is_folded and (old_name := self._old_name(first)):
            box = replace(box, mark=Mark.CHANGED, details=[f"was {old_name}", *box.details[:1]])
        elif not box.is_folded and first.is_now_imported:
            box = replace(box, mark=Mark.CHANGED, details=["now imported", *box.details[:1]])
        member_ids = {node.id for node in group.members}
        uses = [use for use in self._review.left_behind if use.node in member_ids]
        if not uses:
            return box
        target = box.target if box.is_folded else place_of(first, uses[0].line)
        return replace(box, alarm=_alarm(uses), target=target)

    def _old_name(self, node: Node) -> str | None:
        names = (contract.old_name for contract in self._review.contracts if contract.node == node.id)
        before = (node.old_id or "").rpartition("::")[2]
        is_renamed = before and before.rpartition(".")[2] != node.name.rpartition(".")[2] and before != "default"
        return next(filter(None, names), before if is_renamed else None)

    def _mark(self, group: NodeGroup) -> Mark:
        """A group is added or removed only if its type or its files are, and not if only its edited members are."""
        mark = common_mark((node.change for node in group.members), Mark.CHANGED)
        statuses = (FileStatus.ADDED, FileStatus.DELETED)
        whole_files = {file.path for file in self._review.files if file.status in statuses}
        are_whole_files = all(node.path in whole_files or node.kind is NodeKind.FILE for node in group.members)
        is_whole_type = any(node.name == group.name for node in group.members)
        is_part = group.kind is not GroupKind.METHOD_NAME and not (are_whole_files or is_whole_type)
        return Mark.CHANGED if is_part and mark is not Mark.UNCHANGED else mark

    def _target(self, group: NodeGroup) -> CodePlace | PlaceList:
        if len(group.members) == 1:
            return place_of(group.members[0], self._marked_line(group.members[0]))
        members = sorted(group.members, key=lambda node: (node.path, node.line))
        items = [list_node(node, self._marked_line(node)) for node in members]
        for index, node in enumerate(members):
            if is_way_in(node) and shown_entry(node) != node.name:
                items[index] = replace(items[index], label=f"{shown_entry(node)} · {node.name}")
        return PlaceList(_label(group, self._all_paths), tuple(items))

    def _marked_line(self, node: Node) -> int | None:
        """Returns the line on which unchanged code uses an old name or leads to the change."""
        stale_lines = [use.line for use in self._review.left_behind if use.node == node.id]
        if stale_lines or is_changed(node):
            return min(stale_lines, default=None)
        edges = [edge for edge in self._graph.out[node.id] if edge.path == node.path and exists_at_head(edge)]
        best = max(edges, key=lambda edge: is_changed(self._graph.nodes[edge.target]), default=None)
        return best.line if best else None

    def _table_box(self, table: Node) -> FlowBox:
        columns = list(self._changed_columns(table))
        contracts = [contract for contract in self._review.contracts if contract.node == table.id]
        place = place_of(table)
        if contracts:
            side = place_of(table.but(change=CONTRACT_MARKS.get(contracts[0].change, Mark.CHANGED))).side
            place = CodePlace(contracts[0].path, contracts[0].line, table.name, side)
        shown = columns[:MAX_COLUMNS]
        if len(columns) > len(shown):
            detail = f"{len(columns) - len(shown)} more columns change"
        elif columns:
            kept = len(table.columns) - sum(not line[0].text.startswith("−") for line in columns)
            detail = count(kept, "other column") if kept > 0 else ""
        else:
            detail = count(len(table.columns), "column") if table.columns else "table"
        return FlowBox(table.id, table.name, place, table.change, details=[detail] if detail else [], columns=shown)

    def _changed_columns(self, table: Node) -> Iterator[Line]:
        for contract in self._review.contracts:
            if contract.kind is ContractKind.COLUMN and contract.node == table.id:
                name = contract.name.rpartition(".")[2]
                if contract.old_name:
                    yield replaced(contract.old_name.rpartition(".")[2], name)
                else:
                    yield [signed(CONTRACT_MARKS.get(contract.change, Mark.CHANGED), name)]


def _label(group: NodeGroup, all_paths: Sequence[str]) -> str:
    if group.kind is GroupKind.FILE:
        return basename(group.name)
    if group.kind is GroupKind.FOLDER:
        files = count(len({node.path for node in group.members}), "file")
        return f"{files} in {_folder_name(group.name, all_paths)}" if group.name else f"{files} at the root"
    is_long_symbol = len(group.name) > MAX_NAME_LENGTH and group.members[0].kind is not NodeKind.FILE
    return ".".join(group.name.split(".")[-2:]) if is_long_symbol and " " not in group.name else group.name


def _folder_name(folder: str, all_paths: Sequence[str] = ()) -> str:
    """Returns enough of a folder's path to tell it from the other boxes, and more than `src/`."""
    name = telling_path(folder, all_paths)
    return "/".join(folder.split("/")[-2:]) + "/" if name in _GENERIC_FOLDERS else f"{name}/"


def _path(group: NodeGroup) -> str:
    return group.name if group.kind is GroupKind.FOLDER else group.members[0].path


def _entry(group: NodeGroup) -> str:
    first = group.members[0]
    if first.repo:
        return f"in {first.repo}"
    if not is_way_in(first) or shown_entry(first) == group.name:
        return ""
    if len(group.members) == 1:
        return shown_entry(first)
    urls = [url for node in group.members if (url := (node.entry or "").partition(" ")[2]).startswith("/")]
    if len(urls) < len(group.members):
        return count(len(group.members), "entry point")
    prefix = commonpath(urls).rstrip("/")
    start = "…" if any(node.has_unknown_prefix for node in group.members) else ""
    return f"{len(urls)} handlers" + (f" of {start}{prefix}/…" if prefix else "")


def _details(group: NodeGroup, all_paths: Sequence[str], joined: Collection[str]) -> list[str]:
    """Returns where a group is, what it holds, and how many lines are edited."""
    members = group.members
    edited = size(*edits(members))
    if group.kind is GroupKind.FOLDER:
        return [*_member_names(group, joined), *filter(None, [edited and f"{edited} in all"])]
    where = _where(group, all_paths)
    if group.kind not in (GroupKind.TYPE, GroupKind.FILE) or is_way_in(members[0]):
        return list(filter(None, [where, edited]))
    amount = ", ".join(filter(None, [count(len(members), "symbol"), edited]))
    return list(filter(None, [where, *_member_names(group, joined), amount]))


def _where(group: NodeGroup, all_paths: Sequence[str]) -> str:
    if group.kind is GroupKind.METHOD_NAME:
        return f"in {len(group.members)} types"
    path = _path(group)
    where = telling_path(path, all_paths)
    if group.kind is not GroupKind.FILE and group.members[0].kind is not NodeKind.FILE:
        return where
    folder = dirname(where).removesuffix("/…")
    if folder in ("", *_GENERIC_FOLDERS):
        return f"in {_folder_name(dirname(path))}" if dirname(path) else ""
    return f"in {folder}/"


def _member_names(group: NodeGroup, joined: Collection[str]) -> list[str]:
    """Returns the files or symbols of a folded box that its arrows belong to, and then the most edited ones."""
    sizes: Counter[str] = Counter()
    with_arrow = set()
    for node in group.members:
        name = basename(node.path) if group.kind is GroupKind.FOLDER else node.name.removeprefix(f"{group.name}.")
        if group.kind is not GroupKind.FOLDER and node.kind is NodeKind.FILE:
            name = "top level"
        sizes[name] += lines(node)
        if node.id in joined:
            with_arrow.add(name)
    ranked = sorted(sizes.keys() - {group.name}, key=lambda name: (name not in with_arrow, -sizes[name], name))
    fewest = MIN_FILE_NAMES if group.kind is GroupKind.FOLDER else 1
    return ranked[: min(max(len(with_arrow), fewest), MAX_MEMBER_NAMES)]


def _alarm(uses: Sequence[LeftBehind]) -> str:
    if uses[0].is_new_import:
        return f"imports {uses[0].name}, which is missing"
    names = {use.name for use in uses}
    what = uses[0].name if len(names) == 1 else f"{len(names)} old names"
    return f"not updated: uses {what}" + (f" on {len(uses)} lines" if len(uses) > 1 else "")
