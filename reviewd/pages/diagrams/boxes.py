"""Writes the text of each box: its name, its route, its members, its file and the size of its edit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from posixpath import basename, commonpath, dirname

from reviewd.pages.diagrams.box_marks import BoxMarks
from reviewd.pages.diagrams.box_names import MIN_MEMBER_ROWS, BoxNames, stem
from reviewd.pages.diagrams.flow import FlowArrow, FlowBox
from reviewd.pages.diagrams.graph import (
    MAIN,
    MapGraph,
    exists_at_head,
    is_changed,
    is_way_in,
    lines,
    shown_entry,
)
from reviewd.pages.diagrams.groups import GroupKind, NodeGroup, alone, outermost_name
from reviewd.pages.diagrams.places import CodePlace, PlaceList, list_node, place_of
from reviewd.pages.diagrams.services import is_service
from reviewd.pages.diagrams.spans import Line, Span, signed
from reviewd.pages.diagrams.table_boxes import table_box
from reviewd.pages.words import count, size
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.contract import ContractKind, LeftBehind
from reviewd.records.diff import Side
from reviewd.records.review import Review

MAX_MEMBER_ROWS = 4
"""A folded box names two symbols or files, and more only for its arrows or to name the last one."""

IMPORTS = "imports"
"""How the alarm of a box starts if its code is new, and what it imports was never there."""


def make_boxes(graph: MapGraph, review: Review, names: BoxNames, arrows: Iterable[FlowArrow]) -> list[FlowBox]:
    """Returns a box for each of the named groups."""
    used_boxes = {arrow.target for arrow in arrows if arrow.mark is not Mark.REMOVED and not arrow.is_alarm}
    return list(map(_BoxWriter(graph, review, names, used_boxes).box, names.groups))


class _BoxWriter:
    def __init__(self, graph: MapGraph, review: Review, names: BoxNames, used_boxes: set[str]) -> None:
        self._graph = graph
        self._review = review
        self._names = names
        self._used_boxes = used_boxes
        self._marks = BoxMarks(graph, review, names)
        self._rerouted = {contract.node for contract in review.contracts if contract.kind is ContractKind.ROUTE}

    def box(self, group: NodeGroup) -> FlowBox:
        first = group.members[0]
        if is_service(first):
            return FlowBox(group.id, first.name, place_of(first), details=[first.component])
        if first.kind is NodeKind.TABLE:
            return table_box(first, self._review)
        label = self._names.label(group)
        owner = _common_owner(group)
        origin = f"of {owner}" if owner else self._marks.origin(group)
        if not is_changed(first) and first.id in self._rerouted:
            origin = "its routes change"
        box = FlowBox(
            group.id,
            label,
            self._target(group),
            self._marks.mark(group),
            entry=_entry(group),
            members=self._member_rows(group),
            has_heading=group.is_one_thing,
            details=list(filter(None, [origin, self._where(group, label), self._size(group)])),
        )
        named = self._marks.named_symbol(group)
        if named and named.overload_change is box.mark is Mark.REMOVED and group.id in self._used_boxes:
            # The arrow leads to the definition that stays, so the box stands for both.
            details = filter(None, ["loses a definition of this name", self._where(group, label)])
            box = replace(box, mark=Mark.CHANGED, details=list(details))
        member_ids = {node.id for node in group.members}
        uses = [use for use in self._review.left_behind if use.node in member_ids]
        if not uses:
            return box
        target = box.target if box.is_folded else place_of(first, uses[0].line)
        return replace(box, alarm=_alarm(uses), target=target)

    def _size(self, group: NodeGroup) -> str:
        """Returns the edited lines of whole files or of one whole function. No other box has a size."""
        if group.is_files:
            files = [] if self._is_part_of_files(group) else self._marks.files_of(group)
            total = size(sum(file.added for file in files), sum(file.removed for file in files))
            return f"{total} in all" if total and len(files) > 1 else total
        node, *others = group.members
        if others or node.kind is not NodeKind.FUNCTION or self._marks.origin(group):
            return ""
        if self._edited_symbols(node.path, f"{node.name}."):
            return ""
        length = node.end_line - node.line + 1
        if node.change is Mark.CHANGED and _growth(node) not in (None, node.added - node.removed):
            return ""
        if node.change in (Mark.CHANGED, Mark.UNCHANGED) or lines(node) == length:
            return size(node.added, node.removed)
        # The diff has matched lines of a function that comes or goes with those of another one.
        is_split_off = node.change is Mark.ADDED and 2 * lines(node) < length
        return "mostly existing lines" if is_split_off else ""

    def _is_part_of_files(self, group: NodeGroup) -> bool:
        """Whether the files of a box have edits that it does not stand for."""
        is_unchanged = not any(map(is_changed, group.members))
        return self._names.shares_files(group) or (is_unchanged and bool(self._marks.files_of(group)))

    def _edited_symbols(self, path: str, prefix: str) -> set[str]:
        """Returns the ids of a file's edited symbols whose names start so, even if only their formatting is edited."""
        nodes = (node for node in self._review.map.nodes if node.path == path and node.name.startswith(prefix))
        return {node.id for node in nodes if is_changed(node) and node.kind not in (NodeKind.FILE, NodeKind.TABLE)}

    def _where(self, group: NodeGroup, label: str) -> str:
        paths = self._names.paths(group)
        if group.is_files:
            if len(folders := set(map(dirname, paths))) > 1:
                return f"in {count(len(folders), 'folder')}"
            steps = folders.pop().split("/")
            ending = "/".join(steps[-2:])
            folder = f"…/{ending}" if len(steps) > 2 else ending
            is_told = group.is_one_thing and label.startswith(f"{ending}/")
            is_top_level = group.kind is GroupKind.SYMBOL and self._is_part_of_files(group)
            return ", ".join(["its top level"] * is_top_level + [f"in {folder}/"] * bool(folder and not is_told))
        if len(paths) > 1:
            return f"in {count(len(paths), 'file')}"
        file = self._names.file(paths[0])
        is_in_label = group.is_one_thing and f"({file}" in label
        is_named_after_owner = file == basename(file) and stem(file) == _common_owner(group)
        return "" if is_in_label or is_named_after_owner else f"in {file}"

    def _member_rows(self, group: NodeGroup) -> list[Line]:
        """Returns the files or symbols of a folded box that its arrows belong to, and then the most edited ones."""
        if group.kind is GroupKind.SYMBOL or self._repeats_file_name(group):
            return []
        nodes = {self._names.part(group, node): node for node in group.members}
        ranked = self._names.parts(group)
        limit = min(max(len(self._names.parts_with_arrow(group)), MIN_MEMBER_ROWS), MAX_MEMBER_ROWS)
        shown = ranked if len(ranked) <= limit + 1 else ranked[:limit]
        rows = [self._member_row(group, name, nodes[name]) for name in shown]
        hidden = len(ranked) - len(shown)
        if hidden and group.kind is GroupKind.FOLDER:
            return [*rows, [Span(f"and {count(hidden, 'more file')}")]]
        # Symbols are not counted: what is one depends on the language, and on how deeply it is nested.
        return [*rows, [Span("and more")]] if rows and (hidden or self._lacks_members(group)) else rows

    def _repeats_file_name(self, group: NodeGroup) -> bool:
        """Whether the only symbol in a file's box is named after the file, and has its mark."""
        symbols = [node for node in group.members if node.kind is not NodeKind.FILE]
        if group.kind is not GroupKind.FILE or len(symbols) != 1 or self._marks.origin(alone(symbols[0])):
            return False
        return symbols[0].name == stem(group.name) and symbols[0].change in (self._marks.mark(group), Mark.UNCHANGED)

    def _member_row(self, group: NodeGroup, name: str, node: Node) -> Line:
        if group.kind is GroupKind.FOLDER:
            return [signed(self._marks.status(alone(node)) or node.change, basename(name))]
        owner = _common_owner(group)
        is_function = (node.kind is NodeKind.FUNCTION or node.overload_change) and " " not in name
        name = node.name.removeprefix(f"{owner}.") if owner else name
        # Without its parentheses, a new handler would read as a new command.
        has_parentheses = is_function and (owner or group.kind is GroupKind.TYPE or is_way_in(node))
        member = signed(self._marks.row_mark(node), f"{name}()" if has_parentheses else name)
        if node.overload_change:
            return [member, Span("(one definition)")]
        if old_name := self._marks.old_name(node):
            return [member, Span(f"(was {old_name.rpartition('.')[2]})")]
        if (caveat := self._marks.caveat(node)) and caveat != self._marks.origin(group):
            return [member, Span(f"({caveat})")]
        has_moved_alone = node.old_id and not node.old_lines and not self._marks.origin(group)
        return [member, Span("(moved)")] if has_moved_alone else [member]

    def _lacks_members(self, group: NodeGroup) -> bool:
        """Whether the type or the file that a box is named after has edited symbols outside the box."""
        if not group.is_one_thing:
            return False
        prefix = f"{group.name}." if group.kind is GroupKind.TYPE else ""
        edited = self._edited_symbols(group.members[0].path, prefix)
        return bool(edited - {node.id for node in group.members} - {old.old_id for old in group.members})

    def _target(self, group: NodeGroup) -> CodePlace | PlaceList:
        if len(group.members) == 1:
            return place_of(group.members[0], self._marked_line(group.members[0]))
        members = sorted(group.members, key=lambda node: (node.path, node.line))
        items = [list_node(node, self._marked_line(node)) for node in members]
        for index, node in enumerate(members):
            if is_way_in(node) and shown_entry(node) != node.name:
                items[index] = replace(items[index], label=f"{shown_entry(node)} · {node.name}")
        return PlaceList(self._names.label(group), tuple(items))

    def _marked_line(self, node: Node) -> int | None:
        """Returns the line on which unchanged code uses an old name or leads to the change."""
        stale_lines = [use.line for use in self._review.left_behind if use.node == node.id]
        if stale_lines or is_changed(node):
            return min(stale_lines, default=None)
        edges = [edge for edge in self._graph.out[node.id] if edge.path == node.path and exists_at_head(edge)]
        best = max(edges, key=lambda edge: is_changed(self._graph.nodes[edge.target]), default=None)
        return best.line if best else None


def _growth(node: Node) -> int | None:
    """Returns how many lines longer a changed function's definitions become, if the old length is known."""
    if not node.old_lines:
        return None
    spans = [(Side.NEW, node.line, node.end_line), (Side.OLD, *node.old_lines), *node.other_definitions]
    return sum((last - first + 1) * (1 if side is Side.NEW else -1) for side, first, last in spans)


def _common_owner(group: NodeGroup) -> str:
    """Returns the type that all the rows of a box without a heading belong to, so that it is named only once."""
    owners = {(node.path, node.name.rpartition(".")[0]) for node in group.members}
    are_members = all(outermost_name(node) != node.name for node in group.members)
    return owners.pop()[1] if group.kind is GroupKind.SYMBOLS and are_members and len(owners) == 1 else ""


def _entry(group: NodeGroup) -> str:
    first = group.members[0]
    if first.repo:
        return f"in {first.repo}"
    if not is_way_in(first) or f".{group.name}".endswith(f".{shown_entry(first)}"):
        return ""
    if len(group.members) == 1:
        return f"several routes, such as {shown_entry(first)}" if first.has_other_paths else shown_entry(first)
    urls = [url for node in group.members if (url := (node.entry or "").partition(" ")[2]).startswith("/")]
    if len(urls) < len(group.members):
        return "entry points" if any(node.entry == MAIN for node in group.members) else "handlers"
    prefix = commonpath(urls).rstrip("/")
    start = "…" if any(node.has_unknown_prefix for node in group.members) else ""
    return f"handlers of {start}{prefix}/…" if prefix else "handlers"


def _alarm(uses: Sequence[LeftBehind]) -> str:
    if uses[0].is_new_import:
        return f"{IMPORTS} {uses[0].name}, which is missing"
    names = {use.name for use in uses}
    what = uses[0].name if len(names) == 1 else f"{len(names)} old names"
    return f"not updated: uses {what}" + (f" on {len(uses)} lines" if len(uses) > 1 else "")
