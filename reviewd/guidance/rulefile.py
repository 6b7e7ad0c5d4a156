"""Parses a guidance file: Markdown, with optional front matter that says where it applies."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Annotated

import yaml
from pathspec import PathSpec
from pydantic import ConfigDict, ValidationError, field_validator

from reviewd.config.section import AnyCase
from reviewd.errors import Misuse
from reviewd.guidance.markdown import headings
from reviewd.records import Record
from reviewd.records.finding import Severity
from reviewd.records.guidance import Document

MAX_BYTES = 64 * 1024

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_STRAIGHT_QUOTES = str.maketrans("“”„«»‘’‚\u00a0", '"""""\'\'\' ')
# A space belongs to the name in `My Docs/`, and separates patterns in `*.sql *.ddl` and `src/ lib/`.
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+(?=[*!./])|(?<=/)\s+")
_BARE_EXTENSION = re.compile(r"^(!?)(\.\w+)$")
_SETTING_LINE = re.compile(r"(?i)[-–— ]*(?:paths|cap|specialist|enabled|globs|applyTo)[ \t]*:")
_DASH_LINE = re.compile(r"\s*[-–—]+\s*")
_FENCED = re.compile(r"(?ms)^(```|~~~).*?(?:^\1|\Z)")


class FrontMatter(Record):
    """The settings at the top of a rule file."""

    model_config = ConfigDict(extra="forbid")

    paths: list[str] = []
    cap: Annotated[Severity, AnyCase] = Severity.BLOCKING
    specialist: bool = False
    enabled: bool = True
    description: str = ""

    @field_validator("paths", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("paths")
    @classmethod
    def _check_patterns(cls, patterns: list[str]) -> list[str]:
        if any(re.search(r"[{}\\]", pattern) for pattern in patterns):
            raise ValueError("write each pattern out as in .gitignore, with / between folders and without braces")
        patterns = [piece for pattern in patterns for piece in _SEPARATOR.split(pattern.strip()) if piece]
        patterns = [re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns]
        matching(patterns, [])  # Raises ValueError for an invalid pattern.
        return patterns


@dataclass(frozen=True)
class RuleFile:
    """A parsed guidance file."""

    front: FrontMatter
    document: Document

    @property
    def in_force(self) -> bool:
        return self.front.enabled and bool(self.document.text)


@lru_cache(maxsize=256)
def parse(name: str, text: str) -> RuleFile:
    """Parses a file. Faulty front matter raises `Misuse`, so that a rule never silently fails to apply."""
    if len(text.encode()) > MAX_BYTES:
        raise too_large(name)
    front, body = split(name, text)
    settings = _front_matter(name, front)
    _refuse_stray_settings(name, body, first_line=text.removesuffix(body).count("\n") + 1)
    return RuleFile(settings, make_document(name, body, settings.cap))


def split(name: str, text: str) -> tuple[str, str]:
    """Returns the front matter without its `---` lines, and the Markdown."""
    if not (opening := _OPENING.match(text)):
        return "", text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Misuse(f"The front matter of {name} does not end.", fix="Close it with a line of three hyphens.")
    front, body = text[opening.end() : closing.start()], text[closing.end() :]
    # A rule that is pasted below a new file's starter text brings its own front matter.
    sets_nothing = all(line.lstrip().startswith("#") for line in front.splitlines() if line.strip())
    if sets_nothing and (second := _OPENING.match(body)) and _CLOSING.search(body, second.end()):
        skipped_lines = text.count("\n", opening.end(), closing.end() + second.end())
        own_front, body = split(name, body)
        return "\n" * skipped_lines + own_front, body  # The blank lines keep the line numbers in errors right.
    return front, body


def make_document(name: str, text: str, cap: Severity = Severity.BLOCKING) -> Document:
    return Document(name=name, text=text.strip(), sections=headings(text), cap=cap)


def matching(patterns: list[str], paths: Iterable[str]) -> list[str]:
    """Returns the paths that `.gitignore` patterns select, in any letter case.

    With only negations, or none, all other paths are selected. `.sql` is taken as `*.sql`, which selects it too.
    """
    patterns = [_BARE_EXTENSION.sub(r"\1*\2", pattern) for pattern in patterns]
    everything = ["*"] if all(pattern.startswith("!") for pattern in patterns) else []
    spec = PathSpec.from_lines("gitignore", map(folded, everything + patterns))
    return [path for path in paths if spec.match_file(folded(path))]


def folded(text: str) -> str:
    """Returns one spelling for names that differ only in letter case, or in how an accent is encoded."""
    return unicodedata.normalize("NFC", text).lower()


def too_large(name: str) -> Misuse:
    fix = "Split it into rule files, each with the paths that it is for."
    return Misuse(f"{name} is larger than {MAX_BYTES // 1024} KB.", fix=fix)


def _refuse_stray_settings(name: str, body: str, first_line: int) -> None:
    """Raises `Misuse` for settings that are meant as front matter, and would be read as prose.

    Those are in the first paragraph, or in one that has a line of dashes.
    """
    lines = _FENCED.sub(lambda fenced: "code" + "\n" * fenced[0].count("\n"), body).split("\n")
    runs = groupby(enumerate(lines, first_line), key=lambda numbered: bool(numbered[1].strip()))
    paragraphs = [dict(run) for has_text, run in runs if has_text]
    for index, paragraph in enumerate(paragraphs):
        opens_file = index == 0 and not next(iter(paragraph.values())).startswith("#")
        if not (opens_file or any(map(_DASH_LINE.fullmatch, paragraph.values()))):
            continue
        for number, line in paragraph.items():
            if _SETTING_LINE.match(line) and not line.lstrip().startswith("- "):
                message = f"Line {number} of {name} is a setting outside the front matter, so it would be ignored."
                fix = "Start the file with one block of settings, between two lines of exactly three hyphens."
                raise Misuse(message, fix=fix)


def _front_matter(name: str, front: str) -> FrontMatter:
    example = 'Write lines such as paths: ["*.py", "!tests/"], with each pattern in quotes.'
    # A description is prose, in which a curly quote is not syntax.
    lines = (line if line.startswith("description") else line.translate(_STRAIGHT_QUOTES) for line in front.split("\n"))
    try:
        values = yaml.safe_load("\n".join(lines).replace("\u00a0", " ")) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise Misuse(f"The front matter of {name} is not valid YAML{where}.", fix=example) from None
    if not isinstance(values, dict):
        raise Misuse(f"The front matter of {name} is not a list of settings.", fix=example)
    try:
        return FrontMatter.model_validate(
            {str(key).lower(): value for key, value in values.items() if value is not None}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            fix = f"It takes {', '.join(FrontMatter.model_fields)}."
            raise Misuse(f"The front matter of {name} has no setting {fault['loc'][0]}.", fix=fix) from None
        problem = fault["msg"].removeprefix("Value error, ")
        raise Misuse(f"In the front matter of {name}, {fault['loc'][0]}: {problem}.") from None
