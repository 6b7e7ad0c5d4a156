"""Stores parse results by blob id. The file may be deleted or damaged at any time: that only costs a new parse."""

import marshal
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from reviewd.git import build_output

MAX_BYTES = 512 * 1024 * 1024
"""A cache that has grown past this starts afresh."""

_BATCH = 500


class ParseCache:
    """Holds plain tuples, lists, dicts, strings and numbers. Nothing is written until `close`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "maps.sqlite"
        self._unsaved: dict[str, bytes] = {}
        self._database: sqlite3.Connection | None = None

    def load(self, keys: Sequence[str]) -> dict[str, Any]:
        """Returns the stored values of those keys that have one."""
        found = {}
        with self._ignoring_failure():
            for start in range(0, len(keys), _BATCH):
                batch = keys[start : start + _BATCH]
                query = f"SELECT key, value FROM parsed WHERE version = ? AND key IN ({','.join('?' * len(batch))})"
                for key, stored in self._open().execute(query, (_code_version(), *batch)):
                    with suppress(zlib.error, TypeError):
                        found[key] = marshal.loads(zlib.decompress(stored))
        return found

    def add(self, key: str, value: Any) -> None:
        # zlib is here for its checksum, which keeps damaged bytes from marshal. Compressing would cost too much time.
        self._unsaved[key] = zlib.compress(marshal.dumps(value), zlib.Z_NO_COMPRESSION)

    def close(self) -> None:
        """Saves what was added. The next use opens the file again."""
        rows, self._unsaved = [(_code_version(), *row) for row in self._unsaved.items()], {}
        if rows:
            with self._ignoring_failure(), self._open() as database:
                database.executemany("REPLACE INTO parsed VALUES (?, ?, ?)", rows)
        self._disconnect()

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._path.exists() and self._path.stat().st_size > MAX_BYTES:
                self._path.unlink()
            self._database = sqlite3.connect(self._path, timeout=2)
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.execute("CREATE TABLE IF NOT EXISTS parsed (version, key, value, UNIQUE (version, key))")
        return self._database

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextmanager
    def _ignoring_failure(self) -> Iterator[None]:
        """Ends the block quietly on a failure, and deletes the file unless another process merely has it locked."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                with suppress(OSError):
                    self._path.unlink()


@cache
def _code_version() -> int:
    """Returns a checksum of this package's code and queries, so that an edited reader never meets stale results."""
    # build_output decides which files have code.
    return source_checksum(Path(__file__).parent, Path(build_output.__file__))


def source_checksum(package: Path, *other_files: Path) -> int:
    """Returns a checksum of a package's code and queries, and of some other files."""
    sources = sorted(path for pattern in ("*.py", "*.scm") for path in package.rglob(pattern))
    return zlib.crc32(b"".join(source.read_bytes() for source in (*sources, *other_files)), marshal.version)
