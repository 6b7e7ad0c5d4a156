"""Checks against a symbol's old text that a use is new. The resolver may merely have missed it at the base."""

import re
from collections.abc import Iterable

from reviewd.changemap.edits import SymbolEdit
from reviewd.changemap.facts import FILE


def had_text(edit: SymbolEdit | None, patterns: Iterable[str]) -> bool:
    """Whether a symbol's own lines at the base match one of these patterns, from the start of a word."""
    if edit is None or edit.old is None or (edit.definition.number == FILE and not edit.is_whole_file):
        return False
    text = b"\n".join(edit.old.text).decode(errors="replace")
    return any(re.search(rf"(?<![\w$]){pattern}(?![\w$])", text) for pattern in patterns)


def call_pattern(name: str) -> str:
    return rf"{re.escape(name)}(?=\s*\()"
