"""Finds the files that hold certain words, without reading them into this process."""

from collections.abc import Collection, Iterable
from posixpath import splitext
from typing import Any

from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.git.command import decode_path
from reviewd.records.diff import Side


def files_holding(
    index: ContractIndex, readers: Iterable[FileReader[Any]], words: Iterable[str], side: Side = Side.NEW
) -> list[str]:
    """Returns the files of one commit that one of the readers reads, and that have one of these words in them."""
    readable = {path for reader in readers for path in reader.select(index.commit(side).snapshot.paths)}
    if not readable:
        return []
    globs = sorted({f"*{splitext(path)[1]}" for path in readable})
    commit = index.workspace.tree(side).commit
    options = ("-l", "-z", "--fixed-strings", "--word-regexp", "--no-color", "-f", "-")
    listing = index.workspace.git.run(
        "grep", *options, commit, "--", *globs, stdin="\n".join(words).encode(), ok=(0, 1)
    )
    found = (decode_path(entry[len(commit) + 1 :]) for entry in listing.split(b"\0"))
    return [path for path in found if path in readable]


def words_at(index: ContractIndex, side: Side, words: Collection[str]) -> set[str]:
    """Returns those of the words that any text file of one commit has."""
    if not words:
        return set()
    commit = index.workspace.tree(side).commit
    options = ("-I", "-h", "-o", "-w", "-F", "--no-color", "--no-line-number", "--no-column", "-f", "-")
    found = index.workspace.git.run("grep", *options, commit, "--", stdin="\n".join(words).encode(), ok=(0, 1))
    return set(found.decode(errors="replace").splitlines())
