"""What one file says, in terms that every language shares. Facts depend on the file's content alone.

An expression is a root and the steps taken from it. `self.ledger.record(x).id`, in the class that is symbol 3, is
`("%3", INSTANCE, "ledger", "record", "(1", "id")`. Locals never appear: the reader has put their values in their place.
"""

from typing import NamedTuple

from reviewd.records.changemap import EdgeKind, NodeKind

Expr = tuple[str, ...]
UNKNOWN: Expr = ()

# Roots. Any other root is a name at the top of the file.
MODULE = "@"
"""Followed by a specifier, as `Layout.module` takes it."""
SYMBOL = "%"
"""Followed by the index of a symbol in this file."""
WITHIN = "~"
"""Followed by a type's qualified name: the next step is a member of it, of a type around it, or a name of the file."""
SHAPE = "{"
"""Followed by a key of `FileFacts.members`: a value that has members but no named type, such as an object or a tuple.

Its member CALLED is what it returns. Its bases are the values that it is made of, or may be one of.
"""
RECEIVER = "="
"""In a return type: whatever the method was called on."""

# Steps. Any other step is the name of a member.
CALLED = "("
"""What a call returns; for a type, an instance. The number of arguments may follow."""
INSTANCE = "!"
"""A value of this type. A declared type ends in it."""
SUPER = "^"
"""The same object, with members sought in its bases only."""
MANY = "<>"
"""A list, map, option or other wrapper of such values."""
ITEM = "[]"
"""What such a wrapper holds."""

EXPORTS = "#exports"
"""The key of the shape that a file offers to importers. A file without one offers all its names."""

FILE = -1
"""In place of a symbol's index, for code that lies in none."""

_LONGEST = 32


def then(expr: Expr, *steps: str) -> Expr:
    """Take further steps. The unknown stays unknown."""
    return expr + steps if expr and len(expr) < _LONGEST else UNKNOWN


def is_name(step: str) -> bool:
    return step[:1] not in "@%~{=(!^<["


class Symbol(NamedTuple):
    """Symbols of one file that share a name (overloads, a getter and its setter) make one node of the map."""

    name: str
    """Qualified within its file, with dots."""
    kind: NodeKind
    line: int
    end_line: int
    signature: str = ""
    type: Expr = UNKNOWN
    """What a function returns, what a value holds, or the type that an alias stands for."""
    entry: str | None = None
    getter: bool = False
    """A function that runs when it is named."""
    private: bool = False
    """No part of the public API, even if the type or module around it is."""
    test: bool = False
    """Test code in a file that is not a test."""
    arity: tuple[int, int] | None = None
    """The fewest and the most arguments, in a language that chooses among overloads."""
    structural: bool = False
    """An interface that any type with its methods satisfies."""
    contract: str = ""
    """In a language that has those: the types in a method's signature. Such a method overrides nothing else."""
    takes: tuple[str, ...] = ()
    """Where an overload looks like an override: the bare type of each parameter, empty for a type variable."""

    @property
    def bare(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]


class Site(NamedTuple):
    """A place that calls, names or inherits from something. A call's `expr` ends in its CALLED step."""

    symbol: int
    kind: EdgeKind
    expr: Expr
    line: int
    entry: str | None = None
    """Set where the site makes its target an entry point, as a table of routes does."""


class Import(NamedTuple):
    specifier: str
    line: int
    names: tuple[str, ...] = ()
    """What is taken from the module, where some of it may be submodules; `*` if all of it is passed on."""
    types_only: bool = False
    test: bool = False


class FileFacts(NamedTuple):
    symbols: list[Symbol]
    sites: list[Site]
    imports: list[Import]
    members: dict[str, dict[str, list[Expr]]]
    """For each type's qualified name, and "" for the file: its names, and what each may stand for, best first."""
    bases: dict[str, list[Expr]]
    """Where a name is sought next: a type's bases, and for "" the modules that the file takes every name from."""
    extensions: dict[str, Expr]
    """For a key of `members` or `bases` that adds to a type declared elsewhere: that type."""
    entry: str | None = None
    """Set if running the file itself is an entry point."""
    broken: bool = False
    """The file has syntax errors, so facts may be missing."""
