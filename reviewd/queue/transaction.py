"""The queue as one transaction sees it."""

from collections.abc import Callable
from datetime import datetime

from reviewd.errors import Failure
from reviewd.queue.contents import QueueContents, QueueMetadata, digest
from reviewd.records.item import QueueItem


class QueueTransaction:
    def __init__(self, contents: QueueContents, now: datetime) -> None:
        self.before = contents
        self._filed: set[str] = set()
        self.now = now
        self.items = {key: item.at(now) for key, item in contents.items.items()}
        self.repos = dict(contents.about.repos)
        """When each watched repository was first seen, by its key."""
        self.unmapped = list(contents.about.unmapped)
        """The keys of closed changes that have been filed, and are still owed a page."""

    def put(self, item: QueueItem) -> QueueItem:
        item = self.items[item.key] = item.at(self.now)
        return item

    def remove(self, key: str, *, archive: Callable[[QueueItem], None]) -> None:
        """The only way off the board: `file` stores the item elsewhere first."""
        archive(self.items[key])
        self._filed.add(key)
        del self.items[key]

    def changed(self) -> QueueContents | None:
        """What is to be stored, unless nothing has changed."""
        before = self.before
        gone = before.items.keys() - self.items.keys()
        if lost := gone - self._filed:
            raise Failure(f"A change to the queue was refused: it would have lost {min(lost)}, which was not filed.")
        changed = [item for key, item in self.items.items() if _differs(item, before.items.get(key))]
        about = QueueMetadata(digest=digest(self.items), repos=self.repos, unmapped=self.unmapped)
        return before.but(about, changed, gone) if changed or about != before.about else None

    @property
    def vital(self) -> bool:
        """Whether it has changed in a way that neither the forge nor the artifacts could tell again."""
        before = self.before
        if self.items.keys() != before.items.keys() or self.repos != before.about.repos:
            return True
        pairs = ((item, before.items[key]) for key, item in self.items.items())
        return any((new.wanted, new.added) != (old.wanted, old.added) for new, old in pairs if new is not old)


def _differs(item: QueueItem, stored: QueueItem | None) -> bool:
    return item is not stored and item != stored
