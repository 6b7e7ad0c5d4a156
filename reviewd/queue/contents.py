"""One version of the queue's file: a TinyDB database with the tables `items` and `about`.

TinyDB works in memory here, because its own storage reads the file for every operation and writes it in place.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import AwareDatetime
from pydantic_core import from_json, to_json
from tinydb import TinyDB
from tinydb.storages import MemoryStorage

from reviewd.errors import Failure
from reviewd.records import Record
from reviewd.records.item import QueueItem

FORMAT = 1

Tables = dict[str, dict[str, Any]]


class QueueMetadata(Record):
    format: int = FORMAT
    digest: str
    """Of the items' keys, so that a file that has lost some and is still valid JSON shows as damaged."""
    repos: dict[str, AwareDatetime] = {}
    unmapped: list[str] = []


@dataclass(frozen=True)
class QueueContents:
    """Never changed once made, so that threads and transactions can share it."""

    stored: bytes
    tables: Tables
    about: QueueMetadata
    items: Mapping[str, QueueItem]
    ids: Mapping[str, int]

    @classmethod
    def empty(cls) -> "QueueContents":
        return cls.parse(to_json({"about": {"1": QueueMetadata(digest=digest(()))}, "items": {}}))

    @classmethod
    def parse(cls, stored: bytes, known: "QueueContents | None" = None) -> "QueueContents":
        """Raises `ValueError` if this is not a whole queue. What is as it was in `known` is not validated again."""
        if known and known.stored == stored:
            return known
        match tables := from_json(stored):
            case {"about": {"1": {"format": int(format)}}} if format > FORMAT:
                raise Failure("The queue was stored by a newer reviewd.", fix="Upgrade to read it.")
            case {"about": {"1": row}, "items": dict(rows)}:
                about = QueueMetadata.model_validate(row)
                items = {int(number): _item(row, number, known) for number, row in rows.items()}
                if digest(item.key for item in items.values()) == about.digest:
                    ids = {item.key: number for number, item in items.items()}
                    return cls(stored, tables, about, {item.key: item for item in items.values()}, ids)
        raise ValueError("part of the queue is missing")

    def but(self, about: QueueMetadata, changed: list[QueueItem], gone: set[str]) -> "QueueContents":
        database = TinyDB(storage=MemoryStorage)
        database.storage.write(dict(self.tables))
        table = database.table("items")
        table.remove(doc_ids=[self.ids[key] for key in gone | {item.key for item in changed} if key in self.ids])
        rows = [item.model_dump(mode="json", exclude_defaults=True, warnings=False) for item in changed]
        # Read back at once, because what could not be read must never be written.
        written = {item.key: item for item in map(QueueItem.model_validate, rows)}
        ids = {**self.ids, **dict(zip(written, table.insert_multiple(rows), strict=True))}
        database.drop_table("about")
        database.table("about").insert(about.model_dump(mode="json"))
        items = {key: item for key, item in {**self.items, **written}.items() if key not in gone}
        tables = database.storage.read() or {}
        return QueueContents(to_json(tables), tables, about, items, {key: ids[key] for key in items})


def _item(row: Any, number: str, known: QueueContents | None) -> QueueItem:
    if known and row and known.tables["items"].get(number) == row:
        return known.items[row["change"]["key"]]
    return QueueItem.model_validate(row)


def digest(keys: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(keys)).encode()).hexdigest()[:16]
