"""Reads the contents of files by blob id."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from collections.abc import Iterable, Iterator

from reviewd.git.command import Git

MAX_FILE_BYTES = 2 * 1024 * 1024
"""A larger file is listed, and never read."""
MAX_NOTEBOOK_BYTES = 32 * 1024 * 1024
"""The limit for a notebook, most of which is outputs that are not shown."""

KEPT_BYTES = 48 * 1024 * 1024

_WIDE_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)  # The mark of UTF-32 LE starts with that of UTF-16 LE.


class BlobReader:
    """Reads blobs and caches them, because the diff, the checks, the map and the page all need the same files.

    Each call may start a git process, so ask for many blobs at once. Threads may share a reader.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._sizes: dict[str, int] = {}
        self._kept: dict[str, bytes] = {}

    def __contains__(self, blob: str) -> bool:
        return blob in self._kept

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """Returns the size in bytes of each blob that exists."""
        wanted = dict.fromkeys(blobs)
        if request := "\n".join(blob for blob in wanted if blob not in self._sizes):
            rows = self._git.run("cat-file", "--batch-check", "--buffer", stdin=request.encode()).decode().splitlines()
            self._sizes |= {fields[0]: int(fields[2]) for fields in map(str.split, rows) if fields[1] == "blob"}
        return {blob: self._sizes[blob] for blob in wanted if blob in self._sizes}

    def read(self, blobs: Iterable[str], limit: int = MAX_FILE_BYTES) -> dict[str, bytes]:
        """Returns the content of each blob that exists and is no larger than `limit`."""
        small = [blob for blob, size in self.sizes(blobs).items() if size <= limit]
        known = self._kept  # It is replaced and never modified, so no other thread can remove an entry.
        if missing := [blob for blob in small if blob not in known]:
            fresh = dict(self._fetch(missing))
            known = known | fresh
            if _total_size(known) <= KEPT_BYTES:
                self._kept = known
            else:
                self._kept = fresh if _total_size(fresh) <= KEPT_BYTES else {}
        return {blob: known[blob] for blob in small}

    def _fetch(self, blobs: list[str]) -> Iterator[tuple[str, bytes]]:
        output = self._git.run("cat-file", "--batch", "--buffer", stdin="\n".join(blobs).encode())
        position = 0
        for blob in blobs:
            # Each blob is a line "<id> blob <size>", the content, and a line feed.
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            yield blob, output[start:end]
            position = end + 1


def size_limit(path: str) -> int:
    """Returns the size in bytes above which the file at `path` is not read."""
    return MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_FILE_BYTES


def is_wide(content: bytes) -> bool:
    """Whether the content starts with the byte-order mark of UTF-16 or UTF-32. Git takes such text for binary."""
    return content.startswith(_WIDE_MARKS)


def is_binary(content: bytes) -> bool:
    """Git's own test, a zero byte near the start. UTF-16 and UTF-32 are full of those, so there it takes seven."""
    if is_wide(content):
        return b"\0\0\0\0\0\0\0" in content[:8000]
    return b"\0" in content[:8000]


def _total_size(contents: dict[str, bytes]) -> int:
    return sum(map(len, contents.values()))
