"""What one scan of a source keeps for the next, so that a change is read again only if it has changed."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from reviewd.records import Record
from reviewd.records.change import Change


class KnownChange(Record):
    change: Change
    stamp: str
    """Stands for the change's entry in its source's list. While that entry stays the same, `change` is reused."""
    read_at: datetime
    checked_at: datetime
    """When it was last compared with what the list does not show, such as the state of CI."""


class ScanMemory(BaseModel):
    """A scan updates it as it goes, so it holds what was read even if the scan fails. It is safe to lose."""

    model_config = ConfigDict(defer_build=True)

    account: str = ""
    """Stands for the account that read the changes, because some of their fields are about the reader."""
    changes: dict[str, KnownChange] = {}
    """By key."""
    not_open: dict[str, str] = {}
    """The stamp of each local branch that was found not to be an open change, by key."""
    repo_names: dict[str, str] = {}
    """The forge's own spelling of each repository's name, by the name that was asked for."""
    turns: list[str] = []
    """The repositories that have been read, the most recent last."""

    def use_account(self, account: str) -> None:
        if account != self.account:
            self.account = account
            self.changes = {}

    def in_turn(self, names: Iterable[str]) -> list[str]:
        """Orders repositories by how long each has waited, so that a scan which is cut short is continued."""
        position = {name: index for index, name in enumerate(self.turns)}
        return sorted(names, key=lambda name: position.get(name, -1))

    def end_turn(self, name: str) -> None:
        self.turns = [*(other for other in self.turns if other != name), name]

    def keep_only(self, keys: Collection[str]) -> None:
        self.changes = {key: known for key, known in self.changes.items() if key in keys}


def stamp_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:16]
