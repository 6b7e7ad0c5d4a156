"""Finds where a line of one commit is in another commit."""

import re
from functools import cached_property
from typing import NamedTuple

from reviewd.git.command import Git
from reviewd.git.contents import BlobReader, is_wide
from reviewd.git.diff import RawDiffRow, changed_pairs
from reviewd.git.patches import patch_between
from reviewd.git.text import decode, split_lines
from reviewd.git.tree import SUBMODULE, Tree

_HUNK = re.compile(rb"(?m)^@@ -(\d+)\S* \+(\d+)\S* @@.*\n((?:[-+\\].*\n)*)")
# Only `git diff` takes two blobs. Unlike the plumbing commands it follows the user's settings, which these override.
_DIFF = ("diff", "-U0", "--inter-hunk-context=0", "--histogram", "--no-color", "--no-ext-diff", "--no-textconv")


class MovedLine(NamedTuple):
    path: str
    line: int
    exact: bool
    """False if the line itself was rewritten or removed: this is then the nearest place."""


class _Edit(NamedTuple):
    """A run of lines that was replaced by another, with the number of each run's first line. The lines are stripped."""

    old: int
    new: int
    removed: list[bytes]
    added: list[bytes]

    def nearest(self, line: int) -> int:
        """Returns the new line with the same text, else the one at the same offset in the run, else the line above."""
        offset = line - self.old
        same_offset = min(offset, len(self.added) - 1)
        same_text = [index for index, text in enumerate(self.added) if text == self.removed[offset]]
        index = min(same_text, key=lambda index: abs(index - offset), default=same_offset)
        return max(self.new + index, 1)


class Remap:
    """Maps lines from one commit to another. Only the files that are asked about are compared."""

    def __init__(self, git: Git, old_commit: str, new_commit: str) -> None:
        self._git = git
        self._old = old_commit
        self._new = Tree(git, new_commit)
        self._edits: dict[RawDiffRow, list[_Edit]] = {}

    def line(self, path: str, line: int) -> MovedLine | None:
        """Returns None if the file is gone. If the old commit is gone, the line keeps its number and is not exact."""
        pair = (self._pairs or {}).get(path)
        if pair is None:
            has_old_commit = self._pairs is not None
            return MovedLine(path, line, exact=has_old_commit) if path in self._new.entries else None
        if pair.letter in "AD" or SUBMODULE in (pair.old_mode, pair.new_mode):
            return None
        shift = 0
        for edit in self._edits_to(pair):
            if line < edit.old:
                break
            if line < edit.old + len(edit.removed):
                return MovedLine(pair.new_path, edit.nearest(line), exact=False)
            shift += len(edit.added) - len(edit.removed)
        return MovedLine(pair.new_path, line + shift, exact=True)

    @cached_property
    def _pairs(self) -> dict[str, RawDiffRow] | None:
        if not self._git.commit(self._old):
            return None
        return {pair.old_path: pair for pair in changed_pairs(self._git, self._old, self._new.commit)}

    def _edits_to(self, pair: RawDiffRow) -> list[_Edit]:
        if pair not in self._edits:
            self._edits[pair] = [_edit(*hunk) for hunk in _HUNK.findall(self._patch(pair))]
        return self._edits[pair]

    def _patch(self, pair: RawDiffRow) -> bytes:
        blobs = (pair.old_blob, pair.new_blob)
        contents = BlobReader(self._git).read(blobs)
        if all(blob in contents for blob in blobs) and any(map(is_wide, contents.values())):
            old_lines, new_lines = (split_lines(decode(contents[blob]).text) for blob in blobs)
            return patch_between(old_lines, new_lines, context=0)
        return self._git.run(*_DIFF, "--text", "--ignore-cr-at-eol", *blobs)


def _edit(old: bytes, new: bytes, body: bytes) -> _Edit:
    rows = body.split(b"\n")
    removed = [row[1:].strip() for row in rows if row.startswith(b"-")]
    added = [row[1:].strip() for row in rows if row.startswith(b"+")]
    # Git numbers an empty run by the line above it.
    return _Edit(int(old) + (not removed), int(new) + (not added), removed, added)
