"""All that is known of the tables at both commits of a change."""

from dataclasses import replace
from functools import cached_property

from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.history import MigrationHistory, migration_histories
from reviewd.contracts.tables.models import schema_of_models
from reviewd.contracts.tables.registry import MODEL_FRAMEWORKS, ModelFramework
from reviewd.contracts.tables.schema import Schema, Table
from reviewd.records.diff import Side


class TableCatalog:
    """Reads a framework's models, or the migrations, when they are first asked for."""

    def __init__(self, index: ContractIndex) -> None:
        self._index = index
        self._models: dict[tuple[ModelFramework, Side], Schema] = {}
        self._tables: dict[Side, Schema] = {}

    def models(self, framework: ModelFramework, side: Side) -> Schema:
        if (framework, side) not in self._models:
            facts = framework.facts(self._index.commit(side), self._index.changed_paths)
            self._models[framework, side] = schema_of_models(facts)
        return self._models[framework, side]

    @cached_property
    def histories(self) -> list[MigrationHistory]:
        return migration_histories(self._index)

    def model_schemas(self, side: Side) -> list[Schema]:
        return [self.models(framework, side) for framework in MODEL_FRAMEWORKS]

    def migrated_schemas(self, side: Side) -> list[Schema]:
        return [history.after if side is Side.NEW else history.before for history in self.histories]

    def tables(self, side: Side) -> Schema:
        """Returns every table, with the classes that own it. Its columns are the models', else the migrations'."""
        if side not in self._tables:
            merged: Schema = {}
            for schema in (*self.model_schemas(side), *self.migrated_schemas(side)):
                for key, table in schema.items():
                    known = merged.get(key)
                    described = known if known and known.columns and known.complete else table
                    merged[key] = replace(described, models=[*(known.models if known else ()), *table.models])
            self._tables[side] = merged
        return self._tables[side]

    def is_declared(self, table: Table, side: Side) -> bool:
        """False if a model's name is the only sign of a table, though the columns of other tables are known."""
        tables = self.tables(side)
        return bool(tables.get(table.name.lower(), table).columns) or not any(each.columns for each in tables.values())

    def has_namesake(self, name: str) -> bool:
        """Whether the migrations of two databases give a table of this name different columns."""
        tables = filter(None, (schema.get(name.lower()) for schema in self.migrated_schemas(Side.NEW)))
        return len({frozenset(table.columns) for table in tables if table.complete}) > 1

    @cached_property
    def names_at_head(self) -> set[str]:
        """The names of all tables and of their models."""
        return {name for table in self.tables(Side.NEW).values() for name in table.names}
