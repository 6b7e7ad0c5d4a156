"""Turns SQL's CREATE, ALTER, DROP and RENAME TABLE statements into migration steps, with sqlglot."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from reviewd.contracts.syntax import UnreadableFile
from reviewd.contracts.tables.schema import TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    AlterColumn,
    CreateTable,
    DropColumn,
    DropTable,
    MigrationStep,
    RenameColumn,
    RenameTable,
)

# sqlglot logs each statement that it does not support, and that would go to the terminal.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "clickhouse", "oracle")
_NAME = r"""(?:[\w$]+|"[^"]+"|`[^`]+`|\[[^\]]+\])"""
_QUALIFIED = rf"(?:{_NAME}\.)*{_NAME}"
_COMMENT_OR_STRING = re.compile(r"(?P<comment>--[^\n]*|/\*.*?\*/)|'(?:[^'\\\n]|\\.)*'", re.DOTALL)
_START = re.compile(
    r"(?:^|;|\b(?:BEGIN|THEN|ELSE)\s)[ \t]*(?P<verb>CREATE|ALTER|DROP|RENAME)\s+(?:(?:UNLOGGED|VIRTUAL|OR REPLACE)\s+)?"
    rf"TABLE\s+(?P<condition>IF\s+(?:NOT\s+)?EXISTS\s+)?(?:ONLY\s+)?(?P<table>{_QUALIFIED})(?=[\s(;,]|$)"
    r"(?:\s+ON\s+CLUSTER\s+\S+)?",
    re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(r";|^\s*GO\s*$", re.IGNORECASE | re.MULTILINE)
_NOT_A_COLUMN = re.compile(
    r"(?:CONSTRAINT|CHECK|EXCLUDE|PROJECTION|PARTITION|FULLTEXT|SPATIAL|UNIQUE|LIKE|(?:PRIMARY|FOREIGN)\s+KEY)\b"
    rf"|(?:KEY|INDEX)\s*\(|(?:KEY|INDEX)\s+(?!\w*char|text|int|uuid|bigint|string){_NAME}",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"(?P<verb>ADD|DROP|RENAME|ALTER|MODIFY|CHANGE)\b\s*(?P<column>COLUMN\s+)?(?:IF\s+(?:NOT\s+)?EXISTS\s+)?(?P<rest>.+)",
    re.IGNORECASE | re.DOTALL,
)
_RENAMING = re.compile(rf"(?:({_QUALIFIED})\s+)?(?:TO|AS)\s+({_QUALIFIED})", re.IGNORECASE)
_NAME_AND_REST = re.compile(rf"({_NAME})\s*(.*)", re.DOTALL)
_PLAIN_TYPE = re.compile(r"[\w.\"]+(?:\s*\([^)]*\))?")


def read_ddl(sql: str, path: str, first_line: int = 1) -> Iterator[MigrationStep]:
    """Yields the steps in a script. Other statements, temporary tables and computed names are passed over."""
    sql = _COMMENT_OR_STRING.sub(_blank_comment, sql)
    # Offsets are found in a copy without strings, whose commas, brackets and semicolons mean nothing.
    masked = _COMMENT_OR_STRING.sub(lambda string: "'" * len(string[0]), sql)
    starts = list(_START.finditer(masked))
    limits = [following.start("verb") for following in starts[1:]]
    line, counted = first_line, 0
    for start, limit in zip(starts, [*limits, len(sql)], strict=False):
        line += sql.count("\n", counted, start.end())
        counted = start.end()
        end = _END.search(masked, start.end(), limit)
        body = slice(start.end(), end.start() if end else limit)
        statement = _Statement(_unquoted(start["table"]), sql[body], masked[body], path, line)
        yield from statement.steps(start["verb"].upper(), conditional=bool(start["condition"]))


class _Statement:
    """What follows the table's name. Each column is parsed alone, so one odd clause does not hide the others."""

    def __init__(self, table: str, text: str, masked: str, path: str, line: int) -> None:
        self._table = table
        self._text = text
        self._masked = masked
        self._path = path
        self._line = line

    def steps(self, verb: str, *, conditional: bool) -> Iterator[MigrationStep]:
        if verb == "CREATE":
            yield from self._create(conditional)
        elif verb == "ALTER":
            for action, line in self._items(0):
                yield from self._alter(action, line)
        elif verb == "RENAME":
            for old, new in _RENAMING.findall(self._text):
                yield RenameTable(_unquoted(old) or self._table, self._path, self._line, _unquoted(new))
        elif re.fullmatch(rf"(?i)(\s*,\s*{_QUALIFIED})*(\s+(IF EXISTS|CASCADE|RESTRICT|SYNC))*\s*", self._text):
            others = re.findall(rf",\s*({_QUALIFIED})", self._text)
            for name in (self._table, *map(_unquoted, others)):
                yield DropTable(name, self._path, self._line)

    def _create(self, conditional: bool) -> Iterator[MigrationStep]:
        if self._masked.lstrip().startswith("("):
            if self._masked.count("(") > self._masked.count(")"):
                raise UnreadableFile(f"the CREATE TABLE on line {self._line} has no closing bracket")
            yield CreateTable(self._table, self._path, self._line, tuple(self._columns()), if_missing=conditional)
        elif re.match(r"(?i)\s+(AS|LIKE|USING|ENGINE)\b", self._masked):
            yield CreateTable(self._table, self._path, self._line, complete=False, if_missing=conditional)

    def _columns(self) -> Iterator[TableColumn]:
        items = list(self._items(self._masked.index("(") + 1))
        # A key of one column is the same wherever it is stated. In SQLite, the columns of a longer one may be null.
        key = re.search(rf"(?i)PRIMARY\s+KEY\s*\(\s*({_NAME})\s*\)", self._masked)
        key_name = _unquoted(key[1]).lower() if key else ""
        for text, line in items:
            if not _NOT_A_COLUMN.match(text) and (column := self._column(text, line)):
                yield replace(column, nullable=False) if column.name.lower() == key_name else column

    def _alter(self, text: str, line: int) -> Iterator[MigrationStep]:
        action = _ACTION.match(text)
        if not action or (not action["column"] and _NOT_A_COLUMN.match(action["rest"])):
            return
        verb, rest, place = action["verb"].upper(), action["rest"], (self._table, self._path, line)
        named = _NAME_AND_REST.match(rest)
        if verb == "RENAME" and (renaming := _RENAMING.match(rest)):
            old, new = _unquoted(renaming[1] or ""), _unquoted(renaming[2])
            yield RenameColumn(*place, old, new) if old else RenameTable(*place, new)
        elif not named:
            return
        elif verb == "RENAME":
            yield RenameTable(*place, _unquoted(rest))
        elif verb == "DROP":
            yield DropColumn(*place, _unquoted(named[1]))
        elif verb == "ALTER":
            yield AlterColumn(*place, self._alteration(named[1], named[2], line))
        elif column := self._column(named[2] if verb == "CHANGE" else rest, line):
            if verb == "CHANGE" and _unquoted(named[1]) != column.name:
                yield RenameColumn(*place, _unquoted(named[1]), column.name)
            yield AddColumn(*place, column) if verb == "ADD" else AlterColumn(*place, column)

    def _alteration(self, name: str, clause: str, line: int) -> TableColumn:
        column = TableColumn(_unquoted(name), path=self._path, line=line)
        if nullability := re.fullmatch(r"(?i)(SET|DROP)\s+NOT\s+NULL", clause):
            return replace(column, nullable=nullability[1].upper() == "DROP")
        if default := re.fullmatch(r"(?is)(?:SET|DROP)\s+DEFAULT\s*(.*)", clause):
            parsed = self._column(f"c int DEFAULT {default[1]}", line) if default[1] else None
            return replace(column, default=parsed.default if parsed else "")
        retyped = re.fullmatch(
            r"(?is)(?:(?:SET\s+DATA\s+)?TYPE\s+)?(?!SET|ADD|DROP|RESTART)(.+?)(?:\sUSING\s.*)?", clause
        )
        parsed = self._column(f"c {retyped[1]}", line) if retyped else None
        return replace(column, type=parsed.type, nullable=parsed.nullable and None) if parsed else column

    def _column(self, definition: str, line: int) -> TableColumn | None:
        named = _NAME_AND_REST.match(definition)
        if not named:
            return None
        type_, nullable, default = _parse_definition(named[2])
        return TableColumn(_unquoted(named[1]), type_, nullable, default, path=self._path, line=line)

    def _items(self, start: int) -> Iterator[tuple[str, int]]:
        """Yields the parts between commas, each with its line, from `start` to the bracket that closes the list."""
        depth = 0
        for mark in re.compile(r"[(\[,\])]|\Z").finditer(self._masked, start):
            if depth == 0 and mark[0] in (",", ")", ""):
                item = self._text[start : mark.start()]
                indent = len(item) - len(item.lstrip())
                yield item.strip(), self._line + self._text.count("\n", 0, start + indent)
                start = mark.end()
                if mark[0] != ",":
                    return
            depth += (mark[0] in ("(", "[")) - (mark[0] in (")", "]"))


@lru_cache(maxsize=4096)
def _parse_definition(text: str) -> tuple[str, bool, str]:
    """Returns the type, the nullability and the default in what follows a column's name.

    A script does not say which dialect it is in. The first that parses the text and keeps its type's name is used.
    """
    plain_type = _PLAIN_TYPE.match(text)
    written = plain_type[0].lower() if plain_type else ""
    readings = []
    for dialect in _DIALECTS:
        if reading := _parse_in_dialect(text, dialect):
            if re.split(r"\W", reading[0])[0] == re.split(r"\W", written)[0]:
                return reading
            readings.append(reading)
    return readings[0] if readings else (written, not re.search(r"(?i)NOT\s+NULL|PRIMARY\s+KEY", text), "")


def _parse_in_dialect(text: str, dialect: str) -> tuple[str, bool, str] | None:
    try:
        definition = sqlglot.parse_one(f"CREATE TABLE t (c {text})", read=dialect).find(exp.ColumnDef)
    except SqlglotError:
        return None
    if definition is None:
        return None
    not_null = definition.find(exp.NotNullColumnConstraint)
    is_key = definition.find(exp.PrimaryKeyColumnConstraint) is not None
    is_required = is_key or (not_null is not None and not not_null.args.get("allow_null"))
    default = definition.find(exp.DefaultColumnConstraint)
    value = default.this.sql(dialect) if default and not isinstance(default.this, exp.Null) else ""
    return definition.kind.sql(dialect).lower() if definition.kind else "", not is_required, value


def _blank_comment(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") or " " if match["comment"] else match[0]


def _unquoted(name: str) -> str:
    """Returns a name without its quotes and its schema."""
    parts = re.findall(_NAME, name)
    return str(parts[-1]).strip('"`[]') if parts else ""
