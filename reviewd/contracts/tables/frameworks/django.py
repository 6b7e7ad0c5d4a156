"""Django's models and migrations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.calls import CallSyntax, call_of, calls_in, named_values, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.python_classes import PythonClass, field_type, python_classes
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    CreateTable,
    DropColumn,
    DropTable,
    MigrationFact,
    RenameColumn,
    RenameTable,
    SetSqlName,
)

_FIELD = re.compile(r"(?!Generic)\w*(?:Field|ForeignKey)")
_FOREIGN_KEYS = ("ForeignKey", "OneToOneField")
_MODEL_BASES = {"Model", "AbstractUser", "AbstractBaseUser"}


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    for class_ in python_classes(source):
        fields = {name: call for name, attribute in class_.attributes.items() if (call := attribute.call)}
        columns = [column for name, call in fields.items() if (column := _column(name, call, source.path))]
        uses_model_fields = any(text_of(fields[each.attribute].receiver) == "models" for each in columns)
        has_key = any(call.flag("primary_key") for call in fields.values())
        key = TableColumn("id", "AutoField", False, attribute="id", path=source.path, line=class_.line)
        if class_.bases:
            yield ModelDeclaration(
                model=ModelClass(class_.name, source.path, class_.line),
                table=_table_name(class_, source.path),
                columns=tuple(columns),
                bases=class_.bases,
                confirmed=uses_model_fields or not _MODEL_BASES.isdisjoint(class_.bases),
                inheritance=Inheritance.SHARE if class_.meta_text("proxy") == "True" else Inheritance.JOIN,
                implicit_key=None if has_key else key,
            )


def _table_name(class_: PythonClass, path: str) -> str:
    if "True" in (class_.meta_text("abstract"), class_.meta_text("proxy")):
        return ""
    if "db_table" in class_.meta:
        return class_.meta_string("db_table") or ""
    app = class_.meta_string("app_label") if "app_label" in class_.meta else _app_label(path)
    return f"{app}_{class_.name.lower()}" if app else ""


def _app_label(path: str) -> str:
    """Returns the name of the app's folder, which is its label unless its `AppConfig` sets another."""
    folders = path.split("/")[:-1]
    inner = [position for position, folder in enumerate(folders) if folder in ("models", "migrations")]
    app_folders = folders[: inner[-1]] if inner else folders
    return app_folders[-1] if app_folders else "app"


def _column(name: str, call: CallSyntax | None, path: str) -> TableColumn | None:
    if call is None or not _FIELD.fullmatch(call.name) or "through" in call.options:
        return None
    if "db_column" in call.options and call.string(None, "db_column") is None:
        return None  # Its name is computed.
    column = TableColumn(name, field_type(call), bool(call.flag("null")), attribute=name, path=path, line=call.line)
    if call.name.endswith("ManyToManyField"):
        target = call.string(0, "to") or text_of(call.argument(0, "to"))
        return replace(column, joins=target.rpartition(".")[2].lower().replace("auth_user_model", "user"))
    default_name = f"{name}_id" if call.name.endswith(_FOREIGN_KEYS) else name
    default = text_of(call.options.get("db_default"))
    return replace(column, name=call.string(None, "db_column") or default_name, default=default)


def _read_migration(source: SourceText) -> Iterator[MigrationFact]:
    if re.search(r"^\s+replaces = ", source.text, re.MULTILINE):
        return  # A squashed migration repeats others.
    for call in calls_in(source.root):
        if not _changes_only_state(call):
            yield from _steps(call, _app_label(source.path), source.path)


def _changes_only_state(call: CallSyntax) -> bool:
    """Whether an operation takes a model or field out of Django's state, and leaves it in the database."""
    is_removal = call.name in ("DeleteModel", "RemoveField")
    return is_removal and any(field_text(outer, "name") == "state_operations" for outer in ancestors(call.node))


def _steps(call: CallSyntax, app: str, path: str) -> Iterator[MigrationFact]:
    model = call.string(0, "model_name") if call.name.endswith("Field") else call.string(0, "name", "old_name")
    if model is None:
        return
    place = (f"{app}_{model.lower()}", path, call.line)
    name = call.string(1, "name", "old_name") or ""
    column = _column(name, call_of(call.argument(2, "field")), path)
    match call.name:
        case "CreateModel":
            options = named_values(call.argument(2, "options"))
            pairs = [child_nodes(pair) for pair in child_nodes(call.argument(1, "fields"))]
            columns = [_column(string_of(pair[0]) or "", call_of(pair[-1]), path) for pair in pairs if pair]
            if "proxy" not in options:
                yield CreateTable(*place, tuple(filter(None, columns)), string_of(options.get("db_table")) or "")
        case "DeleteModel":
            yield DropTable(*place)
        case "RenameModel":
            yield RenameTable(*place, f"{app}_{(call.string(1, 'new_name') or model).lower()}")
        case "AlterModelTable":
            yield SetSqlName(*place, call.string(1, "table") or place[0])
        case "AddField" if column:
            yield AddColumn(*place, column)
        case "AlterField" if column:
            yield AlterColumn(*place, column)
        case "RemoveField":
            yield DropColumn(*place, name)
        case "RenameField":
            yield RenameColumn(*place, name, call.string(2, "new_name") or name)


MODELS = FileReader(
    "django models", r"^(?!.*migrations/).*\.py$", _read_models, rb"django\.(?:contrib\.gis\.)?db\b|AbstractUser"
)
MIGRATIONS = FileReader("django migrations", r"migrations/[^/]+\.py$", _read_migration, rb"django\.db")
