"""What an extractor reports in place of a contract that only seems to come or go.

A contract is missing from one commit either because it is not there, or because it is written there in a way that no
reader understands. Each kind of contract looks for signs of the second before it claims the first.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from reviewd.contracts.index import ContractIndex
from reviewd.records.diff import Side

_COMMENT_STARTS = ("#", "//", "/*", "*", "--")


class Doubt(NamedTuple):
    """It is listed as not examined."""

    path: str
    reason: str


MAX_DIFFERENCES = 1000
"""How many contracts of one kind are examined."""
TOO_MANY = Doubt("", f"only the first {MAX_DIFFERENCES:,} differences were examined")


class EditedLine(NamedTuple):
    path: str
    number: int
    text: str


def opposite(side: Side) -> Side:
    return Side.OLD if side is Side.NEW else Side.NEW


def edited_lines(index: ContractIndex, side: Side, paths: Container[str]) -> Iterator[EditedLine]:
    """Yields the lines of these files that only one commit has, without comments."""
    for diff in index.workspace.files:
        path = diff.path_on(side)
        for line in diff.lines() if path in paths else ():
            number = line.number(side)
            if number and line.mark != " " and not line.text.lstrip().startswith(_COMMENT_STARTS):
                yield EditedLine(path, number, line.text)


def path_at(index: ContractIndex, side: Side, path: str) -> str:
    """Returns the path that a file of either commit has in one of them."""
    diff = index.workspace.file(path)
    return diff.path_on(side) if diff else path
