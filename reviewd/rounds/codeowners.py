"""Reads a CODEOWNERS file in the dialects of GitHub, GitLab and Gitea."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from posixpath import dirname

from pathspec import PathSpec

_SECTION = re.compile(r"\^?\[(?P<name>[^\]]+)\](\[\d+\])?(\s+(?P<owners>.*))?")
"""GitLab's heading of a section, with the owners of those rules in it that name none."""
_WORD = re.compile(r"(?:\\.|\S)+")
_COMMENT = re.compile(r"(^|\s)#.*")


@dataclass(frozen=True)
class _Rule:
    section: str
    """In each section, the last rule that matches a path decides. A path belongs to the owners from all sections."""
    matches: Callable[[str], bool]
    owners: set[str]


class CodeOwners:
    def __init__(self, lines: Iterable[str], *, uses_regex: bool) -> None:
        statements = filter(None, (_COMMENT.sub("", line).strip() for line in lines))
        self._rules = list(_regex_rules(statements) if uses_regex else _pattern_rules(statements))

    def owners_of(self, path: str) -> set[str]:
        """Returns the owners of a path, in the form that `owner_key` gives."""
        by_section: dict[str, set[str]] = {}
        for rule in reversed(self._rules):
            if rule.section not in by_section and rule.matches(path):
                by_section[rule.section] = rule.owners
        return set().union(*by_section.values())


def owner_key(name: str) -> str:
    return name.removeprefix("@").casefold()


def _pattern_rules(statements: Iterable[str]) -> Iterator[_Rule]:
    section = ""
    default_owners: list[str] = []
    for statement in statements:
        if heading := _SECTION.fullmatch(statement):
            section = heading["name"].casefold()
            default_owners = (heading["owners"] or "").split()
            continue
        pattern, *owners = _WORD.findall(statement)
        is_exclusion = pattern.startswith("!")
        names = [] if is_exclusion else owners or default_owners
        with suppress(ValueError, re.error):  # The forges too skip a line that they cannot parse.
            yield _Rule(section, _pattern_matcher(pattern.removeprefix("!")), set(map(owner_key, names)))


def _pattern_matcher(pattern: str) -> Callable[[str], bool]:
    spec = PathSpec.from_lines("gitignore", [pattern], backend="simple")
    if pattern.endswith("/*") and "**" not in pattern:  # Unlike in .gitignore, this leaves out the folders below.
        return lambda path: spec.match_file(path) and not spec.match_file(dirname(path))
    return spec.match_file


def _regex_rules(statements: Iterable[str]) -> Iterator[_Rule]:
    """In Gitea every rule that matches applies, so each is a section of its own."""
    for statement in statements:
        pattern, *owners = _WORD.findall(statement)
        with suppress(re.error):
            yield _Rule(statement, _regex_matcher(re.sub(r"\\(.)", r"\1", pattern)), set(map(owner_key, owners)))


def _regex_matcher(pattern: str) -> Callable[[str], bool]:
    is_negated = pattern.startswith("!")
    regex = re.compile(pattern.removeprefix("!"))
    return lambda path: bool(regex.fullmatch(path)) != is_negated
