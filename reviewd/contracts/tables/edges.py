"""Adds tables to the map of a change, with a `data` edge from each function that queries one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from reviewd.changemap.graphs import Graph
from reviewd.changemap.index import edge_of
from reviewd.changemap.links import Link
from reviewd.changemap.old_text import had_text
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.changes import column_records, find_table_changes, table_node_id
from reviewd.contracts.tables.queries import QUERIES
from reviewd.contracts.tables.resolving import QueryResolver
from reviewd.contracts.tables.schema import Table
from reviewd.contracts.word_search import files_holding
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.diff import Side

MAX_CALLEES = 40
"""How many unchanged functions that the change calls are followed one call further, in search of a query."""
MAX_USER_FILES = 20
"""How many files are searched for the users of a changed table that no function on the map queries."""
MAX_SEARCHED_TABLES = 50
LINES_AFTER_QUERY = 2

_TOO_MANY_TABLES = f"Unchanged code was searched for queries of only {MAX_SEARCHED_TABLES} of the changed tables."
_RECORD_METHOD = r"(?:where|find_|create|build|save|update|destroy|delete|pluck|exists|includes|joins|order)"
_TABLE_MARKS = {ContractChange.ADDED: Mark.ADDED, ContractChange.REMOVED: Mark.REMOVED}


class _TableUse(NamedTuple):
    node: Node
    table: Table
    line: int
    extent: tuple[int, int] | None

    @property
    def key(self) -> tuple[str, str]:
        return self.node.id, self.table.name.lower()


def link_tables(index: ContractIndex, change_map: ChangeMap) -> ChangeMap:
    return _TableLinker(index, change_map).linked()


class _TableLinker:
    def __init__(self, index: ContractIndex, change_map: ChangeMap) -> None:
        self._index = index
        self._map = change_map
        self._catalog = TableCatalog(index)
        self._resolver = QueryResolver(index, self._catalog)
        self._nodes = {node.id: node for node in change_map.nodes}
        self._edges = list(change_map.edges)
        self._tables: dict[str, Node] = {}
        self._changed_columns: dict[str, set[str]] = defaultdict(set)
        self._below_change: set[str] = set()

    def linked(self) -> ChangeMap:
        for found in find_table_changes(self._index):
            if isinstance(found, Contract):
                self._add_changed_table(found)
        changed_tables = list(self._tables)
        self._follow_callees()
        self._below_change = self._reached_from_change()

        paths = dict.fromkeys(node.path for node in self._nodes.values())
        # Of a function's queries of one table, the last in this order is kept.
        uses = sorted(filter(self._is_shown, self._uses(paths, Side.NEW)), key=self._is_edited)
        after = {use.key: use for use in uses}
        before = {use.key: use for use in self._uses(self._index.changed_paths, Side.OLD) if self._is_shown(use)}
        used = {table for _, table in after}
        unused = [table for table in changed_tables if table not in used]
        for table in unused[:MAX_SEARCHED_TABLES]:
            after |= {use.key: use for use in self._users_of(table)}
        limits = [_TOO_MANY_TABLES] if len(unused) > MAX_SEARCHED_TABLES else []
        for key, use in after.items():
            is_new = use.node.change is not Mark.UNCHANGED and key not in before and not self._was_named(use)
            self._add_use(use, Mark.ADDED if is_new else Mark.UNCHANGED)
        for key, use in before.items():
            if key not in after and use.node.change is not Mark.UNCHANGED and self._can_have_node(use.table):
                self._add_use(use, Mark.REMOVED)
        nodes = [*self._nodes.values(), *self._tables.values()]
        return self._map.but(nodes=nodes, edges=self._edges, limits=self._map.limits + limits)

    def _was_named(self, use: _TableUse) -> bool:
        """Whether the function's old text names the table, perhaps in a query of a form that is not recognised."""
        patterns = [rf"(?i:{re.escape(use.table.name)})", *map(re.escape, _model_names(use.table))]
        # An association is named after its table, `order.line_items.create`, and a record after one row.
        words = "_?".join(map(re.escape, use.table.name.removesuffix("s").split("_")))
        patterns += [rf"(?i:{words}s?)(?=\s*\.{_RECORD_METHOD})"]
        return had_text(self._index.code.edit_with_id(use.node.id), patterns)

    def _is_edited(self, use: _TableUse) -> bool:
        """Whether a line of the query is edited. If its end is not known, the next few lines count too."""
        diff = self._index.workspace.file(use.node.path)
        text = (self._index.workspace.lines(use.node.path) or ())[use.line - 1 : use.line]
        lines_after = 0 if "".join(text).rstrip().endswith(";") else LINES_AFTER_QUERY
        first, last = use.extent or (use.line, min(use.line + lines_after, use.node.end_line))
        return diff is not None and not diff.changed(Side.NEW).isdisjoint(range(first, last + 1))

    def _names_changed_column(self, use: _TableUse) -> bool:
        """`created_at` is found as `createdAt` and as `CreatedAt` too."""
        columns = self._changed_columns.get(use.table.name.lower())
        if not columns:
            return False
        lines = self._index.workspace.lines(use.node.path) or ()
        text = "\n".join(lines[use.node.line - 1 : use.node.end_line])
        return not columns.isdisjoint(map(_letters, re.findall(r"\w+", text)))

    def _can_have_node(self, table: Table) -> bool:
        """A table that is renamed has one under its new name only."""
        key = table.name.lower()
        return key in self._tables or key in self._catalog.tables(Side.NEW)

    def _reached_from_change(self) -> set[str]:
        changed = [id_ for id_, node in self._nodes.items() if node.change is not Mark.UNCHANGED]
        calls = [edge for edge in self._edges if edge.kind in (EdgeKind.CALL, EdgeKind.DISPATCH)]
        return Graph((edge.source, edge.target) for edge in calls).reachable_from(changed)

    def _is_shown(self, use: _TableUse) -> bool:
        """Whether the query is in changed code or in what that calls, or else is of a changed table."""
        is_of_changed_table = use.node.id in self._nodes and use.table.name.lower() in self._tables
        return use.node.id in self._below_change or is_of_changed_table

    def _uses(self, paths: Iterable[str], side: Side) -> Iterator[_TableUse]:
        """Yields the uses in these files, last line first, so that a dictionary keeps each function's first."""
        for path, queries in self._index.commit(side).read(QUERIES, paths).items():
            for query in sorted(queries, key=lambda query: -query.line):
                table = self._resolver.table(query, path, side)
                if not table or not self._catalog.is_declared(table, side):
                    continue
                if not self._calls_own_method(table, path, query.line, side):
                    yield _TableUse(self._index.code.node_at(path, query.line, side), table, query.line, query.extent)

    def _calls_own_method(self, table: Table, path: str, line: int, side: Side) -> bool:
        """Whether a line names a model only to call a method that the model defines, and not one of its library."""
        snapshot = self._index.commit(side).snapshot
        file, home = snapshot.files.get(path), snapshot.files.get(table.path)
        if file is None or home is None:
            return False
        text = b"".join(file.lines[line - 1 : line]).decode(errors="replace")
        patterns = (rf"\b{re.escape(model.name)}\b(?:\.\w+(?=\())?" for model in table.models if model.name)
        mentions = [mention for pattern in patterns for mention in re.findall(pattern, text)]
        return bool(mentions) and all("." in name and home.lookup.symbols_named(name) for name in mentions)

    def _follow_callees(self) -> None:
        """Adds the call from a service that the change uses to the function that has the query."""
        changed = {id_ for id_, node in self._nodes.items() if node.change is not Mark.UNCHANGED and not node.test}
        calls = [edge for edge in self._edges if edge.kind is EdgeKind.CALL and edge.change is not Mark.REMOVED]
        callees = dict.fromkeys(edge.target for edge in calls if edge.source in changed and edge.target not in changed)
        known_calls = {(edge.source, edge.target) for edge in calls}
        links = [link for id_ in list(callees)[:MAX_CALLEES] for link in self._calls_from(self._nodes[id_])]
        paths = dict.fromkeys(link.target.file.path for link in links)
        querying = {use.node.id: use.node for use in self._uses(paths, Side.NEW)}
        for link in links:
            pair = (link.source.id, link.target.id)
            if link.target.id in querying and pair not in known_calls and link.source.id != link.target.id:
                known_calls.add(pair)
                self._nodes.setdefault(link.target.id, querying[link.target.id])
                self._edges.append(edge_of(link, Mark.UNCHANGED))

    def _calls_from(self, node: Node) -> list[Link]:
        file = self._index.code.head.files.get(node.path)
        if file is None or node.kind is not NodeKind.FUNCTION:
            return []
        numbers = file.lookup.symbols_named(node.id.removeprefix(f"{node.path}::"))
        return [link for link in self._index.code.linker.out_of(file, numbers, ()) if link.kind is EdgeKind.CALL]

    def _users_of(self, name: str) -> list[_TableUse]:
        table = self._catalog.tables(Side.NEW).get(name)
        if table is None:
            return []
        words = {table.name, *_model_names(table)}
        paths = files_holding(self._index, [QUERIES], words)
        nearest = sorted(paths, key=lambda path: not _is_named_after(path, words))[:MAX_USER_FILES]
        uses = self._uses(nearest, Side.NEW)
        return [use for use in uses if use.table.name.lower() == name and use.node.kind is NodeKind.FUNCTION]

    def _add_changed_table(self, contract: Contract) -> None:
        is_table = contract.kind is ContractKind.TABLE
        name = contract.name if is_table else contract.name.rpartition(".")[0]
        mark = _TABLE_MARKS.get(contract.change, Mark.CHANGED) if is_table else Mark.CHANGED
        if not is_table:
            self._changed_columns[name.lower()].add(_letters(contract.name.rpartition(".")[2]))
        known = self._catalog.tables(Side.OLD if mark is Mark.REMOVED else Side.NEW).get(name.lower())
        node = self._table_node(known or Table(name, contract.path, contract.line), mark)
        self._tables.setdefault(name.lower(), node.but(id=table_node_id(name), name=name))

    def _add_use(self, use: _TableUse, change: Mark) -> None:
        key = use.table.name.lower()
        if key not in self._tables:
            self._tables[key] = self._table_node(self._catalog.tables(Side.NEW).get(key, use.table), Mark.UNCHANGED)
        source, target = self._nodes.setdefault(use.node.id, use.node), self._tables[key]
        edge = Edge(
            source=source.id, target=target.id, kind=EdgeKind.DATA, change=change, path=source.path, line=use.line
        )
        meets_edit = change is not Mark.REMOVED and (self._is_edited(use) or self._names_changed_column(use))
        self._edges.append(edge.but(meets_edit=meets_edit))

    def _table_node(self, table: Table, change: Mark) -> Node:
        """It has no columns if they depend on the database that a query goes to."""
        is_ambiguous = self._catalog.has_namesake(table.name)
        return Node(
            id=table_node_id(table.name),
            path=table.path,
            name=table.name,
            line=table.line,
            end_line=table.line,
            change=change,
            kind=NodeKind.TABLE,
            component=self._index.code.components.name_of(table.path),
            columns=() if is_ambiguous else column_records(table, self._index.workspace.redact),
        )


def _model_names(table: Table) -> list[str]:
    return [word for model in table.models for word in (model.name, model.accessor) if word]


def _is_named_after(path: str, words: Iterable[str]) -> bool:
    return any(_letters(word) in _letters(basename(path)) for word in words)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
