"""Parses git's patches into hunks, and has git compare texts that are not stored as they are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewd.git.command import WITHOUT_USER_SETTINGS, Git
from reviewd.git.text import FileText
from reviewd.records.diff import DiffLine, Hunk

_HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")


def parse_hunks(patch: bytes, old_lines: Sequence[str], new_lines: Sequence[str]) -> Iterator[Hunk]:
    """Takes only the line numbers from the patch. The text comes from the two lists, whose secrets are masked."""
    for block in re.split(rb"(?m)^(?=@@ -)", patch)[1:]:
        header, *rows = block.split(b"\n")
        match = _HUNK_HEADER.match(header)
        assert match, header
        old, new = int(match[1]), int(match[2])
        context = _enclosing_definition(match[3], old_lines, old)
        lines = []
        for row in rows:
            if row.startswith(b"+"):
                lines.append(DiffLine("+", None, new, new_lines[new - 1]))
                new += 1
            elif row.startswith(b"-"):
                lines.append(DiffLine("-", old, None, old_lines[old - 1]))
                old += 1
            elif row.startswith(b" "):
                lines.append(DiffLine(" ", old, new, new_lines[new - 1]))
                old += 1
                new += 1
            elif not row.startswith(b"\\"):  # That would be "\ No newline at end of file".
                break
        yield Hunk.model_construct(context=context, lines=lines)


def compare_texts(old: FileText, new: FileText) -> Iterator[Hunk]:
    """Compares two files by their decoded text, without the lines that are hidden."""
    old_lines = old.comparable_lines()
    new_lines = new.comparable_lines()
    patch = patch_between(old_lines.values(), new_lines.values())
    # The patch counts only the compared lines. These lists give each one's number in its file.
    old_numbers = list(old_lines)
    new_numbers = list(new_lines)
    old_masked = [old.lines[number - 1] for number in old_numbers]
    new_masked = [new.lines[number - 1] for number in new_numbers]
    for hunk in parse_hunks(patch, old_masked, new_masked):
        renumbered = [
            line._replace(old=line.old and old_numbers[line.old - 1], new=line.new and new_numbers[line.new - 1])
            for line in hunk.lines
        ]
        for run in _consecutive_runs(renumbered):
            if any(line.mark != " " for line in run):
                yield hunk.but(lines=run)


def patch_between(old_lines: Iterable[str], new_lines: Iterable[str], context: int = 3) -> bytes:
    """Returns git's patch from one list of lines to another."""
    with TemporaryDirectory(prefix="reviewd-") as folder:
        for name, lines in (("old", old_lines), ("new", new_lines)):
            Path(folder, name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        flags = ("--no-index", "--text", "--histogram", "--no-color", "--no-ext-diff", "--no-textconv", f"-U{context}")
        return Git(Path(folder)).run("diff", *flags, "old", "new", ok=(0, 1), env=WITHOUT_USER_SETTINGS)


def _consecutive_runs(lines: list[DiffLine]) -> Iterator[list[DiffLine]]:
    """Splits a hunk wherever lines are hidden, because a hunk's lines must follow each other in the file."""
    run: list[DiffLine] = []
    last_old = last_new = None
    for line in lines:
        skips_old = line.old and last_old and line.old != last_old + 1
        skips_new = line.new and last_new and line.new != last_new + 1
        if skips_old or skips_new:
            yield run
            run = []
            last_old = last_new = None
        run.append(line)
        last_old = line.old or last_old
        last_new = line.new or last_new
    yield run


def _enclosing_definition(guess: bytes, lines: Sequence[str], start: int) -> str:
    """Git's guess is unmasked text, so it is used only if the masked file has the same line above `start`."""
    text = guess.decode(errors="replace").strip()
    above = (lines[index] for index in reversed(range(start - 1)))
    return text if text and any(line.startswith(text) for line in above) else ""
