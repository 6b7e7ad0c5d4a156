"""Decides whether a box or a row is added, changed or removed, and says what its code was before."""

from reviewd.pages.diagrams.box_names import BoxNames, telling_path
from reviewd.pages.diagrams.graph import MapGraph, common_mark, is_changed
from reviewd.pages.diagrams.groups import GroupKind, NodeGroup, alone
from reviewd.pages.diagrams.remainders import file_mark
from reviewd.records.changemap import Mark, Node
from reviewd.records.review import FileSummary, Review


class BoxMarks:
    def __init__(self, graph: MapGraph, review: Review, names: BoxNames) -> None:
        self._graph = graph
        self._review = review
        self._names = names
        self._files = {file.path: file for file in review.files}
        self._added_by_name = {node.name: node for node in graph.changed if node.change is Mark.ADDED}
        self._added_ids = {node.id for node in review.map.nodes if node.change is Mark.ADDED}

    def origin(self, group: NodeGroup) -> str:
        """Returns what a box's file or symbol was called before, or where it was."""
        if group.is_files:
            files = self.files_of(group)
            old = files[0].old_path if len(files) == 1 else None
            return f"was {telling_path(old, [files[0].path])}" if old else ""
        node = self.named_symbol(group)
        return self._symbol_origin(node) or self.caveat(node) if node else ""

    def _symbol_origin(self, node: Node) -> str:
        if node.overload_change:
            return "another of this name stays"
        if node.is_now_imported:
            return "now imported"
        if node.was_imported:
            return "was imported"
        if old_name := self.old_name(node):
            owner = node.name.rpartition(".")[0]
            return f"was {old_name.removeprefix(f'{owner}.')}"
        old_path, _, old_name = (node.old_id or "").partition("::")
        if old_path and old_path != node.path:
            return f"moved from {telling_path(old_path, [node.path])}"
        if old_name and old_name != node.id.partition("::")[2]:
            return f"was {old_name}"
        is_new_here = node.id in self._added_ids or self.status(alone(node)) is Mark.ADDED
        return "moved here" if node.change is Mark.CHANGED and is_new_here else ""

    def caveat(self, node: Node) -> str:
        """Returns what may remain of a symbol that is removed, or what was there of one that is added."""
        if node.change is Mark.REMOVED and (namesake := self._added_by_name.get(node.name)):
            return f"one of this name is added in {telling_path(namesake.path, [node.path])}"
        if not node.keeps_most_lines or self._symbol_origin(node):
            return ""
        return {Mark.ADDED: "mostly existing lines", Mark.REMOVED: "most of its lines remain"}.get(node.change, "")

    def named_symbol(self, group: NodeGroup) -> Node | None:
        """Returns the one symbol that a box is named after, if the map has it."""
        if group.kind is not GroupKind.TYPE:
            return group.members[0] if group.kind is GroupKind.SYMBOL else None
        nodes = (node for node in self._graph.nodes.values() if node.path == group.members[0].path)
        return next((node for node in nodes if node.name == group.name), None)

    def old_name(self, node: Node) -> str | None:
        names = (contract.old_name for contract in self._review.contracts if contract.node == node.id)
        before = (node.old_id or "").rpartition("::")[2]
        # A constructor's readable name is not the one in its id.
        own_names = {name.rpartition(".")[2] for name in (node.name, node.id.rpartition("::")[2])}
        is_renamed = before and before.rpartition(".")[2] not in own_names and before != "default"
        return next(filter(None, names), before if is_renamed else None)

    def mark(self, group: NodeGroup) -> Mark:
        """A file has git's status. A type is added or removed only if it or its file is, whatever its members are."""
        mark = common_mark((node.change for node in group.members), Mark.CHANGED)
        if mark is Mark.UNCHANGED:
            return mark
        named = None if group.is_files else self.named_symbol(group)
        if named and is_changed(named) and self._symbol_origin(named):
            return self._symbol_mark(named)
        status = self.status(group)
        if group.is_files:
            return status or (mark if len(group.members) == 1 else Mark.CHANGED)
        if status in (Mark.ADDED, Mark.REMOVED) and len(group.members) > 1:
            return status
        if group.kind is GroupKind.TYPE:
            owner = self.named_symbol(group)
            return owner.change if owner and is_changed(owner) else Mark.CHANGED
        return mark

    def _symbol_mark(self, node: Node) -> Mark:
        """A symbol that was there under another name, or in another place, is changed."""
        is_there = node.change is not Mark.REMOVED or node.is_now_imported or self.old_name(node)
        is_old = is_changed(node) and is_there and self._symbol_origin(node)
        return node.overload_change or (Mark.CHANGED if is_old else node.change)

    def row_mark(self, node: Node) -> Mark:
        """Nothing is changed in a file that is added or deleted as a whole."""
        mark = self._symbol_mark(node)
        return (self.status(alone(node)) or mark) if mark is Mark.CHANGED else mark

    def status(self, group: NodeGroup) -> Mark | None:
        files = self.files_of(group)
        return common_mark(map(file_mark, files), Mark.CHANGED) if files else None

    def files_of(self, group: NodeGroup) -> list[FileSummary]:
        paths = [] if group.members[0].repo else self._names.paths(group)
        return [self._files[path] for path in paths if path in self._files]
