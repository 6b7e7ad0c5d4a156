"""Combines what a change's migrations and its models say, so that each difference is stated once.

Migrations say what happens to the database. Models add what no migration in the change covers.
"""

from collections.abc import Iterator, Sequence

from reviewd.contracts.doubts import Doubt
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.differences import Renames, SchemaDifference, compare_schemas
from reviewd.contracts.tables.doubts import (
    doubt_about_deleted_sql,
    doubt_about_model,
    has_migrations,
    is_schema_file,
    may_be_migrated,
)
from reviewd.contracts.tables.guessed_renames import guess_column_renames, guess_table_renames
from reviewd.contracts.tables.history import MigrationHistory
from reviewd.contracts.tables.registry import MODEL_FRAMEWORKS, ModelFramework
from reviewd.contracts.tables.schema import Schema
from reviewd.contracts.word_search import files_holding
from reviewd.records.contract import ContractNote
from reviewd.records.diff import Side


class SchemaReconciler:
    def __init__(self, index: ContractIndex, catalog: TableCatalog, frameworks: Sequence[ModelFramework]) -> None:
        """`frameworks` are those whose models the change edits."""
        self._index = index
        self._catalog = catalog
        self._edited_paths = {path for path in index.changed_paths if path in index.head.snapshot.paths}
        self.doubts: list[Doubt] = []
        """What `differences` has left out because one commit is not understood."""
        self._new_steps = [step for history in catalog.histories for step in history.new_steps]
        self._by_framework = {framework: self._in_models(framework) for framework in frameworks}
        self._in_models_by_key = {
            key: each for found in self._by_framework.values() for each in found for key in each.keys
        }

    def differences(self) -> Iterator[tuple[SchemaDifference, ContractNote | None]]:
        stated: set[tuple[str, str]] = set()
        for history in self._catalog.histories:
            fresh = [each for each in _in_history(history) if stated.isdisjoint(each.keys)]
            for difference in fresh:
                if self._changes_database(difference, history):
                    stated |= difference.keys
                    is_deleted_sql = difference.new_table is None and not history.touches(difference.table)
                    if is_deleted_sql and (doubt := doubt_about_deleted_sql(self._index, difference)):
                        self.doubts.append(doubt)
                    else:
                        yield self._placed_in_model(difference), None

        for framework, differences in self._by_framework.items():
            fresh = [each for each in differences if stated.isdisjoint(each.keys) and self._is_news(each, framework)]
            for difference in guess_column_renames(fresh):
                stated |= difference.keys
                other_schema = self._catalog.models(framework, Side.OLD if difference.new else Side.NEW)
                if doubt := doubt_about_model(self._index, difference, other_schema):
                    self.doubts.append(doubt)
                else:
                    yield difference, self._note_on_model(difference, framework)

    # Migrations

    def _changes_database(self, difference: SchemaDifference, history: MigrationHistory) -> bool:
        """False for a difference that comes only from how the migration files are kept."""
        if history.is_rewritten and self._models_would_show(difference):
            return not difference.keys.isdisjoint(self._in_models_by_key)
        if difference.new is None:
            # Deleting an old migration removes nothing from a database.
            is_dropped = history.touches(difference.table)
            return is_dropped or not self._is_declared_elsewhere(difference, Side.NEW, history)
        if difference.old is None and history.is_new:
            # The first migrations for a database, or those for one more dialect, create what was there.
            return not self._is_declared_elsewhere(difference, Side.OLD, history)
        return difference.new.path in self._edited_paths

    def _is_declared_elsewhere(self, difference: SchemaDifference, side: Side, history: MigrationHistory) -> bool:
        schemas = [*self._catalog.model_schemas(side), *self._catalog.migrated_schemas(side)]
        others = [schema for schema in schemas if schema is not history.before and schema is not history.after]
        return any(difference.is_in(schema) and not _has_only_its_name(difference, schema) for schema in others)

    def _models_would_show(self, difference: SchemaDifference) -> bool:
        """Whether the application has models, and for something new, whether its table is among them."""
        schemas = [*self._catalog.model_schemas(Side.OLD), *self._catalog.model_schemas(Side.NEW)]
        if difference.old:
            return any(schemas)
        return any(difference.table.name.lower() in schema for schema in schemas)

    def _placed_in_model(self, migrated: SchemaDifference) -> SchemaDifference:
        """Returns a migration's difference at the place where a model shows it too, which is where code looks."""
        modelled = self._in_models_by_key.get(min(migrated.keys))
        if modelled is None or modelled.keys != migrated.keys:
            return migrated
        if (modelled.old is None, modelled.new is None) != (migrated.old is None, migrated.new is None):
            return migrated
        if migrated.old_column and not migrated.old_column.type:
            return modelled  # The migration that created the column was not found.
        return migrated.placed_like(modelled)

    # Models

    def _in_models(self, framework: ModelFramework) -> list[SchemaDifference]:
        before, after = (_with_columns(self._catalog.models(framework, side)) for side in (Side.OLD, Side.NEW))
        return list(compare_schemas(before, after, Renames(self._new_steps, guess_table_renames(before, after))))

    def _is_news(self, difference: SchemaDifference, framework: ModelFramework) -> bool:
        """False for a model that only starts or ceases to describe what is declared elsewhere."""
        others = [each for each in MODEL_FRAMEWORKS if each is not framework]
        if difference.old is None:
            schemas = [self._catalog.models(each, Side.OLD) for each in others]
            return not any(map(difference.is_in, [*schemas, *self._catalog.migrated_schemas(Side.OLD)]))
        if difference.new is None:
            return not any(difference.is_in(self._catalog.models(each, Side.NEW)) for each in others)
        return True

    def _note_on_model(self, difference: SchemaDifference, framework: ModelFramework) -> ContractNote | None:
        """Returns a note if the repository defines tables apart from its models, and the change leaves those alone."""
        migrated = {key: table for schema in self._catalog.migrated_schemas(Side.NEW) for key, table in schema.items()}
        if not migrated or self._may_reach_database(difference, framework):
            return None
        if self._needs_migration(difference, framework, migrated):
            return ContractNote.NO_MIGRATION
        if is_schema_file(difference.table.path) or not self._sql_creates_most_tables(framework, migrated):
            return None
        return ContractNote.MODEL_ONLY

    def _may_reach_database(self, difference: SchemaDifference, framework: ModelFramework) -> bool:
        is_addition = difference.old is None and framework.migrator
        if is_addition and files_holding(self._index, [framework.reader], {framework.migrator}):
            return True
        # A migration that touches the table may alter it in a way that is not understood.
        column_comes_or_goes = difference.column is not None and not (difference.old and difference.new)
        is_touched = any(history.touches(difference.table) for history in self._catalog.histories)
        return (is_touched and not column_comes_or_goes) or may_be_migrated(self._index, difference)

    def _needs_migration(self, difference: SchemaDifference, framework: ModelFramework, migrated: Schema) -> bool:
        """Whether migrations are how this table gets changed."""
        if not has_migrations(migrated):
            return False
        if known := migrated.get((difference.old_table or difference.table).name.lower()):
            was_dropped_earlier = difference.new is None and known.complete and not difference.is_in(migrated)
            return not was_dropped_earlier
        return difference.old_table is None and self._sql_creates_most_tables(framework, migrated)

    def _sql_creates_most_tables(self, framework: ModelFramework, migrated: Schema) -> bool:
        """Some applications create their tables from the models, and migrate only what changes afterwards."""
        models = self._catalog.models(framework, Side.OLD)
        created_by_migrations = [key for key in models if key in migrated and migrated[key].complete]
        return 2 * len(created_by_migrations) > len(models)


def _has_only_its_name(difference: SchemaDifference, schema: Schema) -> bool:
    """Whether a schema's table of this name is another one, of another database: most of their columns differ."""
    other = schema.get(difference.table.name.lower())
    if not (other and other.complete and other.columns and difference.table.columns):
        return False
    own_columns, other_columns = difference.table.columns.keys(), other.columns.keys()
    return 2 * len(own_columns & other_columns) < min(len(own_columns), len(other_columns))


def _in_history(history: MigrationHistory) -> Iterator[SchemaDifference]:
    # In a schema file that is edited in place, no step says that a table is renamed.
    named = {step.table.lower() for step in history.new_steps}
    unexplained = {key: table for key, table in history.before.items() if key in history.after or key not in named}
    renames = Renames(history.new_steps, guess_table_renames(unexplained, history.after))
    return compare_schemas(history.before, history.after, renames)


def _with_columns(schema: Schema) -> Schema:
    """Leaves out the tables of which only the owning class is known, as with a Rails model."""
    return {key: table for key, table in schema.items() if table.columns}
