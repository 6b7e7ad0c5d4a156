"""SQL that defines tables: in `.sql` files, and in the strings of any language."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from reviewd.contracts.calls import call_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.steps import MigrationFact
from reviewd.contracts.tables.strings import SOURCE_PATHS, strings_holding

_MARKER = rb"(?i)(?:create|alter|drop|rename)\s+(?:\w+\s+){0,2}table\s"
_DOWN_FILE = r"(?:.*[/._-])?(?:down|rollback|undo|revert)(?:\.sql$|/)|(?:.*/)?U[\d._]+__"
_TEMPORARY_TABLE = re.compile(r"""(?i)CREATE\s+TEMP(?:ORARY)?\s+TABLE\s+(?:IF NOT EXISTS\s+)?[\\"`]*(\w+)""")
_SECTION = re.compile(
    r"^(?:--|#)[ -]*(?:\+goose |\+migrate |migrate:|!|//@)?(up|down|undo)s?\b[ \t]*(?:\w+)?\s*$", re.I | re.M
)
_DOWNGRADE = re.compile(
    r"(?i:down|rollback|revert|reverse|backward|undo|reset|tear_?down|drop_?all)(?!load|stream)|.*(?:_down|Down|_downgrade)$"
)
_NAMED_SCOPES = ("function", "method", "keyword_argument", "keyed_element", "pair", "assignment", "variable_declarator")
_GO_DECLARATIONS = ("short_var_declaration", "var_spec", "const_spec")
_GO_DOWNGRADE = re.compile(r"(?i:down|downgrade|rollback|undo|revert)(?:[A-Z_\d]\w*)?|\w+(?:Down|Rollback)(?i:sql)?")
_GO_REGISTRATION = re.compile(r"(?:Must)?Register(?:Tx)?|Add(?:Named)?Migration\w*")
"""go-pg, Bun and goose take the upgrade and then the downgrade as their last two arguments."""


def _read_file(source: SourceText) -> Iterator[MigrationFact]:
    # The text before the first heading is part of the upgrade.
    before, *sections = _SECTION.split(source.text)
    headings = list(_SECTION.finditer(source.text))
    yield from _steps(before, source, 1)
    for heading, text in zip(headings, sections[1::2], strict=True):
        if heading[1].lower() == "up":
            yield from _steps(text, source, source.text.count("\n", 0, heading.end()) + 1)


def _read_strings(source: SourceText) -> Iterator[MigrationFact]:
    for string in strings_holding(source, _MARKER.decode()):
        if not is_downgrade(string.node):
            yield from _steps(string.text, source, string.line)


def _steps(sql: str, source: SourceText, line: int) -> Iterator[MigrationFact]:
    # Importing sqlglot takes 0.19 s of CPU, and most changes have no SQL.
    from reviewd.contracts.tables.ddl import read_ddl

    temporary = _temporary_tables(source.text)
    return (step for step in read_ddl(sql, source.path, line) if step.table.lower() not in temporary)


@lru_cache(maxsize=1)
def _temporary_tables(text: str) -> set[str]:
    return {name.lower() for name in _TEMPORARY_TABLE.findall(text)}


def is_downgrade(node: Node) -> bool:
    """Whether a node is in a function, variable or argument that undoes a migration or empties the database."""
    inner = node
    for outer in ancestors(node):
        call = call_of(outer)
        if call and call.name == "RunSQL" and any(_holds(each, node) for each in call.arguments[1:]):
            return True
        if call and call.name == "down":
            return True
        if call and _GO_REGISTRATION.fullmatch(call.name) and len(call.arguments) > 1:
            last = call.arguments[-1]
            if last.type == "func_literal" and call.arguments[-2].type != "interpreted_string_literal":
                return _holds(last, node)
        if outer.type in _GO_DECLARATIONS and _GO_DOWNGRADE.fullmatch(text_of(outer.named_children[0])):
            return True
        if outer.type.startswith(_NAMED_SCOPES) or outer.type == "singleton_method":
            label = field_text(outer, "name") or text_of(outer.named_children[0])
            if inner != outer.named_children[0] and _DOWNGRADE.match(label.rpartition("exports.")[2]):
                return True
        inner = outer
    return False


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte


SQL_FILES = FileReader("sql files", rf"^(?!{_DOWN_FILE}).*\.(?i:sql|ddl)$", _read_file, _MARKER)
SQL_STRINGS = FileReader("sql strings", SOURCE_PATHS, _read_strings, _MARKER)
