"""A conflicted file, as the text that git could merge and the hunks that it could not."""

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
        """That of its fourth marker."""
        return self.line + self.sides.count("\n") + 3


@dataclass(frozen=True)
class ConflictedFile:
    path: str
    around: list[str]
    """One more than there are hunks."""
    hunks: list[ConflictHunk]

    @classmethod
    def parse(cls, path: str, text: str, head: str, tip: str) -> Self:
        """From what git wrote in `diff3` style. Its markers hold the two commits' ids, which no author's text can."""
        block = rf"(?m)^<{{7}} {head}\r?\n({_LINES})\|{{7}} [^\n]*\n({_LINES})={{7}}\r?\n({_LINES})>{{7}} {tip}\r?\n"
        around, hunks, position = [], [], 0
        for match in re.finditer(block, text):
            around.append(text[position : match.start()])
            hunks.append(ConflictHunk(path, text.count("\n", 0, match.start()) + 1, *match.groups()))
            position = match.end()
        around.append(text[position:])
        if not hunks or any(f"<<<<<<< {head}" in part for part in around):
            raise LeftToAuthor(f"{path} conflicts in more than its text.")
        if any(MARKER.search(hunk.sides) for hunk in hunks):
            raise LeftToAuthor(f"{path} has lines of its own that look like conflict markers.")
        return cls(path, around, hunks)

    def resolved(self, texts: Iterable[str]) -> str:
        """Only the hunks' places are open, so nothing around them can change."""
        fitted = (_fitted(text, hunk) for text, hunk in zip(texts, self.hunks, strict=True))
        return "".join(part + text for part, text in zip_longest(self.around, fitted, fillvalue=""))


def _fitted(text: str, hunk: ConflictHunk) -> str:
    """In whole lines, which end as the file's do."""
    ending = "\r\n" if "\r\n" in hunk.sides else "\n"
    return "".join(line + ending for line in re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text))) if text else ""
