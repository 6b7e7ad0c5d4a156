"""Lists the files of one commit, and reads their raw bytes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from reviewd.git.command import Git, decode_path
from reviewd.git.contents import MAX_NOTEBOOK_BYTES, BlobReader, size_limit

SYMLINK = "120000"
SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class TreeEntries(Mapping[str, TreeEntry]):
    """Each file by its path. An entry is made when it is asked for, since a change needs few of them."""

    def __init__(self, rows: dict[str, str]) -> None:
        self.rows = rows
        """Each path with its row of `git ls-tree`: the mode, `blob`, the blob's id, a tab and the path."""

    def __getitem__(self, path: str) -> TreeEntry:
        mode, _, blob = self.rows[path].partition("\t")[0].split()
        return TreeEntry(mode, blob)

    def __contains__(self, path: object) -> bool:
        return path in self.rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


class Tree:
    """The files of one commit. They are read by blob id, so any name works and none leads out of the repository."""

    def __init__(
        self, git: Git, commit: str, contents: BlobReader | None = None, similar: "Tree | None" = None
    ) -> None:
        """The files are listed by their difference from `similar`, if it is given. That is faster than afresh."""
        self.git = git
        self.commit = commit
        self._contents = contents or BlobReader(git)
        self._similar = similar

    @cached_property
    def entries(self) -> TreeEntries:
        """Submodules are left out."""
        return TreeEntries(self._rows_from(self._similar) if self._similar else self._all_rows())

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the content of the paths that exist and are within the size limit. Ask for many at once."""
        wanted = {path: self.entries[path].blob for path in paths if path in self.entries}
        sizes = self._contents.sizes(wanted.values())
        readable = {path: blob for path, blob in wanted.items() if blob in sizes and sizes[blob] <= size_limit(path)}
        contents = self._contents.read(readable.values(), limit=MAX_NOTEBOOK_BYTES)
        return {path: contents[blob] for path, blob in readable.items()}

    def _all_rows(self) -> dict[str, str]:
        listing = decode_path(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit))
        rows = [row for row in listing.split("\0")[:-1] if not row.startswith(SUBMODULE)]
        path_start = rows[0].index("\t") + 1 if rows else 0
        return {row[path_start:]: row for row in rows}

    def _rows_from(self, other: "Tree") -> dict[str, str]:
        rows = dict(other.entries.rows)
        output = self.git.run(
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=none",
            other.commit,
            self.commit,
        )
        fields = decode_path(output).split("\0")[:-1]
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, status = details.split()
            if status == "D" or mode == SUBMODULE:
                rows.pop(path, None)
            else:
                rows[path] = f"{mode} blob {blob}\t{path}"
        return {path: rows[path] for path in sorted(rows)}
