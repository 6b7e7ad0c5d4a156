"""Turns git's comparison of two commits into `FileDiff`s."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reviewd.errors import Cause, Failure
from reviewd.git.command import Git, decode_path
from reviewd.git.contents import MAX_FILE_BYTES, BlobReader, is_binary
from reviewd.git.tree import SUBMODULE, SYMLINK
from reviewd.records.diff import DiffLine, FileDiff, FileStatus, Hunk

MAX_FILES = 20_000
MAX_TEXT_BYTES = 256 * 1024 * 1024
MAX_LINES = 1_000_000

Decode = Callable[[str, bytes], Sequence[str]]
"""From a file's path and content to the lines that may be shown."""

_STATUSES = {"A": FileStatus.ADDED, "D": FileStatus.DELETED, "R": FileStatus.RENAMED}
_MODES = {"100644": "an ordinary file", "100755": "executable", SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}
_ABSENT = "000000"
_DIFF_TREE = ("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}", "diff-tree", "-r", "-M", "-l2000", "--no-ext-diff")
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


class RawDiffRow(NamedTuple):
    """One row of git's raw diff."""

    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    letter: str
    old_path: str
    new_path: str


def changed_pairs(git: Git, base: str, head: str) -> list[RawDiffRow]:
    """Which files differ, without their text: cheap, however far apart the commits are."""
    return list(_pairs(git.run(*_DIFF_TREE, "--raw", "-z", base, head)))


def compare(git: Git, contents: BlobReader, base: str, head: str, decode: Decode) -> list[FileDiff]:
    """Git says which lines changed. Their text comes from `decode`, which sees each file whole."""
    pairs = changed_pairs(git, base, head)
    _refuse_over(len(pairs), MAX_FILES, "files")
    sizes = contents.sizes(blob for pair in pairs for blob in (pair.old_blob, pair.new_blob))
    _refuse_over(sum(size for size in sizes.values() if size <= MAX_FILE_BYTES), MAX_TEXT_BYTES, "bytes")
    output = git.run(*_DIFF_TREE, "--patch", "--histogram", base, head)
    _refuse_over(output.count(b"\n"), MAX_LINES, "lines")
    patches = iter(re.split(rb"(?m)^diff --git .*\n", output)[1:])
    texts = contents.read(sizes)
    # Patches come in the order of the rows, so no quoted name is parsed. A change of type has two.
    return [
        _file(pair, next(patches) + (next(patches) if pair.letter == "T" else b""), texts, decode) for pair in pairs
    ]


def _refuse_over(count: int, limit: int, unit: str) -> None:
    if count > limit:
        message = f"This change has {count:,} {unit}, and the limit is {limit:,}."
        raise Failure(message, fix="Check its base, or review it in parts.", cause=Cause.TOO_LARGE)


def _pairs(raw: bytes) -> Iterator[RawDiffRow]:
    fields = iter(raw.split(b"\0")[:-1])
    for row in fields:
        old_mode, new_mode, old_blob, new_blob, score = row.decode().lstrip(":").split()
        old_path = decode_path(next(fields))
        new_path = decode_path(next(fields)) if score[0] == "R" else old_path
        yield RawDiffRow(old_mode, new_mode, old_blob, new_blob, score[0], old_path, new_path)


def _file(pair: RawDiffRow, patch: bytes, texts: dict[str, bytes], decode: Decode) -> FileDiff:
    old = b"" if pair.old_mode == _ABSENT else texts.get(pair.old_blob)
    new = b"" if pair.new_mode == _ABSENT else texts.get(pair.new_blob)
    file = FileDiff(
        path=pair.new_path,
        old_path=pair.old_path if pair.letter == "R" else None,
        status=_STATUSES.get(pair.letter, FileStatus.MODIFIED),
        note=_note(pair, old or b"", new or b""),
        blob=pair.old_blob if pair.letter == "D" else pair.new_blob,
    )
    if SUBMODULE in (pair.old_mode, pair.new_mode):
        return file.but(opaque=f"a submodule, from {pair.old_blob[:10]} to {pair.new_blob[:10]}")
    if old is None or new is None:
        return file.but(opaque=f"larger than {MAX_FILE_BYTES >> 20} MiB")
    if is_binary(old) or is_binary(new):
        return file.but(opaque="binary")
    return file.but(hunks=list(_hunks(patch, decode(pair.old_path, old), decode(pair.new_path, new))))


def _note(pair: RawDiffRow, old: bytes, new: bytes) -> str | None:
    notes = []
    if _ABSENT not in (pair.old_mode, pair.new_mode) and pair.old_mode != pair.new_mode:
        notes.append(f"was {_MODES.get(pair.old_mode, pair.old_mode)}, now {_MODES.get(pair.new_mode, pair.new_mode)}")
    elif pair.new_mode == SYMLINK:
        notes.append(_MODES[SYMLINK])
    if b"\n" in old and b"\n" in new and not is_binary(new):
        if (b"\r\n" in old) != (b"\r\n" in new):
            notes.append("line endings are now CRLF" if b"\r\n" in new else "line endings are now LF")
        if old.endswith(b"\n") != new.endswith(b"\n"):
            notes.append("now ends with a newline" if new.endswith(b"\n") else "no longer ends with a newline")
    return "; ".join(notes) or None


def _hunks(patch: bytes, old_text: Sequence[str], new_text: Sequence[str]) -> Iterator[Hunk]:
    for block in re.split(rb"(?m)^(?=@@ -)", patch)[1:]:
        header, *rows = block.split(b"\n")
        match = _HUNK.match(header)
        assert match, header
        old, new = int(match[1]), int(match[2])
        context = _context(match[3], old_text[: max(old - 1, 0)])
        lines = []
        for row in rows:
            if row.startswith(b"+"):
                lines.append(DiffLine("+", None, new, new_text[new - 1]))
                new += 1
            elif row.startswith(b"-"):
                lines.append(DiffLine("-", old, None, old_text[old - 1]))
                old += 1
            elif row.startswith(b" "):
                lines.append(DiffLine(" ", old, new, new_text[new - 1]))
                old, new = old + 1, new + 1
            elif not row.startswith(b"\\"):
                break
        yield Hunk.model_construct(context=context, lines=lines)


def _context(guess: bytes, above: Sequence[str]) -> str:
    """Git's guess is raw text, so it is shown only if the same line is there after redaction."""
    text = guess.decode(errors="replace").strip()
    return text if text and any(line.startswith(text) for line in reversed(above)) else ""
