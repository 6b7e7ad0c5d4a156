"""What an expression can turn out to be."""

from dataclasses import dataclass
from typing import NamedTuple

from reviewd.changemap.facts import FILE, Symbol
from reviewd.changemap.language import Language
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.changemap import NodeKind


class Definition(NamedTuple):
    """A symbol, or with FILE for its number the code that lies in none."""

    file: SourceFile
    number: int

    @property
    def symbol(self) -> Symbol:
        if self.number == FILE:
            return Symbol("", NodeKind.FILE, 1, 1, entry=self.file.facts.entry)
        return self.file.facts.symbols[self.number]

    @property
    def id(self) -> str:
        return self.file.path if self.number == FILE else f"{self.file.path}::{self.symbol.name}"

    @property
    def test(self) -> bool:
        return self.file.test or self.symbol.test


class Shape(NamedTuple):
    file: SourceFile
    key: str


class Module(NamedTuple):
    snapshot: Snapshot
    language: Language
    path: str


@dataclass(frozen=True, slots=True)
class Instance:
    type: Definition
    inherited: bool = False
    """Seen through `super`."""


@dataclass(frozen=True, slots=True)
class Wrapper:
    item: "Value"


@dataclass(frozen=True, slots=True)
class Builtin:
    """A wrapper's method, of which only the result is known."""

    result: "Value"


Value = Definition | Shape | Module | Instance | Wrapper | Builtin
