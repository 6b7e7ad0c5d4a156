"""Finds one file's symbols and sites without scanning them all. Each table is built when it is first needed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from reviewd.changemap.facts import FILE, FileFacts, Site
from reviewd.records.changemap import NodeKind

Key = TypeVar("Key")


class FactLookup:
    """Symbols are given and returned by their index in `facts.symbols`."""

    def __init__(self, facts: FileFacts) -> None:
        self._facts = facts

    def symbol_at(self, line: int) -> int:
        """Returns the innermost symbol at a line, or FILE."""
        return self._by_line[line] if 0 < line < len(self._by_line) else FILE

    def symbols_named(self, name: str) -> Sequence[int]:
        """Returns the symbols with this qualified name. Overloads share one."""
        return self._by_name.get(name, ())

    def symbols_in(self, owner: str) -> Sequence[int]:
        """Returns the symbols directly inside the one with this qualified name."""
        return self._by_owner.get(owner, ())

    def functions_naming(self, word: str) -> Sequence[int]:
        """Returns the top-level functions whose signature has this word."""
        return self._functions_by_word.get(word, ())

    def interface_members(self, name: str) -> Sequence[int]:
        """Returns the members of structural interfaces that have this bare name."""
        return self._interface_members.get(name, ())

    def sites_in(self, symbols: Iterable[int]) -> list[Site]:
        """Returns the sites in these symbols, in the order in which they were read."""
        positions = sorted(position for symbol in symbols for position in self._sites_by_symbol.get(symbol, ()))
        return [self._facts.sites[position] for position in positions]

    @cached_property
    def _by_line(self) -> list[int]:
        return self._facts.symbols_by_line()

    @cached_property
    def _by_name(self) -> Mapping[str, list[int]]:
        return _positions(symbol.name for symbol in self._facts.symbols)

    @cached_property
    def _by_owner(self) -> Mapping[str, list[int]]:
        return _positions(symbol.owner for symbol in self._facts.symbols)

    @cached_property
    def _functions_by_word(self) -> Mapping[str, list[int]]:
        functions: dict[str, list[int]] = {}
        for index in self.symbols_in(""):
            symbol = self._facts.symbols[index]
            if symbol.kind is NodeKind.FUNCTION:
                for word in set(re.findall(r"[\w$]+", symbol.signature)):
                    functions.setdefault(word, []).append(index)
        return functions

    @cached_property
    def _interface_members(self) -> Mapping[str, list[int]]:
        members: dict[str, list[int]] = {}
        for interface in (symbol for symbol in self._facts.symbols if symbol.structural):
            for index in self.symbols_in(interface.name):
                members.setdefault(self._facts.symbols[index].bare, []).append(index)
        return members

    @cached_property
    def _sites_by_symbol(self) -> Mapping[int, list[int]]:
        return _positions(site.symbol for site in self._facts.sites)


def _positions(keys: Iterable[Key]) -> dict[Key, list[int]]:
    positions: dict[Key, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions
