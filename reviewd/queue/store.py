"""The queue's file: guarded writes, snapshots, and the way back from damage."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reviewd.clock import Clock
from reviewd.errors import Cause, Failure
from reviewd.home import Home
from reviewd.queue.contents import QueueContents
from reviewd.queue.transaction import QueueTransaction
from reviewd.storage import locked, write_atomically

KEPT_SNAPSHOTS = 10
KEPT_DAMAGED = 10
SNAPSHOT_SECONDS = 600

_DAMAGED = "damaged"


class QueueDamaged(Failure):
    """The queue cannot be trusted, and is left as it is until it is restored."""

    def __init__(self, path: Path, how: str) -> None:
        super().__init__(f"The queue, {path}, {how}.", fix="Run `reviewd queue restore`.", cause=Cause.DAMAGED)
        self.kept_in = path.parent / _DAMAGED


class QueueFile:
    _latest: QueueContents | None = None
    """What this process last read or wrote. Validating every item afresh would take most of a transaction."""

    def __init__(self, home: Home, clock: Clock) -> None:
        self.folder = home.queue
        self.path = self.folder / "queue.json"
        self._clock = clock
        # Outside the folder, so that a folder that was deleted does not pass for a fresh start.
        self._history = home.data / ".queue-exists"

    def read(self) -> QueueTransaction:
        """Needs no lock, because a write replaces the whole file at once."""
        started = self._history.exists()
        try:
            stored = self.path.read_bytes()
        except FileNotFoundError:
            if started:
                raise QueueDamaged(self.path, "is missing") from None
            return QueueTransaction(QueueContents.empty(), self._clock())
        try:
            contents = QueueFile._latest = QueueContents.parse(stored, QueueFile._latest)
            return QueueTransaction(contents, self._clock())
        except ValueError:
            raise QueueDamaged(self.path, "is cut short or was edited" if stored.strip() else "is empty") from None

    @contextmanager
    def transaction(self) -> Iterator[QueueTransaction]:
        """Keep it short: it excludes every other writer. An exception leaves the file as it was."""
        with locked(self.folder):
            board = self.read()
            yield board
            self.commit(board)

    def commit(self, board: QueueTransaction) -> None:
        """For the holder of the lock."""
        if contents := board.changed():
            self._write(contents, vital=board.vital)

    def restore(self, reconcile: Callable[[QueueTransaction, Path | None], None]) -> None:
        """If the queue is damaged, set it aside and go on from the newest good snapshot.

        `reconcile` is given that snapshot's board and path; without one, an empty board and None.
        """
        with locked(self.folder):
            with suppress(QueueDamaged):
                self.read()
                return
            snapshot, board = self._newest_good()
            reconcile(board, snapshot)
            if self.path.exists():
                self.path.replace(_next(self.folder / _DAMAGED, KEPT_DAMAGED))
            self._write(board.changed() or board.before, vital=True)

    def snapshots(self) -> list[Path]:
        """Oldest first."""
        return _numbered(self.folder / "snapshots")

    def good_snapshot(self) -> Path | None:
        """The newest, unless it is damaged."""
        with suppress(IndexError, ValueError, Failure):
            QueueContents.parse((newest := self.snapshots()[-1]).read_bytes(), QueueFile._latest)
            return newest
        return None

    def ensure_snapshot(self) -> None:
        """A quiet queue is not written, and so would go without one."""
        with locked(self.folder):
            if self.path.exists() and not self.good_snapshot():
                write_atomically(_next(self.folder / "snapshots", KEPT_SNAPSHOTS), self.read().before.stored.decode())

    def _newest_good(self) -> tuple[Path | None, QueueTransaction]:
        for snapshot in reversed(self.snapshots()):
            with suppress(ValueError):
                return snapshot, QueueTransaction(QueueContents.parse(snapshot.read_bytes()), self._clock())
        return None, QueueTransaction(QueueContents.empty(), self._clock())

    def _write(self, contents: QueueContents, *, vital: bool) -> None:
        write_atomically(self.path, text := contents.stored.decode())
        QueueFile._latest = contents
        # The change has been made. On a full disk, the next write makes up for what is left out here.
        with suppress(OSError):
            if vital or self._snapshot_due():
                write_atomically(_next(self.folder / "snapshots", KEPT_SNAPSHOTS), text)
            if not self._history.exists():
                self._history.touch()

    def _snapshot_due(self) -> bool:
        snapshots = self.snapshots()
        return not snapshots or abs(time.time() - snapshots[-1].stat().st_mtime) > SNAPSHOT_SECONDS


def _numbered(folder: Path) -> list[Path]:
    """Numbers and not dates give the order, because clocks jump."""
    return sorted((path for path in folder.glob("*.json") if path.stem.isdecimal()), key=lambda path: int(path.stem))


def _next(folder: Path, kept: int) -> Path:
    """The place for one more file in a series, whose oldest make room."""
    folder.mkdir(exist_ok=True)
    series = _numbered(folder)
    for old in series[: 1 - kept]:
        old.unlink()
    return folder / f"{int(series[-1].stem) + 1 if series else 1:06}.json"
