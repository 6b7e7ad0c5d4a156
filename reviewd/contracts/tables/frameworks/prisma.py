"""The models of a Prisma schema. Its migrations are SQL files."""

import re
from collections.abc import Iterator

from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, UnreadableFile
from reviewd.contracts.tables.schema import ModelClass, ModelDeclaration, TableColumn

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*')
_MODEL_START = re.compile(r"^[ \t]*model\s+(\w+)\s*\{", re.MULTILINE)
_MODEL_END = re.compile(r"^\s*\}", re.MULTILINE)
_FIELD = re.compile(r'\s*(?P<name>\w+)\s+(?P<type>\w+(?:\(".*?"\))?)(?P<list>\[\])?(?P<optional>\?)?(?P<rest>.*)')
_MAP = r'map\(\s*(?:name:\s*)?"([^"]+)"'


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    text = _COMMENT.sub(lambda match: match[1] or "", source.text)
    for start in _MODEL_START.finditer(text):
        line = text.count("\n", 0, start.start()) + 1
        end = _MODEL_END.search(text, start.end())
        if end is None:
            raise UnreadableFile(f"the model on line {line} has no closing brace")
        body = text[start.end() : end.start()]
        columns = [_column(row, source.path, number) for number, row in enumerate(body.split("\n"), line)]
        mapped = re.search(f"@@{_MAP}", body)
        model = ModelClass(start[1], source.path, line, accessor=start[1][0].lower() + start[1][1:])
        yield ModelDeclaration(model, mapped[1] if mapped else model.name, tuple(filter(None, columns)))


def _column(row: str, path: str, line: int) -> TableColumn | None:
    field = _FIELD.match(row)
    if field is None or "@relation" in field["rest"]:
        return None
    mapped = re.search(f"@{_MAP}", field["rest"])
    native = re.search(r"@db\.(\w+(?:\([^)]*\))?)", field["rest"])
    # Prisma computes ids itself, so those defaults are not the database's.
    default = re.search(r"@default\((?!cuid|uuid|nanoid|ulid)((?:[^()]|\([^()]*\))*)\)", field["rest"])
    return TableColumn(
        name=mapped[1] if mapped else field["name"],
        type=(native[1] if native else field["type"]) + (field["list"] or ""),
        nullable=bool(field["optional"]),
        default=default[1] if default else None,
        attribute=field["name"],
        related=field["type"],
        path=path,
        line=line,
    )


MODELS = FileReader("prisma", r"\.prisma$", _read_models)
