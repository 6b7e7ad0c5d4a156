"""Turns git's comparison of two commits into `FileDiff`s."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reviewd.errors import Cause, Failure
from reviewd.git.command import Git, decode_path
from reviewd.git.contents import MAX_FILE_BYTES, BlobReader, is_binary, is_wide, size_limit
from reviewd.git.notebooks import count_changed_outputs
from reviewd.git.patches import compare_texts, parse_hunks
from reviewd.git.text import UTF8, FileText, Redact, placeholder_kind, read_text
from reviewd.git.tree import SUBMODULE, SYMLINK
from reviewd.records.diff import FileDiff, FileStatus

MAX_FILES = 5_000
MAX_TEXT_BYTES = 128 * 1024 * 1024
"""For both versions of all changed files."""
MAX_LINES = 400_000
MAX_DIFF_BYTES = 20 * 1024 * 1024
LARGE_FILE_BYTES = 512 * 1024
"""A larger file is compared by patience, since the histogram algorithm takes the square of the number of edits."""

_STATUSES = {"A": FileStatus.ADDED, "D": FileStatus.DELETED, "R": FileStatus.RENAMED}
_MODES = {"100644": "an ordinary file", "100755": "executable", SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}
_ABSENT = "000000"
_BLOB_IDS = re.compile(rb"(?m)^index (\w+)\.\.(\w+)")


class RawDiffRow(NamedTuple):
    """One row of `git diff-tree --raw`: a file that differs between two commits."""

    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    letter: str
    """A for added, D for deleted, M for modified, R for renamed, T for a change of type."""
    old_path: str
    new_path: str


class _Version(NamedTuple):
    """One side of a changed text file."""

    content: bytes
    text: FileText


def changed_pairs(git: Git, base: str, head: str) -> list[RawDiffRow]:
    """Returns which files differ, without their text. That is cheap however far apart the commits are."""
    fields = iter(_diff_tree(git, MAX_FILE_BYTES, "--raw", "-z", base, head).split(b"\0")[:-1])
    rows = []
    for field in fields:
        old_mode, new_mode, old_blob, new_blob, status = field.decode().lstrip(":").split()
        letter = status[0]
        old_path = decode_path(next(fields))
        new_path = decode_path(next(fields)) if letter == "R" else old_path
        rows.append(RawDiffRow(old_mode, new_mode, old_blob, new_blob, letter, old_path, new_path))
    return rows


def compare(git: Git, blobs: BlobReader, base: str, head: str, redact: Redact) -> list[FileDiff]:
    """Returns the diff of each changed file. Git finds the changed lines, and their text comes from the whole file."""
    rows = changed_pairs(git, base, head)
    _refuse_over(len(rows), MAX_FILES, "files")
    limits = {blob: size_limit(row.new_path) for row in rows for blob in (row.old_blob, row.new_blob)}
    sizes = {blob: size for blob, size in blobs.sizes(limits).items() if size <= limits[blob]}
    _refuse_over(sum(sizes.values()), MAX_TEXT_BYTES, "bytes in its changed files")
    patches = _patches(git, base, head, {blob for blob, size in sizes.items() if size > LARGE_FILE_BYTES})
    contents = blobs.read(sizes, limit=MAX_TEXT_BYTES)
    return [_file_diff(row, patches.get((row.old_blob, row.new_blob)), contents, redact) for row in rows]


def _refuse_over(count: int, limit: int, unit: str) -> None:
    if count > limit:
        message = f"This change has {count:,} {unit}, and the limit is {limit:,}."
        raise Failure(message, fix="Check its base, or review it in parts.", cause=Cause.TOO_LARGE)


def _diff_tree(git: Git, largest_file: int, *arguments: str) -> bytes:
    threshold = f"core.bigFileThreshold={largest_file}"
    return git.run("-c", threshold, "diff-tree", "-r", "-M", "-l2000", "--no-ext-diff", *arguments)


def _patches(git: Git, base: str, head: str, large_blobs: set[str]) -> dict[tuple[str, str], bytes]:
    """Returns each file's patch by the ids of its old and new blob, so that no quoted file name has to be parsed."""
    arguments = ("--patch", "--full-index", "--ignore-cr-at-eol", base, head)
    patches = _split_patches(_diff_tree(git, LARGE_FILE_BYTES, "--histogram", *arguments))
    if large_blobs:
        by_patience = _split_patches(_diff_tree(git, MAX_FILE_BYTES, "--patience", *arguments))
        patches |= {blobs: patch for blobs, patch in by_patience.items() if not large_blobs.isdisjoint(blobs)}
    return patches


def _split_patches(output: bytes) -> dict[tuple[str, str], bytes]:
    _refuse_over(output.count(b"\n"), MAX_LINES, "lines of diff")
    _refuse_over(len(output), MAX_DIFF_BYTES, "bytes of diff")
    patches = {}
    for patch in re.split(rb"(?m)^diff --git .*\n", output)[1:]:
        if ids := _BLOB_IDS.search(patch):
            patches[ids[1].decode(), ids[2].decode()] = patch
    return patches


def _file_diff(row: RawDiffRow, patch: bytes | None, contents: dict[str, bytes], redact: Redact) -> FileDiff:
    file = FileDiff(
        path=row.new_path,
        old_path=row.old_path if row.letter == "R" else None,
        status=_STATUSES.get(row.letter, FileStatus.MODIFIED),
        note=_mode_note(row),
        blob=row.old_blob if row.letter == "D" else row.new_blob,
    )
    if SUBMODULE in (row.old_mode, row.new_mode):
        return file.but(opaque=f"a submodule, from {row.old_blob[:10]} to {row.new_blob[:10]}", is_submodule=True)
    old = b"" if row.old_mode == _ABSENT else contents.get(row.old_blob)
    new = b"" if row.new_mode == _ABSENT else contents.get(row.new_blob)
    if old is None or new is None:
        return file.but(opaque=f"larger than {size_limit(row.new_path) >> 20} MiB")
    if is_binary(old) or is_binary(new):
        return file.but(opaque="binary")
    if kind := placeholder_kind(old if row.letter == "D" else new):
        return file.but(opaque=kind)
    old_text = read_text(row.old_path, old, redact)
    new_text = read_text(row.new_path, new, redact)
    if old_text is None or new_text is None:
        return file.but(opaque=f"larger than {MAX_FILE_BYTES >> 20} MiB")
    return _with_text(file, row, patch, _Version(old, old_text), _Version(new, new_text))


def _with_text(file: FileDiff, row: RawDiffRow, patch: bytes | None, old: _Version, new: _Version) -> FileDiff:
    """Adds the hunks, and notes on whatever has changed that the hunks do not show."""
    encoding_note = _encoding_note(old, new)
    is_notebook = bool(old.text.notebook or new.text.notebook)
    # Git compares bytes, and writes a change of type as a deletion and an addition.
    if is_notebook or row.letter == "T" or not _have_comparable_bytes(old, new):
        hunks = list(compare_texts(old.text, new.text))
    else:
        hunks = list(parse_hunks(patch or b"", old.text.lines, new.text.lines))

    is_link = SYMLINK in (row.old_mode, row.new_mode)
    ending_notes = [] if is_link else list(_line_ending_notes(old.text.decoded.text, new.text.decoded.text))
    outputs = count_changed_outputs(old.text.notebook, new.text.notebook)
    notebook_note = _notebook_note(outputs) if is_notebook else None
    notes = [file.note, encoding_note, *ending_notes, notebook_note]
    differs_otherwise = hunks or file.note or file.old_path or outputs or _encoding(old) != _encoding(new)
    file = file.but(
        hunks=hunks,
        note="; ".join(filter(None, notes)) or None,
        is_verbatim=old.text.is_verbatim and new.text.is_verbatim,
        only_line_endings=bool(ending_notes) and not differs_otherwise,
    )
    if is_notebook and not hunks and row.old_blob != row.new_blob and not file.only_line_endings:
        return file.but(opaque="a notebook in which no cell's source has changed")
    return file


def _have_comparable_bytes(old: _Version, new: _Version) -> bool:
    """Whether comparing the bytes finds just the lines whose text has changed."""
    if is_wide(old.content) or is_wide(new.content):
        return False
    # Two guesses at a legacy encoding may differ although the file's encoding has not changed.
    if UTF8 not in (old.text.decoded.encoding, new.text.decoded.encoding):
        return True
    return not (old.content and new.content) or _encoding(old) == _encoding(new)


def _encoding(version: _Version) -> str:
    encoding = version.text.decoded.encoding
    return f"{encoding} with a byte-order mark" if version.content.startswith(BOM_UTF8) else encoding


def _mode_note(row: RawDiffRow) -> str | None:
    if _ABSENT not in (row.old_mode, row.new_mode) and row.old_mode != row.new_mode:
        return f"was {_MODES.get(row.old_mode, row.old_mode)}, now {_MODES.get(row.new_mode, row.new_mode)}"
    return _MODES[SYMLINK] if row.new_mode == SYMLINK else None


def _encoding_note(old: _Version, new: _Version) -> str | None:
    if old.content and new.content and _encoding(old) != _encoding(new):
        return f"read as {_encoding(old)} before the change, and as {_encoding(new)} after it"
    shown = new if new.content else old
    return None if shown.text.decoded.encoding == UTF8 else f"read as {shown.text.decoded.encoding}"


def _notebook_note(changed_outputs: int) -> str:
    if changed_outputs == 1:
        return "a notebook, shown without its outputs, of which 1 has changed"
    return f"a notebook, shown without its outputs, of which {changed_outputs:,} have changed"


def _line_ending_notes(old: str, new: str) -> Iterator[str]:
    if not (old and new):
        return
    if "\n" in old and "\n" in new:
        style = _line_ending_style(new)
        if style != _line_ending_style(old):
            yield f"line endings are now {style}"
        elif style == "mixed" and _has_line_with_other_ending(old, new):
            yield "some line endings have changed"
    if old.endswith("\n") != new.endswith("\n"):
        yield "now ends with a newline" if new.endswith("\n") else "no longer ends with a newline"


def _line_ending_style(text: str) -> str:
    if "\r\n" not in text:
        return "LF"
    return "CRLF" if text.count("\r\n") == text.count("\n") else "mixed"


def _has_line_with_other_ending(old: str, new: str) -> bool:
    old_lines = Counter(old.split("\n"))
    new_lines = Counter(new.split("\n"))
    removed = {line.removesuffix("\r") for line in old_lines - new_lines}
    return any(line.removesuffix("\r") in removed for line in new_lines - old_lines)
