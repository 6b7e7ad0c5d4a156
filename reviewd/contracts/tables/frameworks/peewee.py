"""peewee's models, and migrations made with peewee-migrate, playhouse's migrator, or functions that wrap it."""

import re
from collections.abc import Iterator

from reviewd.contracts.calls import CallSyntax, call_of, calls_in, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.python_classes import field_type, python_classes
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.schema import ModelClass, ModelDeclaration, TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    DropColumn,
    MigrationFact,
    RenameColumn,
    RenameTable,
)

_OPERATION = re.compile(r"(add_column|drop_column|rename_column|rename_table|column_type|add_not_null|drop_not_null)$")


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    classes = list(python_classes(source))
    extended = {base for class_ in classes for base in class_.bases}
    for class_ in classes:
        fields = {name: call for name, attribute in class_.attributes.items() if (call := attribute.call)}
        columns = [column for name, call in fields.items() if (column := _column(name, call, source.path))]
        # peewee has no abstract models: a base class is one whose table is never created.
        is_base = class_.name in extended or not columns
        default_name = "" if is_base else class_.name.lower()
        has_key = "primary_key" in class_.meta or any(
            call.flag("primary_key") or "AutoField" in call.name for call in fields.values()
        )
        stated = [class_.meta_string(option) for option in ("table_name", "db_table") if option in class_.meta]
        key = TableColumn("id", "AutoField", False, attribute="id", path=source.path, line=class_.line)
        if class_.bases:
            yield ModelDeclaration(
                model=ModelClass(class_.name, source.path, class_.line),
                table=(stated[0] or "") if stated else default_name,
                columns=tuple(columns),
                bases=class_.bases,
                confirmed="Model" in class_.bases,
                implicit_key=None if has_key else key,
            )


def _column(name: str, call: CallSyntax | None, path: str) -> TableColumn | None:
    if call is None or not re.fullmatch(r"(?!ManyToMany)\w+Field|DeferredForeignKey", call.name):
        return None
    is_reference = "ForeignKey" in call.name and not name.endswith("_id")
    column_name = call.string(None, "column_name", "db_column") or (f"{name}_id" if is_reference else name)
    return TableColumn(
        column_name, field_type(call), bool(call.flag("null")), attribute=name, path=path, line=call.line
    )


def _read_migrations(source: SourceText) -> Iterator[MigrationFact]:
    for call in calls_in(source.root):
        operation = _OPERATION.search(call.name)
        passes_migrator = any("migrator" in text_of(each) for each in (call.receiver, call.argument(0)))
        if not passes_migrator or _is_rollback(call):
            continue
        if operation:
            yield from _steps(operation[1], call, source.path)
        elif table := call.string(0):
            yield from _field_steps(call, table, source.path)


def _field_steps(call: CallSyntax, table: str, path: str) -> Iterator[MigrationFact]:
    """Reads peewee-migrate's operations, which name a model's fields."""
    place = (table, path, call.line)
    columns = filter(None, (_column(name, call_of(value), path) for name, value in call.options.items()))
    names = [name for name in map(string_of, call.arguments[1:]) if name]
    match call.name:
        case "add_fields":
            yield from (AddColumn(*place, column) for column in columns)
        case "change_fields":
            yield from (AlterColumn(*place, column) for column in columns)
        case "remove_fields":
            yield from (DropColumn(*place, name) for name in names)
        case "rename_field" if len(names) == 2:
            yield RenameColumn(*place, names[0], names[1])


def _is_rollback(call: CallSyntax) -> bool:
    return any(field_text(outer, "name") in ("rollback", "downgrade", "down") for outer in ancestors(call.node))


def _steps(operation: str, call: CallSyntax, path: str) -> Iterator[MigrationFact]:
    names = [name for name in map(string_of, call.arguments) if name]
    if len(names) < 2:
        return
    place, name = (names[0], path, call.line), names[1]
    column = _column(name, call_of(call.arguments[-1]), path)
    match operation:
        case "add_column" if column:
            yield AddColumn(*place, column)
        case "column_type" if column:
            yield AlterColumn(*place, column)
        case "drop_column":
            yield DropColumn(*place, name)
        case "rename_column":
            yield RenameColumn(*place, name, names[-1])
        case "rename_table":
            yield RenameTable(*place, name)
        case "add_not_null" | "drop_not_null":
            nullable = operation == "drop_not_null"
            yield AlterColumn(*place, TableColumn(name, nullable=nullable, path=path, line=call.line))


MODELS = FileReader("peewee models", r"^(?!.*migrations/).*\.py$", _read_models, rb"peewee|playhouse")
MIGRATIONS = FileReader("peewee migrations", r"\.py$", _read_migrations, rb"migrator")
