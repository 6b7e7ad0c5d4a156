"""Which files of the export a program really showed to its model."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reviewd.agents.clis.cli import CliToolCall


def files_read(code: Path, looks: Iterable[CliToolCall]) -> tuple[list[str], list[str]]:
    """Those shown whole, and those shown in part. Naming a file proves nothing: its lines must be in the output."""
    shown: dict[Path, str] = defaultdict(str)
    for look in looks:
        for file in filter(None, (_file(code, word) for word in look.words)):
            shown[file] += f"{look.output or ''}\n"
    whole, in_part = [], []
    for file, output in sorted(shown.items()):
        lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
        seen = [line.strip() in output for line in set(lines) if line.strip()]
        if all(seen):
            whole.append(str(file.relative_to(code)))
        elif any(seen):
            in_part.append(str(file.relative_to(code)))
    return whole, in_part


def _file(code: Path, word: str) -> Path | None:
    path = Path(os.path.normpath(code / word))
    with suppress(OSError):  # Not every word would do as a name.
        if path.is_relative_to(code) and path.is_file():
            return path
    return None
