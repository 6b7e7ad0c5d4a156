"""A claim gives one thread the right to work on one change. It is an OS lock on a file.

Unlike a lease with a time limit, such a lock ends with its process and survives a laptop's sleep.

Claims are taken, tested and released only under the queue's lock. Otherwise one process could lock a file that
another has just unlinked, and both would hold the item.
"""

import os
from pathlib import Path
from typing import Self

from reviewd.storage import slug


class Claim:
    """The lock on one change, held until `release` is called or the process ends."""

    def __init__(self, key: str, path: Path, descriptor: int) -> None:
        self.key = key
        self._path = path
        self._descriptor = descriptor

    @classmethod
    def take(cls, folder: Path, key: str) -> Self | None:
        """Locks the change `key`. Returns None if another thread or process holds its lock."""
        import portalocker  # Imported late: `reviewd queue` usually tests no claim.

        folder.mkdir(exist_ok=True)
        path = folder / slug(key)
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
        try:
            portalocker.lock(descriptor, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            os.close(descriptor)
            return None
        return cls(key, path, descriptor)

    @property
    def is_held(self) -> bool:
        """False if the lock's file was deleted, because another slot may then have claimed the item."""
        try:
            return os.path.samestat(os.fstat(self._descriptor), self._path.stat())
        except FileNotFoundError:
            return False

    def release(self) -> None:
        try:
            if self.is_held:
                self._path.unlink()
        finally:
            os.close(self._descriptor)
