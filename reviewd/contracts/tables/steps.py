"""The steps of a migration, and what each does to a schema."""

from dataclasses import dataclass, field, replace

from reviewd.contracts.tables.schema import Schema, Table, TableColumn


@dataclass(frozen=True)
class MigrationStep:
    table: str
    """The name by which migrations refer to the table. Only in Django can it differ from the SQL name."""
    path: str = field(compare=False)
    line: int = field(compare=False)

    def apply(self, schema: Schema) -> None:
        raise NotImplementedError

    def required_column(self) -> str | None:
        """Returns the name of the column that must exist for the step to run."""
        return None


@dataclass(frozen=True)
class CreateTable(MigrationStep):
    columns: tuple[TableColumn, ...] = ()
    sql_name: str = ""
    complete: bool = True
    """False if columns are taken from a query or from another table."""
    if_missing: bool = False

    def apply(self, schema: Schema) -> None:
        existing = find_table(schema, self.table) if self.if_missing else None
        table = existing or Table(self.sql_name or self.table, self.path, self.line, complete=self.complete)
        for column in self.columns:
            table.columns.setdefault(column.name.lower(), column)
        if not existing:
            schema[self.table.lower()] = table


@dataclass(frozen=True)
class DropTable(MigrationStep):
    def apply(self, schema: Schema) -> None:
        _take_table(schema, self.table)


@dataclass(frozen=True)
class RenameTable(MigrationStep):
    new_name: str

    def apply(self, schema: Schema) -> None:
        if table := _take_table(schema, self.table):
            if table.name.lower() == self.table.lower():
                table.name, table.path, table.line = self.new_name, self.path, self.line
            schema[self.new_name.lower()] = table


@dataclass(frozen=True)
class SetSqlName(MigrationStep):
    """Renames a table in the database, while later migrations go on referring to it as before."""

    new_name: str

    def apply(self, schema: Schema) -> None:
        if table := find_table(schema, self.table):
            table.name, table.path, table.line = self.new_name, self.path, self.line


@dataclass(frozen=True)
class AddColumn(MigrationStep):
    column: TableColumn

    def apply(self, schema: Schema) -> None:
        """Leaves a column that exists as it is: a migration for older databases may add what newer ones start with."""
        if table := find_table(schema, self.table):
            existing = table.columns.get(self.column.name.lower())
            if not (existing and existing.type):
                table.put(self.column)


@dataclass(frozen=True)
class DropColumn(MigrationStep):
    name: str

    def required_column(self) -> str:
        return self.name

    def apply(self, schema: Schema) -> None:
        if (table := find_table(schema, self.table)) and (column := find_column(table, self.name)):
            del table.columns[column.name.lower()]


@dataclass(frozen=True)
class RenameColumn(MigrationStep):
    name: str
    new_name: str

    def required_column(self) -> str:
        return self.name

    def apply(self, schema: Schema) -> None:
        if (table := find_table(schema, self.table)) and (column := find_column(table, self.name)):
            renamed = replace(column, name=self.renamed(column), path=self.path, line=self.line)
            _replace_column(table, column, replace(renamed, attribute=column.attribute and self.new_name))

    def renamed(self, column: TableColumn) -> str:
        """Returns the column's new name. Django renames the field: `owner_id` follows it, and a `db_column` stays."""
        if column.name.lower() == self.name.lower():
            return self.new_name
        return f"{self.new_name}_id" if column.name == f"{self.name}_id" else column.name


@dataclass(frozen=True)
class AlterColumn(MigrationStep):
    """Sets those of a column's type, nullability and default that `column` gives. An empty default drops it."""

    column: TableColumn

    def required_column(self) -> str:
        return self.column.attribute or self.column.name

    def apply(self, schema: Schema) -> None:
        table = find_table(schema, self.table)
        old = find_column(table, self.required_column()) if table else None
        if table and old:
            new = replace(
                self.column,
                type=self.column.type or old.type,
                nullable=old.nullable if self.column.nullable is None else self.column.nullable,
                default=old.default if self.column.default is None else self.column.default,
                attribute=old.attribute,
            )
            _replace_column(table, old, new)


@dataclass(frozen=True)
class MigrationRevision:
    """A migration's place in its history, where the names of the files do not give the order."""

    id: str
    parents: tuple[str, ...]


MigrationFact = MigrationStep | MigrationRevision


def find_table(schema: Schema, name: str) -> Table | None:
    """Returns the table that migrations know by this name, or else the one that has it in the database."""
    key = name.lower()
    return schema.get(key) or next((table for table in schema.values() if table.name.lower() == key), None)


def find_column(table: Table, name: str) -> TableColumn | None:
    """Returns the column of the field with this name, or else the column with this name."""
    by_attribute = next((column for column in table.columns.values() if column.attribute == name), None)
    return by_attribute or table.columns.get(name.lower())


def _take_table(schema: Schema, name: str) -> Table | None:
    table = find_table(schema, name)
    key = next((key for key, each in schema.items() if each is table), None)
    return schema.pop(key) if key else None


def _replace_column(table: Table, old: TableColumn, new: TableColumn) -> None:
    columns = [new if column is old else column for column in table.columns.values()]
    table.columns = {column.name.lower(): column for column in columns}
