"""The record that every search for left-behind lines starts from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence
from reviewd.records.contract import ContractKind, LeftBehind

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SHORTEST_DISTINCTIVE = 6


@dataclass(frozen=True)
class OldName:
    """A name that the change does away with, and how to find what still uses it."""

    name: str
    kind: ContractKind
    owner: str
    owner_node: str | None
    find_uses: Callable[[NameSearch], Iterable[Occurrence]]
    new_name: str | None = None
    word: str | None = None
    """What every use contains, if that is not the whole name."""

    def at(self, path: str, line: int) -> LeftBehind:
        return LeftBehind(
            name=self.name,
            path=path,
            line=line,
            kind=self.kind,
            owner=self.owner,
            owner_node=self.owner_node,
            new_name=self.new_name,
        )


def words_of(identifier: str) -> tuple[str, ...]:
    """Splits `ChatChannel`, `chatChannel` and `chat_channel` alike."""
    return tuple(word.lower() for word in _WORD.findall(identifier))


def is_distinctive(name: str) -> bool:
    """Whether a name has several words. A single word, such as `name` or `close`, may be any library's."""
    return len(words_of(name)) > 1 and len(name) >= _SHORTEST_DISTINCTIVE and not name.startswith("__")
