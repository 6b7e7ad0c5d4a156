"""Searches the text of one commit with `git grep`."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from reviewd.git.command import WITHOUT_USER_SETTINGS, Git, decode_path

DEADLINE = 20.0

_GREP = ("grep", "-z", "-E", "--no-color", "--no-column", "--no-recurse-submodules")


class SearchMatch(NamedTuple):
    path: str
    line: int
    text: str


def in_commit(git: Git, commit: str, pattern: str, glob: str, limit: int) -> Iterator[SearchMatch]:
    """Yields the matching lines of the stored bytes, at most `limit` from each file. They are not masked."""
    arguments = ("-I", "-n", f"--max-count={limit}", "-e", pattern, commit, "--", *([glob] if glob else []))
    for match in _parse(git.run(*_GREP, *arguments, ok=(0, 1), deadline=DEADLINE)):
        yield match._replace(path=match.path.removeprefix(f"{commit}:"))


def in_texts(texts: Mapping[str, Sequence[str]], pattern: str, limit: int) -> list[SearchMatch]:
    """Returns the matches in files that are given as lines. Git searches them too, so that a pattern means the same."""
    if not texts:
        return []
    paths = list(texts)
    with TemporaryDirectory(prefix="reviewd-") as folder:
        for index, path in enumerate(paths):  # The real names are the author's, and need not be safe to write to.
            Path(folder, str(index)).write_bytes("".join(f"{line}\n" for line in texts[path]).encode())
        arguments = ("--no-index", "--no-full-name", "--text", "-n", f"--max-count={limit}", "-e", pattern)
        output = Git(Path(folder)).run(*_GREP, *arguments, ok=(0, 1), env=WITHOUT_USER_SETTINGS, deadline=DEADLINE)
    matches = [match._replace(path=paths[int(match.path)]) for match in _parse(output)]
    return [match for match in matches if match.line <= len(texts[match.path])]


def wide_files(git: Git, commit: str) -> list[str]:
    """Returns the paths that may be UTF-16 or UTF-32, which `in_commit` passes over as binary."""
    pattern = os.fsdecode(b"^(%s|%s)" % (BOM_UTF16_LE, BOM_UTF16_BE))
    output = git.run(*_GREP, "--text", "-l", "-e", pattern, commit, "--", ok=(0, 1), deadline=DEADLINE)
    return [decode_path(name).removeprefix(f"{commit}:") for name in output.split(b"\0")[:-1]]


def _parse(output: bytes) -> Iterator[SearchMatch]:
    """Each match is a path, a zero byte, a line number, a zero byte and the line. A path may hold line feeds."""
    position = 0
    while position < len(output):
        path_end = output.index(b"\0", position)
        number_end = output.index(b"\0", path_end + 1)
        line_end = output.index(b"\n", number_end)
        text = output[number_end + 1 : line_end].decode("utf-8-sig", "replace").removesuffix("\r")
        yield SearchMatch(decode_path(output[position:path_end]), int(output[path_end + 1 : number_end]), text)
        position = line_end + 1
