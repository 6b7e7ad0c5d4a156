"""Parses and updates the queue's file, a TinyDB database with the tables `items` and `about`.

TinyDB edits the tables in memory, and `store.QueueFile` reads and writes the file. TinyDB's own file storage is not
used, because it rereads the file for every operation and overwrites it in place, which a crash could leave half done.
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
    """The one row of the table `about`. `QueueTransaction` describes `repos` and `unmapped`."""

    format: int = FORMAT
    digest: str
    """A hash of the items' keys. It exposes a file that has lost some items and is still valid JSON."""
    repos: dict[str, AwareDatetime] = {}
    unmapped: list[str] = []


@dataclass(frozen=True)
class QueueContents:
    """One version of the queue. It is never modified, so threads and transactions can share it."""

    stored: bytes
    tables: Tables
    metadata: QueueMetadata
    items: Mapping[str, QueueItem]
    row_ids: Mapping[str, int]
    """TinyDB's document id of each item, by the item's key."""

    @classmethod
    def empty(cls) -> "QueueContents":
        metadata = QueueMetadata(digest=digest_of(()))
        return cls.parse(to_json({"about": {"1": metadata}, "items": {}}))

    @classmethod
    def parse(cls, stored: bytes, previous: "QueueContents | None" = None) -> "QueueContents":
        """Raises `ValueError` unless `stored` is a whole queue. Rows that `previous` has are not validated again."""
        if previous and previous.stored == stored:
            return previous
        tables = from_json(stored)
        match tables:
            case {"about": {"1": {"format": int(format)}}} if format > FORMAT:
                raise Failure("The queue was stored by a newer reviewd.", fix="Upgrade to read it.")
            case {"about": {"1": metadata_row}, "items": dict(rows)}:
                metadata = QueueMetadata.model_validate(metadata_row)
                by_row_id = {int(row_id): _parse_item(row, row_id, previous) for row_id, row in rows.items()}
                if digest_of(item.key for item in by_row_id.values()) == metadata.digest:
                    items = {item.key: item for item in by_row_id.values()}
                    row_ids = {item.key: row_id for row_id, item in by_row_id.items()}
                    return cls(stored, tables, metadata, items, row_ids)
        raise ValueError("part of the queue is missing")

    def updated(self, metadata: QueueMetadata, changed: list[QueueItem], removed: set[str]) -> "QueueContents":
        """Returns the next version, with the `changed` items written and the `removed` keys deleted."""
        rows = [item.model_dump(mode="json", exclude_defaults=True, warnings=False) for item in changed]
        # Each row is parsed back at once, so that a row which cannot be read is never written.
        written = {item.key: item for item in map(QueueItem.model_validate, rows)}
        outdated_keys = removed | written.keys()

        database = TinyDB(storage=MemoryStorage)
        database.storage.write(dict(self.tables))
        table = database.table("items")
        table.remove(doc_ids=[self.row_ids[key] for key in outdated_keys if key in self.row_ids])
        new_row_ids = dict(zip(written, table.insert_multiple(rows), strict=True))
        database.drop_table("about")
        database.table("about").insert(metadata.model_dump(mode="json"))
        tables = database.storage.read() or {}

        items = {key: item for key, item in {**self.items, **written}.items() if key not in removed}
        row_ids = {**self.row_ids, **new_row_ids}
        return QueueContents(to_json(tables), tables, metadata, items, {key: row_ids[key] for key in items})


def _parse_item(row: Any, row_id: str, previous: QueueContents | None) -> QueueItem:
    if previous and row and previous.tables["items"].get(row_id) == row:
        return previous.items[row["change"]["key"]]
    return QueueItem.model_validate(row)


def digest_of(keys: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(keys)).encode()).hexdigest()[:16]
