"""The schema builders of Knex and Kysely."""

from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.calls import CallSyntax, call_chain, calls_in, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, field_text, text_of
from reviewd.contracts.tables.frameworks.sql import is_downgrade
from reviewd.contracts.tables.schema import TableColumn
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

_TYPES = {
    *("increments", "bigIncrements", "integer", "bigInteger", "tinyint", "smallint", "mediumint", "bigint"),
    *("float", "double", "decimal", "boolean", "string", "text", "binary", "uuid", "json", "jsonb", "enu", "enum"),
    *("date", "time", "datetime", "dateTime", "timestamp", "geometry", "geography", "point", "specificType"),
}
_TIMESTAMPS = ("created_at", "updated_at")


def _read_migration(source: SourceText) -> Iterator[MigrationFact]:
    for call in calls_in(source.root):
        if not _is_on_schema(call) or is_downgrade(call.node):
            continue
        if call.name == "execute":
            yield from _kysely_steps(call_chain(call.node), source.path)
        elif table := call.string(0):
            yield from _table_steps(call, table, source.path)


def _is_on_schema(call: CallSyntax) -> bool:
    start = call_chain(call.node)[0].receiver
    return start is not None and (field_text(start, "property") or text_of(start)) == "schema"


def _table_steps(call: CallSyntax, table: str, path: str) -> Iterator[MigrationStep]:
    # Each call of a chain starts where the chain does, so its line is taken from its arguments.
    place = (table, path, call.arguments[0].start_point.row + 1)
    match call.name:
        case "createTable" | "createTableIfNotExists" if call.argument(1):
            steps = _column_steps(call, table, path)
            yield CreateTable(*place, tuple(step.column for step in steps if isinstance(step, AddColumn)))
        case "alterTable" | "table":
            yield from _column_steps(call, table, path)
        case "dropTable" | "dropTableIfExists":
            yield DropTable(*place)
        case "renameTable" if new_name := call.string(1):
            yield RenameTable(*place, new_name)


def _kysely_steps(chain: list[CallSyntax], path: str) -> Iterator[MigrationStep]:
    """Kysely has one chain of calls for each table, where Knex has a callback."""
    start = next((call for call in chain if call.name in ("createTable", "alterTable")), None)
    if not start or not (table := start.string(0)):
        return
    steps = [step for call in chain if (step := _kysely_step(call, table, path))]
    if start.name == "createTable":
        columns = tuple(step.column for step in steps if isinstance(step, AddColumn))
        yield CreateTable(table, path, start.arguments[0].start_point.row + 1, columns)
    else:
        yield from steps


def _kysely_step(call: CallSyntax, table: str, path: str) -> MigrationStep | None:
    if not (name := call.string(0)):
        return None
    line = call.arguments[0].start_point.row + 1
    match call.name:
        case "addColumn":
            modifiers = {each.name for chain in _builder_chains(call.argument(2)) for each in chain}
            kind = call.string(1) or text_of(call.argument(1)).removeprefix("sql").strip("`")
            nullable = modifiers.isdisjoint(("notNull", "primaryKey"))
            return AddColumn(table, path, line, TableColumn(name, kind, nullable, path=path, line=line))
        case "dropColumn":
            return DropColumn(table, path, line, name)
        case "renameColumn" if new_name := call.string(1):
            return RenameColumn(table, path, line, name, new_name)
        case "renameTo":
            return RenameTable(table, path, line, name)
    return None


def _column_steps(table_call: CallSyntax, table: str, path: str) -> Iterator[MigrationStep]:
    for chain in _builder_chains(table_call.argument(1)):
        call = chain[0]
        place, name = (table, path, call.line), call.string(0)
        modifiers = {each.name: each for each in chain[1:]}
        match call.name:
            case _ if call.name in _TYPES and (name or call.name.lower().endswith("increments")):
                column = _column(call, modifiers, path)
                yield AlterColumn(*place, column) if "alter" in modifiers else AddColumn(*place, column)
            case "timestamps":
                columns = (TableColumn(each, "timestamp", path=path, line=call.line) for each in _TIMESTAMPS)
                yield from (AddColumn(*place, column) for column in columns)
            case "dropColumn" | "dropColumns":
                yield from (DropColumn(*place, each) for each in map(string_of, call.arguments) if each)
            case "dropTimestamps":
                yield from (DropColumn(*place, each) for each in _TIMESTAMPS)
            case "renameColumn" if name and (new_name := call.string(1)):
                yield RenameColumn(*place, name, new_name)
            case "setNullable" | "dropNullable" if name:
                nullable = call.name == "setNullable"
                yield AlterColumn(*place, TableColumn(name, nullable=nullable, path=path, line=call.line))


def _builder_chains(callback: Node | None) -> list[list[CallSyntax]]:
    """Returns each whole chain of calls that starts on the callback's parameter."""
    if callback is None:
        return []
    parameters = child_nodes(callback.child_by_field_name("parameters"))
    builder = field_text(callback, "parameter") or "".join(text_of(each).partition(":")[0] for each in parameters[:1])
    longest: dict[Node, list[CallSyntax]] = {}
    for call in calls_in(callback):
        chain = call_chain(call.node)
        if builder and text_of(chain[0].receiver) == builder:
            longest.setdefault(chain[0].node, chain)
    return list(longest.values())


def _column(call: CallSyntax, modifiers: dict[str, CallSyntax], path: str) -> TableColumn:
    sizes = ", ".join(text_of(each) for each in call.arguments[1:] if each.type == "number")
    kind = (call.name == "specificType" and call.string(1)) or call.name.lower()
    is_required = "notNullable" in modifiers or "primary" in modifiers or kind.endswith("increments")
    # `alter()` restates the whole column, so it drops a default that it does not give.
    default = text_of(modifiers["defaultTo"].argument(0)).replace('"', "'") if "defaultTo" in modifiers else ""
    type_ = f"{kind}({sizes})" if sizes else kind
    return TableColumn(call.string(0) or "id", type_, not is_required, default, path=path, line=call.line)


MIGRATIONS = FileReader(
    "knex", r"\.[cm]?[jt]s$", _read_migration, rb"\bschema\s*\.(?:withSchema|table|(?:create|alter|drop|rename)Table)"
)
