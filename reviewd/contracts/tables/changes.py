"""Finds what a change does to tables and columns, as contracts."""

from itertools import islice
from typing import Any

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import MAX_DIFFERENCES, TOO_MANY, Doubt
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.differences import SchemaDifference
from reviewd.contracts.tables.doubts import doubts_about_namesakes
from reviewd.contracts.tables.reconciling import SchemaReconciler
from reviewd.contracts.tables.registry import MIGRATION_READERS, MODEL_FRAMEWORKS
from reviewd.contracts.tables.schema import Table, TableColumn
from reviewd.git.workspace import Redact
from reviewd.records.contract import Column, Contract, ContractChange, ContractKind
from reviewd.records.diff import Side


def find_table_changes(index: ContractIndex) -> list[Contract | Doubt]:
    frameworks = [framework for framework in MODEL_FRAMEWORKS if _facts_differ(index, framework.reader)]
    changed_readers = [reader for reader in MIGRATION_READERS if _facts_differ(index, reader)]
    if not frameworks and not changed_readers:
        return []

    catalog = TableCatalog(index)
    reconciler = SchemaReconciler(index, catalog, frameworks)
    contracts = []
    all_differences = reconciler.differences()
    differences = list(islice(all_differences, MAX_DIFFERENCES))
    for difference, note in sorted(differences, key=lambda pair: pair[0].table.name.lower()):
        if difference.column:
            contract = _column_contract(difference)
        else:
            contract = _table_contract(difference, catalog, index.workspace.redact)
        if _is_only_mentioned(index, contract):
            continue
        contracts.append(contract.but(note=note, node=table_node_id(difference.table.name)))
    left_out = [TOO_MANY] if next(all_differences, None) else []
    doubts = list(reconciler.doubts)
    for framework in frameworks:
        doubts += doubts_about_namesakes(index, framework.reader, catalog.models(framework, Side.NEW))
    return [*contracts, *doubts, *left_out]


def _is_only_mentioned(index: ContractIndex, contract: Contract) -> bool:
    """Whether a table seems new only because an old statement names it, and the one that dropped it is deleted."""
    if contract.kind is not ContractKind.TABLE or contract.change is not ContractChange.ADDED or contract.columns:
        return False
    diff = index.workspace.file(contract.path)
    return diff is None or contract.line not in diff.changed(Side.NEW)


def table_node_id(name: str) -> str:
    return f"table:{name}"


def column_records(table: Table, redact: Redact) -> tuple[Column, ...]:
    """Returns a table's columns for the record. A default value may be a secret."""
    return tuple(Column(name=each.name, type=redact(each.path, each.detail)) for each in table.columns.values())


def _facts_differ(index: ContractIndex, reader: FileReader[Any]) -> bool:
    """Whether the changed files say anything else than before. Facts that only move to another line are equal."""
    return index.base.read(reader, index.changed_paths) != index.head.read(reader, index.changed_paths)


def _table_contract(difference: SchemaDifference, catalog: TableCatalog, redact: Redact) -> Contract:
    def declaration(table: Table | None) -> Declaration | None:
        if table is None:
            return None
        columns = column_records(table, redact)
        return Declaration(ContractKind.TABLE, table.name, table.path, table.line, columns=columns)

    old = difference.old_table
    if old and not old.complete:
        old = catalog.tables(Side.OLD).get(old.name.lower(), old)
    return contract_of(declaration(old), declaration(difference.new_table))


def _column_contract(difference: SchemaDifference) -> Contract:
    def declaration(column: TableColumn | None) -> Declaration | None:
        if column is None:
            return None
        # If the table is renamed too, that is a contract of its own, and both sides have its new name here.
        name = f"{difference.table.name}.{column.name}"
        return Declaration(ContractKind.COLUMN, name, column.path, column.line, column.detail or None)

    return contract_of(declaration(difference.old_column), declaration(difference.new_column))
