"""Files go into the sandbox and come out of it as tar archives, so no name or link in them is followed on the host."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, NamedTuple

from reviewd.errors import Cause, Failure
from reviewd.git.contents import BlobReader
from reviewd.git.tree import SYMLINK, Tree, TreeEntry

EXECUTABLE = "100755"
BATCH_BYTES = 32_000_000
END_OF_ARCHIVE = bytes(2 * tarfile.BLOCKSIZE)


class ArchivedFile(NamedTuple):
    content: bytes
    """For a link, its target."""
    mode: str = "100644"
    """As git writes it."""


def is_safe_path(path: str) -> bool:
    """Returns whether a path stays within the folder that it is joined to."""
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(path.split("/"))


def add_files(archive: IO[bytes], files: Mapping[str, ArchivedFile]) -> None:
    """Appends entries without the archive's end, so that more can follow. A later entry replaces an earlier one."""
    for name, file in files.items():
        entry = tarfile.TarInfo(name)
        entry.mode = 0o755 if file.mode == EXECUTABLE else 0o644
        entry.mtime = 1_000_000_000  # A build that makes a zip file refuses dates before 1980.
        content = file.content
        if file.mode == SYMLINK:
            entry.type, entry.linkname, content = tarfile.SYMTYPE, content.decode(errors="surrogateescape"), b""
        entry.size = len(content)
        archive.write(entry.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE))


def files_of(tree: Tree, entries: Mapping[str, TreeEntry], limit: int) -> Iterator[dict[str, ArchivedFile]]:
    """Yields these files of a commit in batches. `git archive` would let the change leave some out by attributes."""
    reader = BlobReader(tree.git)
    sizes = reader.sizes(entry.blob for entry in entries.values())
    if sum(sizes.get(entry.blob, 0) for entry in entries.values()) > limit:
        message = f"Commit {tree.commit[:7]} is larger than the sandbox's disk."
        raise Failure(message, fix="Raise `disk` under [[sandbox]].", cause=Cause.TOO_LARGE)
    batches: list[dict[str, TreeEntry]] = [{}]
    size = 0
    for path, entry in entries.items():
        if size > BATCH_BYTES:
            batches.append({})
            size = 0
        if entry.blob in sizes and is_safe_path(path):
            batches[-1][path] = entry
            size += sizes[entry.blob]
    for batch in batches:
        contents = reader.read((entry.blob for entry in batch.values()), limit)
        yield {path: ArchivedFile(contents[entry.blob], entry.mode) for path, entry in batch.items()}


def regular_files(archive: bytes) -> dict[str, bytes]:
    """Returns the plain files of an untrusted archive, up to where it is damaged."""
    files = {}
    with suppress(tarfile.TarError, ValueError, RecursionError), tarfile.open(None, "r:", io.BytesIO(archive)) as tar:
        for entry in tar:
            if entry.isreg() and not entry.issparse():
                files[entry.name] = archive[entry.offset_data : entry.offset_data + entry.size]
    return files
