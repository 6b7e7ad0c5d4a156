"""Alembic's migrations."""

from collections.abc import Iterator

from reviewd.contracts.calls import CallSyntax, call_of, calls_in, descendants, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.python_classes import assignments
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.frameworks.sqlalchemy import column_of, default_text, type_text
from reviewd.contracts.tables.schema import TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    CreateTable,
    DropColumn,
    DropTable,
    MigrationFact,
    MigrationRevision,
    RenameColumn,
    RenameTable,
)


def _read_migration(source: SourceText) -> Iterator[MigrationFact]:
    variables = {name: each.value for name, each in assignments(source.root).items() if each.value}
    constants = {name: text for name, value in variables.items() if (text := string_of(value))}
    if "revision" in constants and "down_revision" in variables:
        parents = filter(None, map(string_of, descendants(variables["down_revision"])))
        yield MigrationRevision(constants["revision"], tuple(parents))
    for call in calls_in(source.root):
        if not any("downgrade" in field_text(outer, "name") for outer in ancestors(call.node)):
            yield from _steps(call, constants, source.path)


def _steps(call: CallSyntax, constants: dict[str, str], path: str) -> Iterator[MigrationFact]:
    def name_at(call: CallSyntax, position: int, *keywords: str) -> str:
        argument = call.argument(position, *keywords)
        return string_of(argument) or constants.get(text_of(argument), "")

    batch = _batch_around(call)
    table = name_at(batch or call, 0, "table_name", "old_table_name")
    if not table or not call.receiver:
        return
    place = (table, path, call.line)
    # In a batch the table is not among the arguments.
    name = name_at(call, 0 if batch else 1, "column_name", "new_table_name")
    definitions = filter(None, map(call_of, [*call.arguments, call.options.get("column")]))
    columns = tuple(column_of(each, path) for each in definitions if each.name == "Column" and each.string(0, "name"))
    match call.name:
        case "create_table":
            yield CreateTable(*place, columns)
        case "drop_table":
            yield DropTable(*place)
        case "rename_table" if name:
            yield RenameTable(*place, name)
        case "add_column" if columns:
            yield AddColumn(*place, columns[0])
        case "drop_column" if name:
            yield DropColumn(*place, name)
        case "alter_column" if name:
            default = default_text(call.options["server_default"]) if "server_default" in call.options else None
            type_ = type_text(call.options.get("type_"))
            yield AlterColumn(
                *place, TableColumn(name, type_, call.flag("nullable"), default, path=path, line=call.line)
            )
            if new_name := call.string(None, "new_column_name"):
                yield RenameColumn(*place, name, new_name)


def _batch_around(call: CallSyntax) -> CallSyntax | None:
    """Returns the `batch_alter_table` call whose result is this call's receiver."""
    if text_of(call.receiver) == "op":
        return None
    for outer in ancestors(call.node):
        if outer.type == "with_statement":
            opened = calls_in(outer.named_children[0])
            if batch := next((each for each in opened if each.name == "batch_alter_table"), None):
                return batch
    return None


MIGRATIONS = FileReader("alembic", r"\.py$", _read_migration, rb"from alembic import|import alembic")
