"""Reads and writes the queue's file, keeps snapshots of it, and restores it after damage."""

import shutil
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
    """The queue's file is missing or invalid. It is left untouched until it is restored."""

    def __init__(self, path: Path, how: str) -> None:
        super().__init__(f"The queue, {path}, {how}.", fix="Run `reviewd queue restore`.", cause=Cause.DAMAGED)
        self.kept_in = path.parent / _DAMAGED


class QueueFile:
    """The file `queue.json`. Every write replaces it whole, under the lock on its folder."""

    _latest: QueueContents | None = None
    """The version that this process last read or wrote. Validating all items again would dominate a transaction."""

    def __init__(self, home: Home, clock: Clock) -> None:
        self.folder = home.queue
        self.path = self.folder / "queue.json"
        self._clock = clock
        # This marker lies outside the folder, so that a deleted folder is not mistaken for a first start.
        self._exists_marker = home.data / ".queue-exists"

    def read(self) -> QueueTransaction:
        """Returns the current queue. It needs no lock, because a write replaces the whole file at once."""
        has_existed = self._exists_marker.exists()
        try:
            stored = self.path.read_bytes()
        except FileNotFoundError:
            if has_existed:
                raise QueueDamaged(self.path, "is missing") from None
            return QueueTransaction(QueueContents.empty(), self._clock())
        try:
            contents = QueueContents.parse(stored, QueueFile._latest)
        except ValueError:
            raise QueueDamaged(self.path, "is cut short or was edited" if stored.strip() else "is empty") from None
        QueueFile._latest = contents
        return QueueTransaction(contents, self._clock())

    @contextmanager
    def transaction(self) -> Iterator[QueueTransaction]:
        """Locks the queue and commits the block's edits, unless it raises. Every other writer waits meanwhile."""
        with locked(self.folder):
            queue = self.read()
            yield queue
            self.commit(queue)

    def commit(self, queue: QueueTransaction) -> None:
        """Writes the edits, if there are any. The caller must hold the lock."""
        if contents := queue.changed_contents():
            self._write(contents, force_snapshot=queue.needs_snapshot)

    def restore(self, reconcile: Callable[[QueueTransaction, Path | None], None]) -> None:
        """If the queue is damaged, copies it to `damaged/` and replaces it with the newest valid snapshot.

        `reconcile` may edit that queue first. It gets the snapshot's path too, or None if there was no snapshot.
        """
        with locked(self.folder):
            with suppress(QueueDamaged):
                self.read()
                return
            snapshot, queue = self._newest_valid_snapshot()
            reconcile(queue, snapshot)
            if self.path.exists():
                # It is copied and not moved, or a reader would report for a moment that the queue is missing.
                shutil.copyfile(self.path, _next_in_series(self.folder / _DAMAGED, KEPT_DAMAGED))
            self._write(queue.changed_contents() or queue.before, force_snapshot=True)

    def snapshots(self) -> list[Path]:
        """Returns the snapshots' paths, oldest first."""
        return _numbered_files(self.folder / "snapshots")

    def good_snapshot(self) -> Path | None:
        """Returns the path of the newest snapshot, or None if there is none or it is damaged."""
        with suppress(IndexError, ValueError, Failure):
            newest = self.snapshots()[-1]
            QueueContents.parse(newest.read_bytes(), QueueFile._latest)
            return newest
        return None

    def ensure_snapshot(self) -> None:
        """Makes a snapshot if there is no valid one. A queue that never changes would otherwise get none."""
        with locked(self.folder):
            if self.path.exists() and not self.good_snapshot():
                self._write_snapshot(self.read().before)

    def _newest_valid_snapshot(self) -> tuple[Path | None, QueueTransaction]:
        for snapshot in reversed(self.snapshots()):
            with suppress(ValueError):
                return snapshot, QueueTransaction(QueueContents.parse(snapshot.read_bytes()), self._clock())
        return None, QueueTransaction(QueueContents.empty(), self._clock())

    def _write(self, contents: QueueContents, *, force_snapshot: bool) -> None:
        write_atomically(self.path, contents.stored.decode())
        QueueFile._latest = contents
        # The queue itself is stored. If the disk is too full for the rest, a later write does it.
        with suppress(OSError):
            if force_snapshot or self._is_snapshot_due():
                self._write_snapshot(contents)
            if not self._exists_marker.exists():
                self._exists_marker.touch()

    def _write_snapshot(self, contents: QueueContents) -> None:
        write_atomically(_next_in_series(self.folder / "snapshots", KEPT_SNAPSHOTS), contents.stored.decode())

    def _is_snapshot_due(self) -> bool:
        snapshots = self.snapshots()
        return not snapshots or abs(time.time() - snapshots[-1].stat().st_mtime) > SNAPSHOT_SECONDS


def _numbered_files(folder: Path) -> list[Path]:
    """Returns the folder's numbered files, oldest first. They are not ordered by date, because clocks jump."""
    return sorted((path for path in folder.glob("*.json") if path.stem.isdecimal()), key=lambda path: int(path.stem))


def _next_in_series(folder: Path, kept: int) -> Path:
    """Returns the path for the next numbered file, and deletes the oldest so that `kept` remain with it."""
    folder.mkdir(exist_ok=True)
    series = _numbered_files(folder)
    for old in series[: 1 - kept]:
        old.unlink()
    last_number = int(series[-1].stem) if series else 0
    return folder / f"{last_number + 1:06}.json"
