"""Parses a guidance file: Markdown, with optional front matter that says where it applies."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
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
    def _split_commas(cls, value: object) -> object:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("paths")
    @classmethod
    def _check_patterns(cls, patterns: list[str]) -> list[str]:
        if any(re.search(r"[{}\\]", pattern) for pattern in patterns):
            raise ValueError("write each pattern out as in .gitignore, with / between folders and without braces")
        patterns = [re.sub(r"^(!?)\./", r"\1/", pattern.strip()) for pattern in patterns if pattern.strip()]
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


def parse(name: str, text: str) -> RuleFile:
    """Parses a file. Faulty front matter raises `Misuse`, so that a rule never silently fails to apply."""
    if len(text.encode()) > MAX_BYTES:
        raise too_large(name)
    front, body = split(name, text)
    settings = _front_matter(name, front)
    return RuleFile(settings, make_document(name, body, settings.cap))


def split(name: str, text: str) -> tuple[str, str]:
    """Returns the front matter without its `---` lines, and the Markdown."""
    if not (opening := _OPENING.match(text)):
        return "", text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Misuse(f"The front matter of {name} does not end.", fix="Close it with a line of three hyphens.")
    return text[opening.end() : closing.start()], text[closing.end() :]


def make_document(name: str, text: str, cap: Severity = Severity.BLOCKING) -> Document:
    return Document(name=name, text=text.strip(), sections=headings(text), cap=cap)


def matching(patterns: list[str], paths: Iterable[str]) -> list[str]:
    """Returns the paths that `.gitignore` patterns select, in any letter case.

    With only negations, or none, all other paths are selected.
    """
    everything = ["*"] if all(pattern.startswith("!") for pattern in patterns) else []
    spec = PathSpec.from_lines("gitignore", map(folded, everything + patterns))
    return [path for path in paths if spec.match_file(folded(path))]


def folded(text: str) -> str:
    """Returns one spelling for names that differ only in letter case, or in how an accent is encoded."""
    return unicodedata.normalize("NFC", text).lower()


def too_large(name: str) -> Misuse:
    fix = "Split it into rule files, each with the paths that it is for."
    return Misuse(f"{name} is larger than {MAX_BYTES // 1024} KB.", fix=fix)


def _front_matter(name: str, front: str) -> FrontMatter:
    example = 'Write lines such as paths: ["*.py", "!tests/"], with each pattern in quotes.'
    try:
        values = yaml.safe_load(front.replace("\u00a0", " ")) or {}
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
