"""The contents of files, by blob id."""

from collections.abc import Iterable, Iterator

from reviewd.git.command import Git

MAX_FILE_BYTES = 2 * 1024 * 1024
"""A larger file is listed, and never read."""

KEPT_BYTES = 48 * 1024 * 1024


class BlobReader:
    """Keeps what it has read, because the diff, the checks, the map and the page all want the same files.

    Ask for many at once: it runs git. Threads may share one.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._sizes: dict[str, int] = {}
        self._kept: dict[str, bytes] = {}

    def __contains__(self, blob: str) -> bool:
        return blob in self._kept

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """Of those that exist."""
        wanted = dict.fromkeys(blobs)
        if request := "\n".join(blob for blob in wanted if blob not in self._sizes):
            rows = self._git.run("cat-file", "--batch-check", "--buffer", stdin=request.encode()).decode().splitlines()
            self._sizes |= {fields[0]: int(fields[2]) for fields in map(str.split, rows) if fields[1] == "blob"}
        return {blob: self._sizes[blob] for blob in wanted if blob in self._sizes}

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Those that exist and are within the size limit."""
        small = [blob for blob, size in self.sizes(blobs).items() if size <= MAX_FILE_BYTES]
        known = self._kept  # Never changed in place, so no other thread can take anything out of it.
        if missing := [blob for blob in small if blob not in known]:
            fresh = dict(self._fetch(missing))
            known = known | fresh
            self._kept = next((each for each in (known, fresh) if sum(map(len, each.values())) <= KEPT_BYTES), {})
        return {blob: known[blob] for blob in small}

    def _fetch(self, blobs: list[str]) -> Iterator[tuple[str, bytes]]:
        output, position = self._git.run("cat-file", "--batch", "--buffer", stdin="\n".join(blobs).encode()), 0
        for blob in blobs:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            yield blob, output[start:end]
            position = end + 1


def is_binary(content: bytes) -> bool:
    """Git's own test."""
    return b"\0" in content[:8000]
