"""The operations on the queue, and the layout of its folder.

    queue/queue.json     a TinyDB database
          snapshots/     its last versions
          damaged/       versions that were set aside
          claims/        one locked file for each change that is being worked on
          refresh        exists while a discovery is requested

Every read raises `QueueDamaged` if the file is missing or invalid. `stages.recovery` restores it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from reviewd.clock import Clock, now
from reviewd.errors import Cause, Failure
from reviewd.home import Home
from reviewd.queue import moves
from reviewd.queue.claims import Claim
from reviewd.queue.store import QueueFile
from reviewd.queue.transaction import QueueTransaction
from reviewd.records.item import ItemState, QueueItem
from reviewd.storage import locked

Move = Callable[[QueueItem], QueueItem]


class Queue:
    """The open changes, each with the progress of its review. It is safe across threads and processes."""

    WATCHED_FILES = ("queue.json", "refresh")
    """The files in its folder that the daemon watches, because a change to one may make a stage due."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.store = QueueFile(home, clock)
        self._claims = home.queue / "claims"
        self._refresh = home.queue / "refresh"

    def items(self) -> list[QueueItem]:
        """Returns the items in claim order. A `running` item whose process has died is shown as `waiting`."""
        queue = self.store.read()
        if any(item.state is ItemState.RUNNING for item in queue.items.values()):
            with locked(self.store.folder):
                queue = self.store.read()
                self._free_abandoned(queue)
        return sorted(queue.items.values(), key=moves.priority)

    def get(self, key: str) -> QueueItem | None:
        return next((item for item in self.items() if item.key == key), None)

    def transaction(self) -> AbstractContextManager[QueueTransaction]:
        return self.store.transaction()

    def update(self, key: str, move: Move) -> QueueItem | None:
        """Applies `move` to an item and returns the result, or None if the item is not in the queue."""
        with self.transaction() as queue:
            item = queue.items.get(key)
            return queue.put(move(item)) if item else None

    # What the person can ask for.

    def review_now(self, key: str) -> QueueItem:
        """Puts an item first in the queue, even if it is skipped, settling, paused or parked."""
        return _require_item(key, self.update(key, moves.wanted))

    def retry(self, key: str) -> QueueItem:
        """Resets an item's attempts and ends its wait. A partial review is made again."""
        item = self.update(key, lambda item: moves.retried(item) if item.behind else moves.wanted(item))
        return _require_item(key, item)

    def resume(self) -> None:
        """Ends every pause, because its cause may have ended."""
        with self.transaction() as queue:
            for item in list(queue.items.values()):
                queue.put(moves.resumed(item))

    def mark_decided(self, key: str, round: int) -> None:
        """Records that the person has made their call on `round`, provided that it is the latest."""

        def mark(item: QueueItem) -> QueueItem:
            return moves.with_call(item, has_call=True) if item.round == round else item

        self.update(key, mark)

    def mark_read(self, key: str, *, unseen: int = 0, replies: int = 0) -> None:
        """Records that the person has seen all but `unseen` of the `replies` comments that others have written."""
        self.update(key, lambda item: item.but(new_replies=unseen, replies=max(item.replies or 0, replies)))

    def refresh(self) -> None:
        """Asks the daemon for a discovery now."""
        self._refresh.parent.mkdir(exist_ok=True)
        self._refresh.touch()

    # What the stages need.

    def take_refresh(self) -> bool:
        """Returns whether a discovery has been requested, and clears the request."""
        if asked := self._refresh.exists():
            self._refresh.unlink(missing_ok=True)
        return asked

    @contextmanager
    def claim(self) -> Iterator[tuple[Claim, QueueItem] | None]:
        """Claims the first item that can be reviewed and marks it as `running`. The claim ends with the block."""
        with locked(self.store.folder):
            queue = self.store.read()
            self._free_abandoned(queue)
            waiting = [item for item in queue.items.values() if item.claimable(queue.now)]
            claim = self._take_first(item.key for item in sorted(waiting, key=moves.priority))
            taken = None
            try:
                if claim:
                    item = queue.put(moves.claimed(queue.items[claim.key], queue.now))
                    taken = (claim, item)
                self.store.commit(queue)
            except BaseException:
                if claim:
                    claim.release()
                raise
        try:
            yield taken
        finally:
            self._release(claim)

    @contextmanager
    def hold(self, key: str) -> Iterator[bool]:
        """Claims a change without marking it as running. Yields False if somebody else has claimed it."""
        with locked(self.store.folder):
            claim = Claim.take(self._claims, key)
        try:
            yield claim is not None
        finally:
            self._release(claim)

    def _take_first(self, keys: Iterable[str]) -> Claim | None:
        for key in keys:
            if claim := Claim.take(self._claims, key):
                return claim
        return None

    def _release(self, claim: Claim | None) -> None:
        if claim:
            with locked(self.store.folder):
                claim.release()

    def _free_abandoned(self, queue: QueueTransaction) -> None:
        """Makes each `running` item wait again if its lock is free, which means that its process has died."""
        for item in list(queue.items.values()):
            if item.state is ItemState.RUNNING and (claim := Claim.take(self._claims, item.key)):
                claim.release()
                queue.put(moves.released(item))


def _require_item(key: str, item: QueueItem | None) -> QueueItem:
    if item is None:
        raise Failure(f"{key} is not in the queue.", fix="`reviewd queue` lists the keys.", cause=Cause.NOT_FOUND)
    return item
