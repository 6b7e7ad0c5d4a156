"""Finds the files that hold certain words, without reading them into this process."""

from collections.abc import Iterable

from reviewd.git.command import decode_path
from reviewd.git.workspace import Workspace


def files_holding(workspace: Workspace, words: Iterable[str]) -> list[str]:
    """Returns the text files at the head that have one of these words in them."""
    commit = workspace.tree().commit
    patterns = "\n".join(words).encode()
    listing = workspace.git.run("grep", "-lIFwz", "--no-color", "-f", "-", commit, stdin=patterns, ok=(0, 1))
    return [decode_path(entry[len(commit) + 1 :]) for entry in listing.split(b"\0") if entry]
