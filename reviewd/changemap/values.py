"""The values that the resolver can find an expression to have."""

from dataclasses import dataclass
from typing import NamedTuple

from reviewd.changemap.facts import FILE, Symbol
from reviewd.changemap.language import Language
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.changemap import NodeKind


class Definition(NamedTuple):
    """A symbol of a file. If `number` is FILE, it is the file's code that lies in no symbol."""

    file: SourceFile
    number: int

    @property
    def symbol(self) -> Symbol:
        if self.number == FILE:
            return Symbol("", NodeKind.FILE, 1, 1, entry=self.file.facts.entry)
        return self.file.facts.symbols[self.number]

    @property
    def id(self) -> str:
        """The id of its node on the map."""
        return self.file.path if self.number == FILE else f"{self.file.path}::{self.symbol.name}"

    @property
    def test(self) -> bool:
        return self.file.test or self.symbol.test


class Shape(NamedTuple):
    """A value that has members but no named type. `key` is its key in the file's `members`."""

    file: SourceFile
    key: str


class Module(NamedTuple):
    """What an import leads to. `path` is what the language's layout knows it by."""

    snapshot: Snapshot
    language: Language
    path: str


@dataclass(frozen=True, slots=True)
class Instance:
    """An object of a type."""

    type: Definition
    inherited: bool = False
    """It is seen through `super`, so the type's own members are skipped."""


@dataclass(frozen=True, slots=True)
class Wrapper:
    """A list, map, option or other container of items."""

    item: "Value"


@dataclass(frozen=True, slots=True)
class Builtin:
    """A wrapper's method, of which only the result is known."""

    result: "Value"


Value = Definition | Shape | Module | Instance | Wrapper | Builtin
