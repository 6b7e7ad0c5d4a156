"""The diff of a change. Its secrets are already masked."""

import hashlib
from collections.abc import Iterator
from enum import StrEnum
from typing import Literal, NamedTuple

from reviewd.records.base import Record


class Side(StrEnum):
    NEW = "new"
    OLD = "old"


class FileStatus(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"


class DiffLine(NamedTuple):
    """One line of a hunk, with its number on each side that has it."""

    mark: Literal["+", "-", " "]
    old: int | None
    new: int | None
    text: str

    def number(self, side: Side) -> int | None:
        return self.new if side is Side.NEW else self.old


class Hunk(Record):
    """Consecutive changed lines, with the unchanged ones around them."""

    context: str = ""
    """The enclosing definition, as git guesses it."""
    lines: list[DiffLine]


class FileDiff(Record):
    """The diff of one file."""

    path: str
    """At the head; for a deleted file, at the base."""
    old_path: str | None = None
    """Set for a rename."""
    status: FileStatus
    note: str | None = None
    """What changed besides the text: the mode, the kind of file, the encoding, the line endings."""
    opaque: str | None = None
    """Why there is no text to show: a binary, a file over the size limit, a submodule, a Git LFS pointer."""
    is_submodule: bool = False
    is_verbatim: bool = True
    """False for a notebook and for other encodings than UTF-8: the lines that are shown cannot be written back."""
    only_line_endings: bool = False
    """Nothing but line endings has changed. The hunks never show those."""
    blob: str = ""
    """The id of the content at the head; for a deleted file, at the base."""
    hunks: list[Hunk] = []

    def path_on(self, side: Side) -> str:
        return self.path if side is Side.NEW else self.old_path or self.path

    def lines(self) -> Iterator[DiffLine]:
        return (line for hunk in self.hunks for line in hunk.lines)

    def texts_between(self, side: Side, first: int, last: int) -> list[str]:
        """Returns the lines from `first` to `last`, or nothing unless the diff shows all of them."""
        texts = [line.text for line in self.lines() if first <= (line.number(side) or -1) <= last]
        return texts if len(texts) == last - first + 1 else []

    def changed(self, side: Side) -> set[int]:
        """Returns the numbers of the added lines (new side) or of the removed ones (old side)."""
        return {number for line in self.lines() if line.mark != " " and (number := line.number(side))}

    @property
    def added(self) -> int:
        return sum(line.mark == "+" for line in self.lines())

    @property
    def removed(self) -> int:
        return sum(line.mark == "-" for line in self.lines())

    @property
    def fingerprint(self) -> str:
        """A hash of the author's edits to this file. A rebase that only moves them does not change it."""
        edits = [line.mark + line.text for line in self.lines() if line.mark != " "]
        parts = [self.status, self.note or "", self.blob if self.opaque else "", *edits]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


class Excerpt(Record):
    """Code from outside the diff that a page shows."""

    path: str
    side: Side = Side.NEW
    start: int
    lines: list[str]
    repo: str | None = None
    """Set for code in a related repository."""


class Conflict(Record):
    """A file whose old patch does not replay on the new base. A missing patch means the file is not in that change."""

    path: str
    before: FileDiff | None
    after: FileDiff | None


class StoredCode(Record):
    """The code that a round's page shows. It is stored with the round, so that the page outlives the mirror."""

    format: int = 1
    files: list[FileDiff]
    since: list[FileDiff] = []
    """The author's edits since the round that the person last read."""
    conflicts: list[Conflict] = []
    excerpts: list[Excerpt] = []
