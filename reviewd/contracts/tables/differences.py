"""Compares two schemas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from reviewd.contracts.tables.schema import Schema, Table, TableColumn
from reviewd.contracts.tables.steps import MigrationStep, RenameColumn, RenameTable, SetSqlName, find_column

_SYNONYMS = {"integer": "int", "int4": "int", "int8": "bigint", "int2": "smallint", "bool": "boolean"}


@dataclass(frozen=True)
class SchemaDifference:
    """A table, or one column of it, that is added, removed, changed or renamed."""

    old_table: Table | None
    new_table: Table | None
    old_column: TableColumn | None = None
    new_column: TableColumn | None = None

    @property
    def table(self) -> Table:
        table = self.new_table or self.old_table
        assert table
        return table

    @property
    def column(self) -> TableColumn | None:
        return self.new_column or self.old_column

    @property
    def old(self) -> Table | TableColumn | None:
        return self.old_column if self.column else self.old_table

    @property
    def new(self) -> Table | TableColumn | None:
        return self.new_column if self.column else self.new_table

    @property
    def keys(self) -> set[tuple[str, str]]:
        """Its old and new names as (table, column), spelt so that they match whatever the naming strategy."""
        tables = [loose_name(table.name) for table in (self.old_table, self.new_table) if table]
        columns = [loose_name(column.name) for column in (self.old_column, self.new_column) if column]
        return {(table, column) for table in tables for column in columns or [""]}

    def placed_like(self, other: "SchemaDifference") -> "SchemaDifference":
        """Returns this difference with the path and line of another."""
        place = other.column or other.table
        if self.column:
            column = replace(self.column, path=place.path, line=place.line)
            return replace(self, new_column=column) if self.new_column else replace(self, old_column=column)
        table = replace(self.table, path=place.path, line=place.line)
        return replace(self, new_table=table) if self.new_table else replace(self, old_table=table)

    def is_in(self, schema: Schema) -> bool:
        """Whether a schema has the table or column under its latest name."""
        table = schema.get(self.table.name.lower())
        if table is None:
            return False
        return self.column.name.lower() in table.columns if self.column else bool(table.columns)


@dataclass
class Renames:
    """The renames among some migration steps. Each may lead on to another."""

    steps: Sequence[MigrationStep] = ()
    tables: dict[str, str] = field(default_factory=dict)
    """Renames that no step states, by the old name in lower case."""

    def __post_init__(self) -> None:
        self.steps = [step for step in self.steps if isinstance(step, RenameTable | SetSqlName | RenameColumn)]

    def table(self, old: Table) -> str:
        key = old.name.lower()
        for step in self.steps:
            if isinstance(step, RenameTable | SetSqlName) and step.table.lower() == key:
                key = step.new_name.lower()
        return self.tables.get(key, key)

    def column(self, old_table: Table, old: TableColumn) -> str:
        table_names = {old_table.name.lower(), self.table(old_table)}
        name = old.name
        for step in self.steps:
            if isinstance(step, RenameColumn) and step.table.lower() in table_names:
                if find_column(old_table, step.name) is old:
                    name = step.renamed(old)
                elif step.name.lower() == name.lower():
                    name = step.new_name
        return name.lower()


def loose_name(name: str) -> str:
    return name.lower().replace("_", "")


def compare_schemas(before: Schema, after: Schema, renames: Renames) -> Iterator[SchemaDifference]:
    added = {key: table for key, table in after.items() if key not in before}
    for key, old in before.items():
        new = after.get(key) or added.pop(renames.table(old), None)
        if new is None or key not in after:
            yield SchemaDifference(old, new)
        if new:
            yield from _compare_columns(old, new, renames)
    for new in added.values():
        yield SchemaDifference(None, new)


def _compare_columns(old_table: Table, new_table: Table, renames: Renames) -> Iterator[SchemaDifference]:
    added = {key: column for key, column in new_table.columns.items() if key not in old_table.columns}
    # A table that is rebuilt may be known in full on one side only. What the other side lacks is then unknown.
    is_comparable = old_table.complete == new_table.complete
    for key, old in old_table.columns.items():
        new = new_table.columns.get(key) or added.pop(renames.column(old_table, old), None)
        is_altered = new is not None and (key not in new_table.columns or (is_comparable and _differ(old, new)))
        if is_altered or (new is None and (is_comparable or new_table.complete)):
            yield SchemaDifference(old_table, new_table, old, new)
    if is_comparable or old_table.complete:
        for new in added.values():
            yield SchemaDifference(old_table, new_table, None, new)


def _differ(old: TableColumn, new: TableColumn) -> bool:
    # A model's foreign key may state no type, and then has that of the column it refers to.
    if old.attribute and new.attribute and not (old.type and new.type):
        old = replace(old, type=new.type)
    # A field may get another type and keep its column.
    if "" in (old.stored_as, new.stored_as) or (old.stored_as and old.stored_as == new.stored_as):
        old = replace(old, type=new.type)
    old_type, new_type = (_SYNONYMS.get(each.type, each.type) for each in (old, new))
    return replace(old, type=old_type).detail != replace(new, type=new_type).detail
