"""Expressions, in a form that all languages share and that depends on one file alone.

Variables do not appear in them: each has been replaced by what was assigned to it. None is an unknown value.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

RETURNED = "()"
"""The name under which a function's result is bound, as a member of the function."""
INHERITED = "*"
"""The name under which a class's bases are bound, and the modules from which a file takes every name."""
CALLED_AT_ONCE = "({})"
"""With a parameter's position or name: what is bound, as a member of a function that only calls it before returning."""
_HANDLER_KEYWORDS = ("view", "view_func", "func", "fn", "f", "handler", "endpoint")


@dataclass(frozen=True)
class SourceSite:
    """Something that is written in this file, such as a function, a class or a list."""

    key: str
    line: int = 0
    is_code: bool = False
    """It is a function or a class, so it can handle a route."""


THIS_FILE = SourceSite("")


@dataclass(frozen=True)
class ImportedModule:
    specifier: str


@dataclass(frozen=True)
class FileNamed:
    """The nearest file whose path ends like this. It is how a convention, and not an import, names a file."""

    ending: str


@dataclass(frozen=True)
class Shared:
    """Something that files know by one name, without importing it."""

    name: str
    manifests: tuple[str, ...] = ()
    """If given, each folder with one of these files has its own."""


@dataclass(frozen=True)
class Member:
    owner: "Value"
    name: str


@dataclass(frozen=True)
class CallValue:
    callee: "Value"
    arguments: Mapping[int | str, "Value"]
    """By position or keyword."""
    site: SourceSite


@dataclass(frozen=True)
class Parameter:
    function: SourceSite
    position: int
    name: str
    fallback: "Value" = None
    """Its default or its declared type."""


@dataclass(frozen=True)
class Concat:
    parts: tuple["Value", ...]
    site: SourceSite | None = None
    """What it stands for if none of its parts is text, as when two lists are added."""


@dataclass(frozen=True)
class Choice:
    """Each of these in turn: the variable of a loop over a literal list, or a conditional expression."""

    options: tuple["Value", ...]
    site: SourceSite


@dataclass(frozen=True)
class FirstOf:
    """The first of these that is known, as in `setting or "/api"`."""

    options: tuple["Value", ...]


Value: TypeAlias = (
    "str | SourceSite | ImportedModule | FileNamed | Shared | Member | CallValue | Parameter | Concat | Choice"
    " | FirstOf | None"
)


class Binding(NamedTuple):
    """A name that other files can reach. Of several bindings of one name, the first that is known counts."""

    owner: str
    """The key of the site that has this member; empty for a name at the top of the file."""
    name: str
    value: Value


def last_name(value: Value) -> str:
    """Returns the name by which a function or class is reached, or "" if the value is no member of anything."""
    return value.name if isinstance(value, Member) else ""


def wrapped_arguments(call: CallValue, may_wrap: Callable[[CallValue, int | str], bool]) -> list[Value]:
    """Returns the arguments that may be a handler, the last first. Most keyword arguments are options."""
    keys = (key for key in call.arguments if isinstance(key, int) or key in _HANDLER_KEYWORDS)
    return [call.arguments[key] for key in keys if may_wrap(call, key)][::-1]


def unwrapped(handler: Value, may_wrap: Callable[[CallValue, int | str], bool] = lambda *_: True) -> Iterator[Value]:
    """Yields what a handler may stand for, the likeliest first: what a call wraps, and then what it calls."""
    if isinstance(handler, FirstOf):
        for option in handler.options:
            yield from unwrapped(option, may_wrap)
    elif isinstance(handler, CallValue):
        for argument in wrapped_arguments(handler, may_wrap):
            yield from unwrapped(argument, may_wrap)
        callee = handler.callee
        yield callee.owner if isinstance(callee, Member) and callee.name == "as_view" else callee
        yield handler
    elif handler is not None and not isinstance(handler, str):
        yield handler
