"""Finds what a change does to tables and columns, from its migrations and its models together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.differences import Renames, SchemaDifference, compare_schemas, loose_name
from reviewd.contracts.tables.history import MigrationHistory
from reviewd.contracts.tables.registry import MIGRATION_READERS, MODEL_FRAMEWORKS, ModelFramework
from reviewd.contracts.tables.schema import Schema, Table, TableColumn
from reviewd.contracts.tables.steps import MigrationStep
from reviewd.records.contract import Column, Contract, ContractKind, ContractNote
from reviewd.records.diff import Side


def find_table_changes(index: ContractIndex) -> list[Contract]:
    frameworks = [framework for framework in MODEL_FRAMEWORKS if _facts_differ(index, framework.reader)]
    changed_readers = [reader for reader in MIGRATION_READERS if _facts_differ(index, reader)]
    if not frameworks and not changed_readers:
        return []
    return _TableChanges(index).contracts(frameworks)


def table_node_id(name: str) -> str:
    return f"table:{name}"


def _facts_differ(index: ContractIndex, reader: FileReader[Any]) -> bool:
    """Whether the changed files say anything else than before. Facts that only move to another line are equal."""
    return index.base.read(reader, index.changed_paths) != index.head.read(reader, index.changed_paths)


class _TableChanges:
    """Migrations say what happens to the database. Models add what no migration in the change covers."""

    def __init__(self, index: ContractIndex) -> None:
        self._catalog = TableCatalog(index)
        self._edited_paths = {path for path in index.changed_paths if path in index.head.snapshot.paths}
        self._new_steps = [step for history in self._catalog.histories for step in history.new_steps]

    def contracts(self, frameworks: Sequence[ModelFramework]) -> list[Contract]:
        modelled = {framework: self._in_models(framework) for framework in frameworks}
        in_models = [difference for differences in modelled.values() for difference in differences]
        modelled_keys = {key for each in in_models for key in each.keys}
        covered: set[tuple[str, str]] = set()
        contracts = []
        for history in self._catalog.histories:
            fresh = [each for each in self._in_migrations(history) if not _is_covered(each, covered)]
            if history.is_rewritten:
                fresh = [each for each in fresh if _is_covered(each, modelled_keys) or not self._is_modelled(each)]
            contracts += [self._contract(_as_modelled(each, in_models)) for each in fresh]
            covered |= {key for each in fresh for key in each.keys}
        for framework, differences in modelled.items():
            fresh = [each for each in differences if not _is_covered(each, covered) and self._is_real(each, framework)]
            for difference in _with_guessed_renames(fresh):
                note = ContractNote.NO_MIGRATION if self._lacks_migration(difference, framework) else None
                contracts.append(self._contract(difference).but(note=note))
            covered |= {key for each in fresh for key in each.keys}
        return sorted(contracts, key=lambda contract: contract.name.partition(".")[0].lower())

    def _in_migrations(self, history: MigrationHistory) -> Iterator[SchemaDifference]:
        # In a schema file that is edited in place, no step says that a table is renamed.
        named = {step.table.lower() for step in history.new_steps}
        unexplained = {key: table for key, table in history.before.items() if key in history.after or key not in named}
        renames = Renames(history.new_steps, _guessed_table_renames(unexplained, history.after))
        for difference in compare_schemas(history.before, history.after, renames):
            if difference.new is None:
                # Old migrations get squashed or deleted, and that removes nothing from a database.
                is_real = _touches(history.new_steps, difference) or not self._is_declared(
                    difference, Side.NEW, history
                )
            elif difference.old is None and history.is_new:
                # The first migrations for a database, or those for one more dialect, create what was there.
                is_real = not self._is_declared(difference, Side.OLD, history)
            else:
                is_real = difference.new.path in self._edited_paths
            if is_real:
                yield difference

    def _is_declared(self, difference: SchemaDifference, side: Side, besides: MigrationHistory) -> bool:
        schemas = [*self._catalog.model_schemas(side), *self._catalog.migrated_schemas(side)]
        others = [schema for schema in schemas if schema is not besides.before and schema is not besides.after]
        return any(difference.is_in(schema) for schema in others)

    def _is_modelled(self, difference: SchemaDifference) -> bool:
        """Whether models describe the table, or describe the others and so would describe this one if it existed."""
        key = difference.table.name.lower()
        schemas = [*self._catalog.model_schemas(Side.OLD), *self._catalog.model_schemas(Side.NEW)]
        return any(schema if difference.old else key in schema for schema in schemas)

    def _in_models(self, framework: ModelFramework) -> list[SchemaDifference]:
        before, after = (_with_columns(self._catalog.models(framework, side)) for side in (Side.OLD, Side.NEW))
        return list(compare_schemas(before, after, Renames(self._new_steps, _guessed_table_renames(before, after))))

    def _is_real(self, difference: SchemaDifference, framework: ModelFramework) -> bool:
        """False for a model that only starts or ceases to describe what is declared elsewhere."""
        others = [each for each in MODEL_FRAMEWORKS if each is not framework]
        if difference.old is None:
            schemas = [self._catalog.models(each, Side.OLD) for each in others]
            return not any(map(difference.is_in, [*schemas, *self._catalog.migrated_schemas(Side.OLD)]))
        if difference.new is None:
            return not any(difference.is_in(self._catalog.models(each, Side.NEW)) for each in others)
        return True

    def _lacks_migration(self, difference: SchemaDifference, framework: ModelFramework) -> bool:
        """Whether migrations are how this table gets changed, and none of the change's does it."""
        # A migration that touches the table may do the same in a way that is not understood, such as a copy.
        comes_or_goes = difference.column is not None and not (difference.old and difference.new)
        if _touches(self._new_steps, difference) and not comes_or_goes:
            return False
        migrated = {key: table for schema in self._catalog.migrated_schemas(Side.NEW) for key, table in schema.items()}
        known = migrated.get((difference.old_table or difference.table).name.lower())
        if known:
            is_gone_already = difference.new is None and known.complete and not difference.is_in(migrated)
            return not is_gone_already
        # Some applications create their tables from the models, and migrate only what changes afterwards.
        models = self._catalog.models(framework, Side.OLD)
        created = [key for key in models if key in migrated and migrated[key].complete]
        return difference.old_table is None and 2 * len(created) > len(models)

    def _contract(self, difference: SchemaDifference) -> Contract:
        old_table, new_table = difference.old_table, difference.new_table
        if difference.column:
            old = _column_declaration(old_table, difference.old_column)
            new = _column_declaration(new_table, difference.new_column)
            if old and new and difference.old_column and difference.old_column.name == difference.column.name:
                old = old._replace(name=new.name)  # Only its table is renamed.
        else:
            if old_table and not old_table.complete:
                old_table = self._catalog.tables(Side.OLD).get(old_table.name.lower(), old_table)
            old, new = _table_declaration(old_table), _table_declaration(new_table)
        return contract_of(old, new).but(node=table_node_id(difference.table.name))


def _with_columns(schema: Schema) -> Schema:
    return {key: table for key, table in schema.items() if table.columns}


def _is_covered(difference: SchemaDifference, covered: set[tuple[str, str]]) -> bool:
    return not covered.isdisjoint(difference.keys)


def _touches(steps: Sequence[MigrationStep], difference: SchemaDifference) -> bool:
    return any(loose_name(step.table) == loose_name(difference.table.name) for step in steps)


def _as_modelled(migrated: SchemaDifference, in_models: Sequence[SchemaDifference]) -> SchemaDifference:
    """Returns a migration's difference at the place where a model shows it too, which is where code looks."""
    for modelled in in_models:
        is_same_kind = (modelled.old is None, modelled.new is None) == (migrated.old is None, migrated.new is None)
        if not is_same_kind or modelled.keys != migrated.keys:
            continue
        if migrated.old_column and not migrated.old_column.type:
            return modelled  # The migration that created the column was not found.
        side = "new" if migrated.new else "old"
        place, item = modelled.new or modelled.old, migrated.new or migrated.old
        assert place and item
        moved: Any = replace(item, path=place.path, line=place.line)
        return replace(migrated, **{f"{side}_{'column' if migrated.column else 'table'}": moved})
    return migrated


def _guessed_table_renames(before: Schema, after: Schema) -> dict[str, str]:
    """Pairs each table that goes with one that comes, if it has the same class or the same three or more columns."""
    added = {key: table for key, table in after.items() if key not in before}
    renames = {}
    for key, old in before.items():
        if key not in after:
            classes = {model.name for model in old.models}
            same_class = [each for each, new in added.items() if classes & {model.name for model in new.models}]
            same_columns = [each for each, new in added.items() if old.columns.keys() == new.columns.keys()]
            candidates = same_class or (same_columns if len(old.columns) > 2 else [])
            if len(candidates) == 1:
                renames[key] = candidates[0]
    return renames


def _with_guessed_renames(differences: Sequence[SchemaDifference]) -> list[SchemaDifference]:
    """Joins a removed and an added column that are one field, or that have one definition and one position."""
    remaining = list(differences)
    for removed in differences:
        if removed.old_column and not removed.new_column:
            matches = [each for each in remaining if _replaces(each, removed)]
            if len(matches) == 1:
                remaining.remove(matches[0])
                remaining[remaining.index(removed)] = replace(removed, new_column=matches[0].new_column)
    return remaining


def _replaces(added: SchemaDifference, removed: SchemaDifference) -> bool:
    old, new = removed.old_column, added.new_column
    if not old or not new or added.old_column or added.new_table is not removed.new_table or not removed.old_table:
        return False
    same_position = list(removed.old_table.columns).index(old.name.lower()) == list(added.table.columns).index(
        new.name.lower()
    )
    return old.attribute == new.attribute != "" or (same_position and old.detail == new.detail)


def _table_declaration(table: Table | None) -> Declaration | None:
    if table is None:
        return None
    columns = tuple(Column(name=column.name, type=column.detail) for column in table.columns.values())
    return Declaration(ContractKind.TABLE, table.name, table.path, table.line, columns=columns)


def _column_declaration(table: Table | None, column: TableColumn | None) -> Declaration | None:
    if table is None or column is None:
        return None
    name = f"{table.name}.{column.name}"
    return Declaration(ContractKind.COLUMN, name, column.path, column.line, column.detail or None)
