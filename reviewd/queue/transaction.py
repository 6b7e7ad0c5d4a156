"""An editable copy of the queue, for one read or one transaction."""

from collections.abc import Callable
from datetime import datetime

from reviewd.errors import Failure
from reviewd.queue.contents import QueueContents, QueueMetadata, digest_of
from reviewd.records.item import QueueItem


class QueueTransaction:
    """The queue's items with their states as of `now`. Edits reach the disk only when `QueueFile` commits them."""

    def __init__(self, contents: QueueContents, now: datetime) -> None:
        self.before = contents
        self.now = now
        self.items = {key: item.at(now) for key, item in contents.items.items()}
        self.repos = dict(contents.metadata.repos)
        """When each watched repository was first seen, by its key."""
        self.unmapped = list(contents.metadata.unmapped)
        """The keys of closed changes that have left the queue and have no page of their last head yet."""
        self._archived: set[str] = set()

    def put(self, item: QueueItem) -> QueueItem:
        """Adds or replaces an item, and returns it with its state brought up to date."""
        item = item.at(self.now)
        self.items[item.key] = item
        return item

    def remove(self, key: str, *, archive: Callable[[QueueItem], None]) -> None:
        """Removes an item after `archive` has stored it elsewhere. Any other removal is refused at the commit."""
        archive(self.items[key])
        self._archived.add(key)
        del self.items[key]

    def changed_contents(self) -> QueueContents | None:
        """Returns the version to store, or None if nothing has changed."""
        before = self.before
        removed = before.items.keys() - self.items.keys()
        if lost := removed - self._archived:
            raise Failure(f"A change to the queue was refused: it would have lost {min(lost)}, which was not archived.")
        changed = [item for key, item in self.items.items() if _differs(item, before.items.get(key))]
        metadata = QueueMetadata(digest=digest_of(self.items), repos=self.repos, unmapped=self.unmapped)
        if not changed and metadata == before.metadata:
            return None
        return before.updated(metadata, changed, removed)

    @property
    def needs_snapshot(self) -> bool:
        """Whether it has changed in a way that could not be rebuilt from the forge and the artifacts."""
        before = self.before
        if self.items.keys() != before.items.keys() or self.repos != before.metadata.repos:
            return True
        pairs = ((item, before.items[key]) for key, item in self.items.items())
        return any((new.wanted, new.added) != (old.wanted, old.added) for new, old in pairs if new is not old)


def _differs(item: QueueItem, stored: QueueItem | None) -> bool:
    # Most items are the very object that was read, and comparing their fields would be slow.
    return item is not stored and item != stored
