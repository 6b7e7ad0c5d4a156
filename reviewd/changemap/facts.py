"""What a reader records about one file, in terms that every language shares. Facts depend on its content alone.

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
"""The key of the shape that holds what a file exports. A file without one exports all its names."""

FILE = -1
"""Stands in place of a symbol's index, for code that lies in no symbol."""

_MAX_STEPS = 32


def then(expr: Expr, *steps: str) -> Expr:
    """Returns the expression with more steps. It is UNKNOWN if the expression is unknown or already very long."""
    return expr + steps if expr and len(expr) < _MAX_STEPS else UNKNOWN


def symbol_expr(index: int) -> Expr:
    """Returns the expression that stands for a symbol of the same file."""
    return (f"{SYMBOL}{index}",)


def is_name(step: str) -> bool:
    """Whether a root or a step is a plain name, and not one of the markers above."""
    return step[:1] not in "@%~{=(!^<["


class Symbol(NamedTuple):
    """A function, type or value. Those of one file that share a name, such as overloads, make one node of the map."""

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
    method_types: str = ""
    """In a language with structural interfaces: the types in a method's signature."""
    named_types: tuple[Expr, ...] = ()
    """Each type that `method_types` names, in order. It tells apart two packages' types of one name."""
    parameter_types: tuple[str, ...] = ()
    """The bare type of each parameter, empty for a type variable. It tells an overload from an override."""
    on_class: bool | None = None
    """Whether a method is called on the class or on an instance, in a language that keeps the two apart."""
    promoted: bool = False
    """A field or a local that counts as a symbol only because it is a function at the other commit."""

    @property
    def bare(self) -> str:
        """The name without its owner's."""
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The qualified name of the symbol around it, or an empty string."""
        return self.name.rpartition(".")[0]


class Site(NamedTuple):
    """A place that calls, names or inherits from something. A call's `expr` ends in its CALLED step."""

    symbol: int
    kind: EdgeKind
    expr: Expr
    line: int
    entry: str | None = None
    """Set where the site makes its target an entry point, as a table of routes does."""
    later_lines: tuple[int, ...] = ()
    """Where the same symbol makes the same call again."""
    is_inert: bool = False
    """No code runs because of it: it is a struct literal, an export, or the operand of `typeof`."""
    is_in_anonymous_class: bool = False


class Import(NamedTuple):
    """An import statement, or a part of one that names one module."""

    specifier: str
    line: int
    names: tuple[str, ...] = ()
    """What is taken from the module, where some of it may be submodules; `*` if all of it is passed on."""
    types_only: bool = False
    test: bool = False


class FileFacts(NamedTuple):
    """All that a reader found in one file."""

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
    namespace: str = ""
    """The first namespace that the file declares, with dots, in a language whose imports name namespaces."""

    def symbols_by_line(self, line_count: int = 0) -> list[int]:
        """Returns the index of the innermost symbol at each line number, or FILE. It covers at least `line_count`."""
        last_line = max((symbol.end_line for symbol in self.symbols), default=0)
        owners = [FILE] * (max(last_line, line_count) + 1)
        longest_first = sorted(enumerate(self.symbols), key=lambda pair: pair[1].line - pair[1].end_line)
        for index, symbol in longest_first:
            owners[symbol.line : symbol.end_line + 1] = [index] * (symbol.end_line + 1 - symbol.line)
        return owners
