"""Rails: the schema file, the migrations, and the model classes that own the tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from inflection import singularize, tableize

from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import CallSyntax, calls_in, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    CreateTable,
    DropColumn,
    DropTable,
    MigrationFact,
    MigrationStep,
    RenameColumn,
    RenameTable,
)

# What `change_table`'s methods are called outside its block.
_TABLE_METHODS = {
    "column": "add_column",
    "references": "add_reference",
    "belongs_to": "add_reference",
    "timestamps": "add_timestamps",
    "remove": "remove_columns",
    "remove_references": "remove_reference",
    "remove_belongs_to": "remove_reference",
    "remove_timestamps": "remove_timestamps",
    "rename": "rename_column",
    "change": "change_column",
    "change_null": "change_column_null",
    "change_default": "change_column_default",
}
_NOT_A_TYPE = re.compile(r"index|foreign_key|\w*_(?:index|constraint|key)|\w+\?")
_TIMESTAMPS = ("created_at", "updated_at")


def _read_migration(source: SourceText) -> Iterator[MigrationFact]:
    for call in calls_in(source.root):
        table = call.string(0)
        if table and "#{" not in table and not _is_undone(call) and text_of(call.receiver) in ("", "connection"):
            yield from _statement(call, table, source.path)


def _is_undone(call: CallSyntax) -> bool:
    labels = {field_text(outer, "name") or field_text(outer, "method") for outer in ancestors(call.node)}
    return not labels.isdisjoint({"down", "revert"})


def _statement(call: CallSyntax, table: str, path: str) -> Iterator[MigrationStep]:
    place = (table, path, call.line)
    if call.name == "create_join_table":
        ends = sorted([table, call.string(1) or ""])
        keys = [TableColumn(f"{singularize(end)}_id", "bigint", False, path=path, line=call.line) for end in ends]
        yield CreateTable(call.string(None, "table_name") or "_".join(ends), path, call.line, tuple(keys))
    elif call.name == "create_table":
        key_type = call.string(None, "id") or "bigint"
        key = TableColumn(call.string(None, "primary_key") or "id", key_type, False, path=path, line=call.line)
        added = [step.column for step in _block_steps(call, table, path) if isinstance(step, AddColumn)]
        yield CreateTable(*place, tuple(added if call.flag("id") is False else [key, *added]))
    elif call.name == "change_table":
        yield from _block_steps(call, table, path)
    elif call.name == "drop_table":
        yield DropTable(*place)
    elif call.name == "rename_table" and (new_name := call.string(1)):
        yield RenameTable(*place, new_name)
    else:
        yield from _column_steps(replace(call, arguments=call.arguments[1:]), table, path)


def _block_steps(statement: CallSyntax, table: str, path: str) -> Iterator[MigrationStep]:
    block = statement.node.child_by_field_name("block")
    variable = field_text(block, "parameters").strip("| ") if block else ""
    for call in calls_in(block) if block and variable else ():
        if text_of(call.receiver) != variable:
            continue
        if call.name in _TABLE_METHODS:
            yield from _column_steps(replace(call, name=_TABLE_METHODS[call.name]), table, path)
        elif not _NOT_A_TYPE.fullmatch(call.name):
            for name in filter(None, map(string_of, call.arguments)):
                yield AddColumn(table, path, call.line, _column(name, call.name, call, path))


def _column_steps(call: CallSyntax, table: str, path: str) -> Iterator[MigrationStep]:
    """Yields the steps of a call whose first argument is the column's name."""
    place = (table, path, call.line)
    name = call.string(0) or ""
    verb, _, subject = call.name.partition("_")
    columns = _columns_named(subject, call, path)
    if verb == "add":
        yield from (AddColumn(*place, column) for column in columns)
    elif verb == "remove":
        yield from (DropColumn(*place, column.name) for column in columns)
    elif call.name == "rename_column" and (new_name := call.string(1)):
        yield RenameColumn(*place, name, new_name)
    elif call.name == "change_column" and columns:
        yield AlterColumn(*place, replace(columns[0], nullable=call.flag("null")))
    elif call.name == "change_column_null" and name:
        nullable = text_of(call.argument(1)) == "true"
        yield AlterColumn(*place, TableColumn(name, nullable=nullable, path=path, line=call.line))
    elif call.name == "change_column_default" and name:
        default = _default(text_of(call.argument(1, "to")))
        yield AlterColumn(*place, TableColumn(name, default=default, path=path, line=call.line))


def _columns_named(subject: str, call: CallSyntax, path: str) -> list[TableColumn]:
    names = [name for name in map(string_of, call.arguments) if name and "#{" not in name]
    if subject == "timestamps":
        return [
            replace(_column(name, "datetime", call, path), nullable=bool(call.flag("null"))) for name in _TIMESTAMPS
        ]
    if subject == "column" and call.string(0) in names:
        return [_column(names[0], call.string(1) or "", call, path)]
    if subject == "columns":
        return [_column(name, call.string(None, "type") or "", call, path) for name in names]
    if subject in ("reference", "belongs_to"):
        types = {"type": "string"} if call.flag("polymorphic") else {}
        types["id"] = call.string(None, "type") or "bigint"
        return [_column(f"{name}_{suffix}", type_, call, path) for name in names for suffix, type_ in types.items()]
    return []


def _column(name: str, type_: str, call: CallSyntax, path: str) -> TableColumn:
    limit = text_of(call.options.get("limit"))
    sized_type = f"{type_}({limit})" if limit else type_
    return TableColumn(
        name=name,
        type=sized_type + " unsigned" * bool(call.flag("unsigned")) + "[]" * bool(call.flag("array")),
        nullable=call.flag("null") is not False,
        default=_default(text_of(call.options["default"])) if "default" in call.options else None,
        path=path,
        line=call.line,
    )


def _default(text: str) -> str:
    return "" if text == "nil" else text.replace('"', "'")


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    if source.path.endswith("schema.rb"):
        for step in _read_migration(source):
            if isinstance(step, CreateTable):
                columns = tuple(replace(column, attribute=column.name) for column in step.columns)
                yield ModelDeclaration(ModelClass("", source.path, step.line), step.table, columns)
        return
    for match in source.matches("(class name: (_) @name superclass: (superclass (_) @parent)) @class"):
        name, parent = text_of(match["name"]).rpartition("::")[2], text_of(match["parent"])
        stated = re.search(r"""self\.table_name\s*=\s*["':]([\w.]+)""", text_of(match["class"]))
        is_abstract = re.search("abstract_class", text_of(match["class"])) is not None
        yield ModelDeclaration(
            model=ModelClass(name, source.path, line_of(match["class"])),
            table="" if is_abstract else stated[1] if stated else tableize(name),
            bases=(parent.rpartition("::")[2],),
            confirmed=parent in ("ApplicationRecord", "ActiveRecord::Base"),
            inheritance=Inheritance.JOIN if stated else Inheritance.SHARE,
        )


MODELS = FileReader("rails models", r"(?:^|/)(?:db/\w*schema|app/models/.+)\.rb$", _read_models)
MIGRATIONS = FileReader("rails migrations", r"(?:^|/)db/\w*migrate/.+\.rb$", _read_migration)
