"""A file that lists the changes that were written to, so that readers in any process need not check thousands.

`stat()` releases the GIL, and beside a thread that parses code, getting it back takes milliseconds each time.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

NAME = ".written"
LONGEST = 250_000
"""The size in bytes at which the journal is reset. A reset is always safe."""


def record_write(change_folder: Path) -> None:
    """Also sets the folder's modification time, which tells the same to a reader that has missed a reset."""
    now = time.time_ns()
    os.utime(change_folder, ns=(now, now))
    with suppress(OSError), (change_folder.parent / NAME).open("ab", buffering=0) as journal:
        line = f"{change_folder.name} {now}\n".encode()
        if journal.write(line) == len(line) and journal.tell() < LONGEST:
            return
    reset(change_folder.parent)


def reset(artifacts: Path) -> None:
    """Deletes the journal. Every reader then checks every folder."""
    (artifacts / NAME).unlink(missing_ok=True)


class JournalReader:
    """Remembers how much of the journal it has read."""

    def __init__(self, artifacts: Path) -> None:
        self._folder = artifacts
        self._content = b""

    def written_folders(self) -> set[str] | None:
        """Returns the names of the folders that were written to since the last call, or None if it could be any."""
        before = self._content
        self._content = self._read()
        if not before or not self._content.startswith(before):
            return None
        new_words = self._content[len(before) :].decode(errors="replace").split()
        return set(new_words[::2])  # Each line is a name and a time.

    def _read(self) -> bytes:
        """Returns the journal's whole lines.

        Without a journal it returns the folder's modification time, which creating or deleting a journal changes.
        """
        with suppress(FileNotFoundError):
            return (self._folder / NAME).read_bytes().rpartition(b"\n")[0]
        with suppress(FileNotFoundError):
            return f"/{self._folder.stat().st_mtime_ns}".encode()
        return b""
