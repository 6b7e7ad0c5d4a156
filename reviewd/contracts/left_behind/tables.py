"""Finds the uses of removed and renamed tables and columns: in SQL, and through their models."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from reviewd.changemap.values import Definition
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import OldName
from reviewd.contracts.left_behind.ties import MemberOwner
from reviewd.contracts.left_behind.uses import member_uses
from reviewd.contracts.syntax import ancestors, text_of
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.schema import Schema, Table
from reviewd.records.contract import Contract, ContractChange, ContractKind, ContractNote
from reviewd.records.diff import Side

_STATEMENT = re.compile(r"\b(select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from|join\b.*\bon)\b", re.I | re.S)
_TABLE_CLAUSE = r"""\b(?i:from|join|into|update)\s+(?:\w+\.)?\\?["`]?"""
_TABLE_IN_SQL = re.compile(_TABLE_CLAUSE + r"""(\w+)\\?["`]?(?:\s+(?i:as\s+)?(\w+))?""")
_MAX_HOLDER_FILES = 30


def old_table_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    catalog = TableCatalog(index)
    for contract in contracts:
        if contract.change not in (ContractChange.REMOVED, ContractChange.RENAMED):
            continue
        old_name = contract.old_name or contract.name
        if contract.kind is ContractKind.TABLE and contract.note is not ContractNote.NO_MIGRATION:
            new_name = contract.name if contract.old_name else None
            yield OldName(old_name, contract.kind, old_name, contract.node, partial(_table_uses, old_name), new_name)
        elif contract.kind is ContractKind.COLUMN:
            yield from _old_column_names(index, catalog, contract)


def _old_column_names(index: ContractIndex, catalog: TableCatalog, contract: Contract) -> Iterator[OldName]:
    full_name = contract.old_name or contract.name
    table_name, _, name = full_name.rpartition(".")
    new_name = contract.name.rpartition(".")[2] if contract.old_name else None
    old_name = partial(OldName, kind=contract.kind, owner=full_name, owner_node=contract.node)
    tables = catalog.tables(Side.NEW)
    old_table = catalog.tables(Side.OLD).get(table_name.lower())
    table = tables.get(contract.name.rpartition(".")[0].lower())
    if contract.note is not ContractNote.NO_MIGRATION:
        yield old_name(name, find_uses=partial(_sql_uses, table_name, name, tables), new_name=new_name)
    if not old_table or not table:
        return

    column = old_table.columns.get(name.lower())
    new_column = table.columns.get((new_name or "").lower())
    attribute = (column and column.attribute) or name
    if not _is_still_declared(index, table, attribute):
        names = old_table.names | table.names
        rivals = catalog.names_at_head - names
        owner = MemberOwner(names, rivals, _holders(index, table, rivals), by_likeness=True)
        find_uses = partial(member_uses, name=attribute, owner=owner)
        yield old_name(attribute, find_uses=find_uses, new_name=(new_column and new_column.attribute) or new_name)


def _is_still_declared(index: ContractIndex, table: Table, attribute: str) -> bool:
    """Whether a model keeps the name: as a property, say, or as a field that is stored under another name."""
    word = re.escape(attribute)
    declaration = re.compile(rf"^\s*((def|get|alias_attribute|attr_\w+) :?{word}\b|{word}\s*[:=])", re.MULTILINE)
    for model in table.models:
        file = index.code.head.files.get(model.path)
        if file and model.name in file.types:
            symbol = Definition(file, file.types[model.name]).symbol
            lines = index.head.source(model.path).lines[symbol.line - 1 : symbol.end_line]
            if declaration.search(b"\n".join(lines).decode("utf-8", "replace")):
                return True
    return any(column.attribute == attribute for column in table.columns.values())


def _holders(index: ContractIndex, table: Table, rivals: set[str]) -> set[str]:
    """Returns the top-level classes and functions that name the table's model and no other."""
    head, holders = index.code.head, set()
    for model in table.models:
        home = head.files.get(model.path)
        users = [file for file in head.files_mentioning(home.language, model.name) if not file.test] if home else []
        for file in users[:_MAX_HOLDER_FILES]:
            lines = index.head.source(file.path).lines
            for symbol in file.facts.symbols:
                if not symbol.owner and symbol.name not in rivals:
                    body = b" ".join(lines[symbol.line - 1 : symbol.end_line]).decode("utf-8", "replace")
                    types = set(re.findall(r"\b[A-Z]\w+", body))
                    if model.name in types and types.isdisjoint(rivals):
                        holders.add(symbol.name)
    return holders


def _table_uses(table: str, search: NameSearch) -> Iterator[Occurrence]:
    for occurrence in search.occurrences(table):
        if re.search(f"{_TABLE_CLAUSE}$".encode(), occurrence.before) and not search.is_added(occurrence):
            statement = _statement_around(occurrence)
            is_defined_here = re.search(rf"\b{re.escape(table)}\s+as\s*\(", statement, re.IGNORECASE)
            if statement and not is_defined_here:
                yield occurrence


def _sql_uses(table: str, column: str, tables: Schema, search: NameSearch) -> Iterator[Occurrence]:
    for occurrence in search.occurrences(column):
        if search.is_added(occurrence) or table not in occurrence.source.text:
            continue
        statement = _statement_around(occurrence)
        sources = {name.lower(): alias.lower() for name, alias in _TABLE_IN_SQL.findall(statement)}
        if table.lower() not in sources or re.search(rf"\bas\s+\W?{re.escape(column)}\b", statement, re.IGNORECASE):
            continue
        if qualifier := re.search(rb"""(\w+)["`]?\.["`]?$""", occurrence.before):
            is_ours = qualifier[1].decode().lower() in (table.lower(), sources[table.lower()])
        else:
            others = (tables.get(name) for name in sources if name != table.lower())
            is_parameter = occurrence.before.endswith((b":", b"@", b"{", b"%(", b"'"))
            is_ours = not is_parameter and all(other and column.lower() not in other.columns for other in others)
        if is_ours:
            yield occurrence


def _statement_around(occurrence: Occurrence) -> str:
    """Returns the SQL statement that an occurrence is part of, or "" if it is in none."""
    if occurrence.path.endswith(".sql") and occurrence.role:
        lines = occurrence.source.lines
        before = b"\n".join([*lines[: occurrence.line - 1], occurrence.before]).rpartition(b";")[2]
        after = b"\n".join([occurrence.after, *lines[occurrence.line :]]).partition(b";")[0]
        text = (before + occurrence.name.encode() + after).decode("utf-8", "replace")
    elif occurrence.string and occurrence.role in (Role.STRING, Role.KEY):
        whole = occurrence.string
        for node in ancestors(whole):
            if not re.match("binary_|concatenated_", node.type):
                break
            whole = node
        text = text_of(whole)
    else:
        return ""
    return text if _STATEMENT.search(text) else ""
