"""Tells a table or column that comes or goes from one that the other commit has in a form which is not understood."""

import re
from collections.abc import Iterator
from posixpath import splitext
from typing import Any

from reviewd.contracts.doubts import Doubt, edited_lines, opposite, path_at
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.differences import SchemaDifference
from reviewd.contracts.tables.schema import ModelDeclaration, Schema, Table, TableColumn
from reviewd.records.diff import Side

_MIGRATION_PATH = re.compile(r"(?i)migrat|alembic|flyway|liquibase|upgrade|versions/|(?:^|/)v?\d+[_./-]")
_SCHEMA_FILE = re.compile(r"(?i)\.(?:p?sql|ddl)$|(?:changelog|schema|structure).*\.(?:xml|hcl|rb|ya?ml)$")
_DDL = re.compile(r"(?i)\b(?:alter|create|drop)\s+table\b|\b(?:add|drop|rename|modify)[ _]?column")


def has_migrations(migrated: Schema) -> bool:
    """False if the tables come only from a dump or from a script that sets up a new database."""
    return any(_MIGRATION_PATH.search(table.path) for table in migrated.values())


def is_schema_file(path: str) -> bool:
    return bool(_SCHEMA_FILE.search(path))


def may_be_migrated(index: ContractIndex, difference: SchemaDifference) -> bool:
    """Whether the change edits a script, a dump or a statement that names the column, or else the table."""
    versions = [each for each in (difference.old, difference.new) if each]
    name = re.compile("|".join(rf"\b{re.escape(each.name)}\b" for each in versions), re.IGNORECASE)
    paths = set(index.changed_paths)
    scripts = {path for path in paths if _MIGRATION_PATH.search(path) or is_schema_file(path)}
    scripts -= {each.path for each in versions}
    lines = (line for side in Side for line in edited_lines(index, side, paths) if name.search(line.text))
    return any(line.path in scripts or _DDL.search(line.text) for line in lines)


def doubt_about_model(index: ContractIndex, difference: SchemaDifference, other_schema: Schema) -> Doubt | None:
    """Judges what only models say has come or gone. `other_schema` is of the commit that seems to lack it."""
    side = _side_of(difference)
    if side is None:
        return None
    other_side = opposite(side)
    table, other_table = difference.old_table, difference.new_table
    if side is Side.NEW:
        table, other_table = other_table, table
    assert table
    column = difference.column
    if column and other_table:
        if unread := other_table.unread_bases - table.unread_bases:
            return Doubt(
                other_table.path, f"the columns that `{other_table.name}` gets from `{min(unread)}` are not known"
            )
        if _has_unread_field(index, other_side, column, other_schema):
            return Doubt(column.path, f"the field `{column.attribute}` is not understood at one commit")
    elif _has_unread_class(index, other_side, table, other_schema):
        return Doubt(table.path, f"the model of `{table.name}` is not understood at one commit")
    return None


def doubts_about_namesakes(index: ContractIndex, reader: FileReader[Any], schema: Schema) -> Iterator[Doubt]:
    """Two programs may each have a model of one name. Their columns are pooled, so a column that one loses stays."""
    before, after = (_declared_columns(index, reader, side) for side in (Side.OLD, Side.NEW))
    for path, model, name in sorted(before - after):
        for table in schema.values():
            homes = {each.path for each in table.models if each.name == model}
            kept = table.columns.get(name.lower())
            if kept and path in homes and kept.path in homes - {path}:
                yield Doubt(path, f"its `{model}` loses the column `{name}`, which another model of that name keeps")


def _declared_columns(index: ContractIndex, reader: FileReader[Any], side: Side) -> set[tuple[str, str, str]]:
    """Returns the path, the model and the name of each column that the changed files declare."""
    files = index.commit(side).read(reader, index.changed_paths)
    models = (fact for facts in files.values() for fact in facts if isinstance(fact, ModelDeclaration))
    return {(each.model.path, each.model.name, column.name) for each in models for column in each.columns}


def doubt_about_deleted_sql(index: ContractIndex, difference: SchemaDifference) -> Doubt | None:
    """Judges a table that no step drops, and whose `CREATE TABLE` is gone: new code may create it in another way."""
    table = difference.table
    paths = {path for path in index.changed_paths if splitext(path)[1] == splitext(table.path)[1]}
    quoted_name = re.compile(rf"""(["'`]){re.escape(table.name)}\1""")
    for line in edited_lines(index, Side.NEW, paths):
        if quoted_name.search(line.text):
            return Doubt(line.path, f"it may create the table `{table.name}` in a way that is not understood")
    return None


def _side_of(difference: SchemaDifference) -> Side | None:
    """Returns the only commit that has the table or column, or None if both have it."""
    if difference.old and difference.new:
        return None
    return Side.NEW if difference.new else Side.OLD


def _has_unread_field(index: ContractIndex, side: Side, column: TableColumn, schema: Schema) -> bool:
    """Whether the column's file gives its field the result of a call that is taken for no column."""
    path = path_at(index, side, column.path)
    read = {each.line for table in schema.values() for each in table.columns.values() if each.path == path}
    assignment = re.compile(rf"\s*{re.escape(column.attribute)}\s*(?::[^=]+=|[=:])\s*[\w.]+\(")
    lines = edited_lines(index, side, {path})
    return any(assignment.match(line.text) and line.number not in read for line in lines)


def _has_unread_class(index: ContractIndex, side: Side, table: Table, schema: Schema) -> bool:
    """Whether the table's class is in its file at this commit too, where it is taken for no model."""
    commit = index.commit(side)
    read = {model.name for each in schema.values() if each.columns for model in each.models}
    for model in table.models[:1]:
        path = path_at(index, side, model.path)
        if model.name not in read and path in commit.snapshot.paths:
            declaration = rf"\b(?:class|type|const|model)\s+{re.escape(model.name)}\b|(?m:^){re.escape(model.name)} ="
            return re.search(declaration, commit.source(path).text) is not None
    return False
