"""Works out which files of the export a program really showed to its model."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reviewd.agents.clis.interface import CliToolCall


def files_read(code: Path, calls: Iterable[CliToolCall]) -> tuple[list[str], list[str]]:
    """Returns the files shown whole, and those shown in part. A file counts only if its lines are in a result."""
    results: dict[Path, str] = defaultdict(str)
    for call in calls:
        for word in call.words:
            if file := _file_named(code, word):
                results[file] += f"{call.result or ''}\n"
    whole = []
    in_part = []
    for file, result in sorted(results.items()):
        lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
        seen = [line.strip() in result for line in set(lines) if line.strip()]
        if all(seen):
            whole.append(str(file.relative_to(code)))
        elif any(seen):
            in_part.append(str(file.relative_to(code)))
    return whole, in_part


def _file_named(code: Path, word: str) -> Path | None:
    path = Path(os.path.normpath(code / word))
    with suppress(OSError):  # A word may be too long for a file's name.
        if path.is_relative_to(code) and path.is_file():
            return path
    return None
