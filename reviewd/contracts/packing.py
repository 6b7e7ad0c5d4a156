"""Converts readers' facts to and from the plain values that the cache holds.

Pickle is not used, because loading a pickle can run any code. Only this package's value types are ever constructed.
"""

import dataclasses
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

from reviewd.records.base import Record

_COLLECTIONS = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset, "dict": dict}


def pack(value: Any) -> Any:
    """Returns a scalar as it is, and anything else as a tuple of its type's name and its packed items."""
    kind = type(value)
    if value is None or kind in (str, int, bool, float, bytes):
        return value
    if isinstance(value, Enum):
        items = [value.value]
    elif isinstance(value, dict):
        items = list(value.items())
    elif dataclasses.is_dataclass(value):
        items = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        items = list(value)  # A record yields the name and value of each field.
    name = kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}:{kind.__name__}"
    return name, *map(pack, items)


def unpack(packed: Any) -> Any:
    if type(packed) is not tuple:
        return packed
    name, items = packed[0], map(unpack, packed[1:])
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](items)
    kind = _value_type(name)
    return kind(**dict(items)) if issubclass(kind, Record) else kind(*items)


@cache
def _value_type(name: str) -> type:
    module, _, class_name = name.partition(":")
    kind = getattr(import_module(module), class_name) if module.startswith("reviewd.") else None
    if isinstance(kind, type) and (issubclass(kind, tuple | Enum | Record) or dataclasses.is_dataclass(kind)):
        return kind
    raise TypeError(f"{name} is not a type that a reader's facts may have")
