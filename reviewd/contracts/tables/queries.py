"""Finds where a file queries tables: in SQL strings, and through each framework's calls.

A pattern proposes each place. `tables/edges.py` keeps those whose name is certain to stand for a known table.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import calls_in, code_matches
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.strings import SOURCE_PATHS, strings_holding


class NamedBy(Enum):
    """What a query gives in order to name its table."""

    TABLE = auto()
    MODEL = auto()
    ACCESSOR = auto()
    """A member of a client or context object: `prisma.order`, `_context.Orders`."""
    REPOSITORY = auto()
    """A Spring Data interface, which names the model in its own file."""
    MANAGER = auto()
    """`Order.unpaid`, if the class assigns one of Django's managers to that name."""
    INHERITED_METHOD = auto()
    """`OrderService.update_by_id`, if that class says `model = Order` and inherits a method that uses `cls.model`."""


class TableQuery(NamedTuple):
    named_by: NamedBy
    name: str
    line: int
    extent: tuple[int, int] | None = None
    """The first and the last line of an SQL string."""


_SQL_MARKER = r"SELECT\s|INSERT\s|UPDATE\s|DELETE\s|select\s[^;]{0,400}?\sfrom\s|insert into|delete from|update \S+ set"
_SQL_STATEMENT = re.compile(r"[\s(]*(?:--.*\s+)*(?:select|insert|update|delete|with|replace|merge)\s", re.IGNORECASE)
_SQL_TABLE = re.compile(
    r"""\b(?:from|join|into|update)\s+(?:["`\[]?\w+["`\]]?\.)?["`\[]?(\w+)(?![\w.{])""", re.IGNORECASE
)
_SQL_SUBQUERY = re.compile(r"(\w+)\s+as\s*\(", re.IGNORECASE)

_CLASS = r"(?P<name>(?:\w+\.)?[A-Z]\w*)"
_PYTHON_METHODS = (
    "objects|_default_manager|_base_manager|query|select|create|insert|insert_many|update|delete|get|get_or_none|get_or_create|get_by_id|filter"
    "|replace|bulk_create|bulk_update|delete_by_id"
)
_PRISMA_CLIENT = r"\b\w*(?i:prisma|db|tx|client|trx)(?:\(\)\)?)?"
"""A variable, `getPrisma()` or `(await getPrisma())`."""
_PRISMA_METHODS = r"find(?:Many|First|Unique)\w*|(?:create|update|delete)(?:Many\w*)?|upsert|count|aggregate|groupBy"
_RAILS_METHODS = (
    r"where|find\w*|create\w*|all|first|last|order|joins|includes|select|pluck|count|exists|update\w*|insert\w*"
    r"|upsert\w*|delete\w*|destroy\w*|group|limit|left_joins|preload|eager_load"
)
_PATTERNS = {
    r"\.py$": [
        (NamedBy.MODEL, rf"\b{_CLASS}\.(?:{_PYTHON_METHODS})\b(?=\s*[.()])"),
        (NamedBy.MODEL, rf"\b(?:query|select|select_from|insert|update|delete|join|get_\w+_or_404)\(\s*{_CLASS}\b"),
        (NamedBy.MODEL, rf"\b\w*(?:session|db)\.get\(\s*{_CLASS}\b"),
        (NamedBy.MANAGER, r"\b(?P<name>(?:\w+\.)?[A-Z]\w*\.(?!objects\b)[a-z]\w*)\s*\.\w+\("),
        (NamedBy.INHERITED_METHOD, r"\b(?P<name>[A-Z]\w*(?:Service|Repository|Repo|DAO|Dao|Store)\.[a-z]\w*)\("),
    ],
    r"\.[cm]?[jt]sx?$": [
        (NamedBy.ACCESSOR, rf"{_PRISMA_CLIENT}\s*\.(?P<name>\w+)\s*\.(?:{_PRISMA_METHODS})\("),
        (
            NamedBy.MODEL,
            r"(?:\)|\b(?:db|tx|trx))\s*\.(?:from|insert|update|delete|\w+Join)\(\s*(?P<name>[\w.]+)\s*[,)]",
        ),
        (NamedBy.ACCESSOR, r"\.query\s*\.(?P<name>\w+)\s*\.find(?:Many|First)\("),
    ],
    r"\.go$": [(NamedBy.TABLE, r'\.\s*Table\("(?P<name>\w+)')],
    r"\.java$": [
        (NamedBy.MODEL, r"\b(?:em|\w*[eE]ntityManager|session)\.(?:find|getReference)\(\s*(?P<name>\w+)\.class")
    ],
    r"\.rb$": [(NamedBy.MODEL, rf"\b(?P<name>[A-Z]\w*)\s*\.(?:{_RAILS_METHODS})\b")],
    r"\.cs$": [
        (NamedBy.ACCESSOR, r"\b\w*(?i:context|db|ctx)\s*\.(?P<name>[A-Z]\w*)\b(?!\()"),
        (NamedBy.MODEL, r"\.Set<(?P<name>\w+)>\("),
    ],
}
_SAVE = re.compile(r"\.save\b|(?:session|db)\.add\(")
_GORM_METHODS = re.compile("Model|Find|First|Take|Last|Create|CreateInBatches|FirstOrCreate|Save|Delete|Updates")
_GORM_RECEIVER = re.compile(r"(?i)[\w.]*(?:db|tx|query|gorm)")


def _read_queries(source: SourceText) -> Iterator[TableQuery]:
    for paths, patterns in _PATTERNS.items():
        for named_by, pattern in patterns if re.search(paths, source.path) else ():
            for match in code_matches(source, pattern):
                yield TableQuery(named_by, match.groups["name"], match.line)
    yield from _in_sql(source)
    if source.path.endswith(".py"):
        yield from _through_model_attribute(source)
        yield from _saved_instances(source)
    elif source.path.endswith(".rb"):
        yield from _saved_records(source)
    elif source.path.endswith(".go"):
        yield from _through_gorm(source)
    elif source.path.endswith(".java"):
        yield from _through_repositories(source)


def _in_sql(source: SourceText) -> Iterator[TableQuery]:
    for string in strings_holding(source, _SQL_MARKER):
        # A sentence can start with "Select" or "Update". SQL's keywords are all in capitals or all in lower case.
        statement = _SQL_STATEMENT.match(string.text)
        if statement and not statement[0].split()[-1].istitle():
            subqueries = _SQL_SUBQUERY.findall(string.text)
            extent = string.line, string.line + string.text.count("\n")
            for match in _SQL_TABLE.finditer(string.text):
                if match[1] not in subqueries:
                    line = string.line + string.text.count("\n", 0, match.end())
                    yield TableQuery(NamedBy.TABLE, match[1], line, extent)


def _through_model_attribute(source: SourceText) -> Iterator[TableQuery]:
    """Yields the queries of `cls.model.select()` in a class that says `model = Order`."""
    for match in code_matches(source, rf"\b(?:cls|self)\.model(?:\.(?:{_PYTHON_METHODS})\b|(?P<construction>\())"):
        class_ = _enclosing(match.node, "class_definition")
        model = re.search(rf"(?m)^\s+model = {_CLASS}\s*$", text_of(class_))
        is_query = not match.groups["construction"] or _SAVE.search(
            text_of(_enclosing(match.node, "function_definition"))
        )
        if model and is_query:
            yield TableQuery(NamedBy.MODEL, model["name"], match.line)


def _saved_instances(source: SourceText) -> Iterator[TableQuery]:
    """Yields `order = Order(...)` where the same function goes on to save it or to add it to a session."""
    for match in code_matches(source, rf"(?:\b(?P<variable>\w+) = |session\.add\(\s*){_CLASS}(?:\.model_validate)?\("):
        function = _enclosing(match.node, "function_definition")
        variable = match.groups["variable"]
        if not variable or re.search(rf"\b{variable}\.save\(|(?:session|db)\.add\({variable}\)", text_of(function)):
            yield TableQuery(NamedBy.MODEL, match.groups["name"], match.line)


def _saved_records(source: SourceText) -> Iterator[TableQuery]:
    """Yields Ruby's `Order.new` where the same method saves a record."""
    for match in code_matches(source, r"\b(?P<name>[A-Z]\w*)\s*\.new\b"):
        if _SAVE.search(text_of(_enclosing(match.node, "method", "singleton_method"))):
            yield TableQuery(NamedBy.MODEL, match.groups["name"], match.line)


def _through_gorm(source: SourceText) -> Iterator[TableQuery]:
    if not re.search(rf"\.\s*(?:{_GORM_METHODS.pattern})\(".encode(), source.content):
        return
    for call in calls_in(source.root):
        if not _GORM_METHODS.fullmatch(call.name) or not _GORM_RECEIVER.match(text_of(call.receiver)):
            continue
        argument = text_of(call.argument(0)).lstrip("&")
        function = _enclosing(call.node, "function_declaration", "method_declaration")
        literal = re.match(rf"(?:new\()?{_CLASS}[{{)]", argument)
        declaration = rf"\b{re.escape(argument)}(?: +| := (?:make\(|new\()?)[&*\[\]]*{_CLASS}\b(?![.(])"
        if struct := literal or (argument.isidentifier() and re.search(declaration, text_of(function))):
            yield TableQuery(NamedBy.MODEL, struct["name"], call.line)


def _through_repositories(source: SourceText) -> Iterator[TableQuery]:
    if b"Repository" not in source.content:
        return
    query = "(field_declaration type: (_) @type declarator: (_ name: (_) @name))"
    fields = {text_of(match["name"]): text_of(match["type"]) for match in source.matches(query)}
    for match in source.matches("(method_invocation object: (_)) @call"):
        type_ = fields.get(field_text(match["call"], "object").removeprefix("this."), "")
        if type_.endswith("Repository"):
            yield TableQuery(NamedBy.REPOSITORY, type_, line_of(match["call"]))


def _enclosing(node: Node, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


QUERIES = FileReader("table queries", rf"^(?!.*(?i:migrat|alembic/)).*{SOURCE_PATHS}", _read_queries)
