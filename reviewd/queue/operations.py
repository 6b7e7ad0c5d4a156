"""The queue: the open changes, and where the review of each stands. No other module writes it.

    queue/queue.json     a TinyDB database
          snapshots/     its last versions
          damaged/       versions that were set aside
          claims/        one locked file for each change that is being worked on
          refresh        there while a discovery is asked for

Whatever reads it raises `QueueDamaged` if it cannot be trusted; `stages.recovery` mends it.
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
    WATCHED_FILES = ("queue.json", "refresh")
    """The files in its folder whose change may mean work."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.store = QueueFile(home, clock)
        self._claims = home.queue / "claims"
        self._refresh = home.queue / "refresh"

    def items(self) -> list[QueueItem]:
        """In claim order. One whose slot has died is `waiting` again."""
        board = self.store.read()
        if any(item.state is ItemState.RUNNING for item in board.items.values()):
            with locked(self.store.folder):
                board = self.store.read()
                self._free_abandoned(board)
        return sorted(board.items.values(), key=moves.priority)

    def get(self, key: str) -> QueueItem | None:
        return next((item for item in self.items() if item.key == key), None)

    def transaction(self) -> AbstractContextManager[QueueTransaction]:
        return self.store.transaction()

    def update(self, key: str, move: Move) -> QueueItem | None:
        """The item after the move, or None if it has left the board."""
        with self.transaction() as board:
            return board.put(move(item)) if (item := board.items.get(key)) else None

    # What the person can ask for.

    def review_now(self, key: str) -> QueueItem:
        """Put it first, whatever skips, settles, pauses or parks it."""
        return _present(key, self.update(key, moves.wanted))

    def retry(self, key: str) -> QueueItem:
        """Give it all its attempts back, and end its wait. A partial review is made again."""
        return _present(key, self.update(key, lambda item: moves.retried(item) if item.behind else moves.wanted(item)))

    def resume(self) -> None:
        """End every pause, because its cause may have ended."""
        with self.transaction() as board:
            for item in list(board.items.values()):
                board.put(moves.resumed(item))

    def mark_decided(self, key: str, round: int) -> None:
        """The person has made their call on this round. It does nothing for a round that is not the latest."""
        self.update(key, lambda item: item.but(decided=True, new_replies=0) if item.round == round else item)

    def mark_read(self, key: str) -> None:
        self.update(key, lambda item: item.but(new_replies=0))

    def refresh(self) -> None:
        """Ask the daemon for a discovery now."""
        self._refresh.parent.mkdir(exist_ok=True)
        self._refresh.touch()

    # What the stages need.

    def take_refresh(self) -> bool:
        """Whether a discovery has been asked for since this was last called."""
        if asked := self._refresh.exists():
            self._refresh.unlink(missing_ok=True)
        return asked

    @contextmanager
    def claim(self) -> Iterator[tuple[Claim, QueueItem] | None]:
        """Hold the first item that can be reviewed, if there is one. It is `running` until the block ends."""
        with locked(self.store.folder):
            board = self.store.read()
            self._free_abandoned(board)
            waiting = sorted((item for item in board.items.values() if item.claimable(board.now)), key=moves.priority)
            claim = self._take_first(item.key for item in waiting)
            try:
                taken = (claim, board.put(moves.claimed(board.items[claim.key], board.now))) if claim else None
                self.store.commit(board)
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
        """Keep the slots off a change without marking it as running. False if one of them has it."""
        with locked(self.store.folder):
            claim = Claim.take(self._claims, key)
        try:
            yield claim is not None
        finally:
            self._release(claim)

    def _take_first(self, keys: Iterable[str]) -> Claim | None:
        return next(filter(None, (Claim.take(self._claims, key) for key in keys)), None)

    def _release(self, claim: Claim | None) -> None:
        if claim:
            with locked(self.store.folder):
                claim.release()

    def _free_abandoned(self, board: QueueTransaction) -> None:
        for item in list(board.items.values()):
            if item.state is ItemState.RUNNING and (claim := Claim.take(self._claims, item.key)):
                claim.release()
                board.put(moves.released(item))


def _present(key: str, item: QueueItem | None) -> QueueItem:
    if item is None:
        raise Failure(f"{key} is not in the queue.", fix="`reviewd queue` lists the keys.", cause=Cause.NOT_FOUND)
    return item
