"""Tells readers in any process which dossiers have been written to, so that they need not look at thousands.

Each look at a file gives up Python's lock, and beside a thread that parses code, getting it back takes milliseconds.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

NAME = ".written"
LONGEST = 250_000
"""Bytes. Then it is begun anew, which it is always safe to do."""


def note(change_store: Path) -> None:
    """Sets the folder's time too, which tells the same to a reader that has lost its place."""
    now = time.time_ns()
    os.utime(change_store, ns=(now, now))
    with suppress(OSError), (change_store.parent / NAME).open("ab", buffering=0) as journal:
        line = f"{change_store.name} {now}\n".encode()
        if journal.write(line) == len(line) and journal.tell() < LONGEST:
            return
    begin_anew(change_store.parent)


def begin_anew(artifacts: Path) -> None:
    """Every reader then looks at every folder."""
    (artifacts / NAME).unlink(missing_ok=True)


class JournalReader:
    def __init__(self, artifacts: Path) -> None:
        self._folder = artifacts
        self._seen = b""

    def written(self) -> set[str] | None:
        """The folders that were noted since the last call. None if it could be any."""
        seen, self._seen = self._seen, self._read()
        if not seen or not self._seen.startswith(seen):
            return None
        return set(self._seen[len(seen) :].decode(errors="replace").split()[::2])

    def _read(self) -> bytes:
        """Its whole lines. With no journal, the time of its folder stands in: to begin or end one changes that."""
        with suppress(FileNotFoundError):
            return (self._folder / NAME).read_bytes().rpartition(b"\n")[0]
        with suppress(FileNotFoundError):
            return f"/{self._folder.stat().st_mtime_ns}".encode()
        return b""
