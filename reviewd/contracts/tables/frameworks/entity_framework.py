"""Entity Framework's migrations. Designer files and the model snapshot repeat the whole schema, and are not steps."""

from collections.abc import Iterator

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.calls import CallSyntax, call_chain, calls_in, descendants
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, text_of
from reviewd.contracts.tables.schema import TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    CreateTable,
    DropColumn,
    DropTable,
    MigrationFact,
    RenameColumn,
    RenameTable,
)


def _read_migration(source: SourceText) -> Iterator[MigrationFact]:
    for match in source.matches('(method_declaration name: (_) @name (#eq? @name "Up") body: (_) @body)'):
        for call in calls_in(match["body"]):
            yield from _steps(call, source.path)


def _steps(call: CallSyntax, path: str) -> Iterator[MigrationFact]:
    name = call.string(0, "name")
    if name is None:
        return
    table_place = (name, path, call.line)
    column_place = (call.string(1, "table") or "", path, call.line)
    match call.name:
        case "CreateTable":
            yield CreateTable(*table_place, tuple(_created_columns(call, path)))
        case "DropTable":
            yield DropTable(*table_place)
        case "RenameTable" if new_name := call.string(2, "newName"):
            yield RenameTable(*table_place, new_name)
        case "AddColumn":
            yield AddColumn(*column_place, _column(name, call, path))
        case "AlterColumn":
            yield AlterColumn(*column_place, _column(name, call, path))
        case "DropColumn":
            yield DropColumn(*column_place, name)
        case "RenameColumn" if new_name := call.string(2, "newName"):
            yield RenameColumn(*column_place, name, new_name)


def _created_columns(call: CallSyntax, path: str) -> Iterator[TableColumn]:
    definition = call.argument(1, "columns")
    nodes = descendants(definition) if definition else iter(())
    members = child_nodes(next((node for node in nodes if node.type == "anonymous_object_creation_expression"), None))
    for name, value in zip(members[::2], members[1::2], strict=False):
        if chain := call_chain(value):
            yield _column(chain[0].string(None, "name") or text_of(name).lstrip("@"), chain[0], path)


def _column(name: str, call: CallSyntax, path: str) -> TableColumn:
    length = text_of(call.options.get("maxLength"))
    type_ = call.string(None, "type") or call.type_argument
    return TableColumn(
        name=name,
        type=f"{type_}({length})" if length and "(" not in type_ else type_,
        nullable=bool(call.flag("nullable")),
        default=call.string(None, "defaultValueSql") or text_of(call.options.get("defaultValue")),
        path=path,
        line=call.line,
    )


MIGRATIONS = FileReader("ef migrations", r"(?<!\.Designer)\.cs$", _read_migration, rb"Up\(MigrationBuilder")
