"""The files of one commit, as raw bytes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from reviewd.git.command import Git, decode_path
from reviewd.git.contents import BlobReader

SYMLINK = "120000"
SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class Tree:
    """Files are read by blob id, so any name that git accepts works, and no name leads out of the repository."""

    def __init__(self, git: Git, commit: str, contents: BlobReader | None = None) -> None:
        self.git = git
        self.commit = commit
        self._contents = contents or BlobReader(git)

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        entries = {}
        for row in self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit).split(b"\0")[:-1]:
            facts, _, path = row.partition(b"\t")
            mode, _, blob = facts.decode().split()
            if mode != SUBMODULE:
                entries[decode_path(path)] = TreeEntry(mode, blob)
        return entries

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of those paths that exist and are within the size limit. Ask for many at once: it runs git."""
        wanted = {path: self.entries[path].blob for path in paths if path in self.entries}
        blobs = self._contents.read(wanted.values())
        return {path: blobs[blob] for path, blob in wanted.items() if blob in blobs}
