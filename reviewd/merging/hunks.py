"""Splits a conflicted file into the text that git merged and the hunks that it could not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Self

from reviewd.merging.proposals import LeftToAuthor

MARKER = re.compile(r"(?m)^(?:<{7}|\|{7}|>{7})(?: |\r?$)|^={7}\r?$")
_LINES = r"(?:[^\n]*\n)*?"


@dataclass(frozen=True)
class ConflictHunk:
    """One conflict: the line of its first marker, and the text of the change, the merge base and the target."""

    path: str
    line: int
    change: str
    base: str
    target: str

    @property
    def sides(self) -> str:
        return self.change + self.base + self.target

    @property
    def last_line(self) -> int:
        """The line of the closing marker, which is the fourth."""
        return self.line + self.sides.count("\n") + 3


@dataclass(frozen=True)
class ConflictedFile:
    """A file with conflict markers."""

    path: str
    around: list[str]
    """The merged text before, between and after the hunks. It has one item more than `hunks`."""
    hunks: list[ConflictHunk]

    @classmethod
    def parse(cls, path: str, text: str, head: str, tip: str) -> Self:
        """Parses git's `diff3` output.

        The markers carry the two commit ids, which the file's own text cannot contain.
        """
        block = rf"(?m)^<{{7}} {head}\r?\n({_LINES})\|{{7}} [^\n]*\n({_LINES})={{7}}\r?\n({_LINES})>{{7}} {tip}\r?\n"
        around = []
        hunks = []
        position = 0
        for match in re.finditer(block, text):
            around.append(text[position : match.start()])
            line = text.count("\n", 0, match.start()) + 1
            hunks.append(ConflictHunk(path, line, *match.groups()))
            position = match.end()
        around.append(text[position:])
        if not hunks or any(f"<<<<<<< {head}" in part for part in around):
            raise LeftToAuthor(f"{path} conflicts in more than its text.")
        if any(MARKER.search(hunk.sides) for hunk in hunks):
            raise LeftToAuthor(f"{path} has lines of its own that look like conflict markers.")
        return cls(path, around, hunks)

    def resolved(self, texts: Iterable[str]) -> str:
        """Returns the file with each hunk replaced by its text. Nothing outside the hunks can change."""
        fitted = (_match_line_endings(text, hunk) for text, hunk in zip(texts, self.hunks, strict=True))
        return "".join(part + text for part, text in zip_longest(self.around, fitted, fillvalue=""))


def _match_line_endings(text: str, hunk: ConflictHunk) -> str:
    """Returns `text` as whole lines, with the line endings that the hunk uses."""
    if not text:
        return ""
    ending = "\r\n" if "\r\n" in hunk.sides else "\n"
    lines = re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text))
    return "".join(line + ending for line in lines)
