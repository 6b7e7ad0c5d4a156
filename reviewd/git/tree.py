"""Lists the files of one commit, and reads their raw bytes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from reviewd.git.command import Git, decode_path
from reviewd.git.contents import MAX_NOTEBOOK_BYTES, BlobReader, size_limit

SYMLINK = "120000"
SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class Tree:
    """The files of one commit. They are read by blob id, so any name works and none leads out of the repository."""

    def __init__(self, git: Git, commit: str, contents: BlobReader | None = None) -> None:
        self.git = git
        self.commit = commit
        self._contents = contents or BlobReader(git)

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        """Each file by its path. Submodules are left out."""
        entries = {}
        for row in self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit).split(b"\0")[:-1]:
            details, _, path = row.partition(b"\t")
            mode, _, blob = details.decode().split()
            if mode != SUBMODULE:
                entries[decode_path(path)] = TreeEntry(mode, blob)
        return entries

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the content of the paths that exist and are within the size limit. Ask for many at once."""
        wanted = {path: self.entries[path].blob for path in paths if path in self.entries}
        sizes = self._contents.sizes(wanted.values())
        readable = {path: blob for path, blob in wanted.items() if blob in sizes and sizes[blob] <= size_limit(path)}
        contents = self._contents.read(readable.values(), limit=MAX_NOTEBOOK_BYTES)
        return {path: contents[blob] for path, blob in readable.items()}
