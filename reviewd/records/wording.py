"""The words of a comment: their hash, and how a typed text is stored as a title and a body without altering it."""

import hashlib
import json
import re
from collections.abc import Iterable
from textwrap import shorten

from reviewd.records.finding import Finding

PERSON = "person"
"""The value of `Finding.by` for a comment that the person wrote."""

_LONGEST_TITLE = 100
_FENCED_BLOCK = re.compile(r"^```[^\n`]*\n(.*?)\n```[ \t]*$", re.DOTALL | re.MULTILINE)
_BLOCK_START = re.compile(r"\s|```|~~~|[#>|<]|[-*+] |\d+[.)] |[-=]+\s*$")
"""Matches a line of Markdown that may be something other than running text."""


def next_own_id(taken_ids: Iterable[str | None]) -> str:
    """Returns the id of the person's next comment: `P1`, `P2` and so on."""
    numbers = [int(id[1:]) for id in taken_ids if id and re.fullmatch(r"P\d+", id)]
    return f"P{max(numbers, default=0) + 1}"


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def digest_of_finding(finding: Finding) -> str:
    """Returns a hash of the severity and the words. The place is left out, because a push moves it."""
    suggested = [finding.suggestion.text] if finding.suggestion else []
    assumed = [f"Assumes: {finding.assumption}"] if finding.assumption else []
    words = [finding.title, finding.body, finding.fix, *suggested, *assumed]
    return digest_of_text(json.dumps([finding.severity, *words]))


def trim_blank_lines(text: str) -> str:
    """Strips the text, but keeps the indentation of its first line, which in Markdown can start a code block."""
    return re.sub(r"\A\s*\n", "", text).rstrip()


def starts_with_paragraph(text: str) -> bool:
    """Returns whether everything before the first blank line is running text."""
    first_block = text.partition("\n\n")[0]
    return not any(_BLOCK_START.match(line) for line in first_block.split("\n"))


def split_typed(text: str) -> tuple[str, str]:
    """Returns the title and the body of a typed comment. `join_typed` gives the same text back.

    The title is the first paragraph. If the text starts with anything else, such as code or a list, the body is the
    whole text and the title only labels it.
    """
    title, _, body = text.partition("\n\n")
    if starts_with_paragraph(text) and not _is_label_of(title, body):
        return title, body
    return _label(text), text


def join_typed(finding: Finding) -> str:
    """Returns the text that the person typed for a comment of their own."""
    if _is_label_of(finding.title, finding.body):
        return finding.body
    # The first release took the first line as the title, even if it opened a code block.
    separator = "\n" if finding.title.startswith(("```", "~~~")) else "\n\n"
    return separator.join(filter(None, [finding.title, finding.body]))


def _is_label_of(title: str, body: str) -> bool:
    return bool(body) and title == _label(body)


def _label(text: str) -> str:
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith(("```", "~~~"))]
    first_line = lines[0] if lines else ""
    return shorten(first_line, _LONGEST_TITLE, placeholder="…") or "…"


def code_in_fix(finding: Finding) -> str | None:
    """Returns the content of the only fenced code block in a finding's fix, or None if it has none or several."""
    blocks = _FENCED_BLOCK.findall(finding.fix)
    return blocks[0] if len(blocks) == 1 else None


def fix_without_suggestion(finding: Finding) -> str:
    """Returns the fix without the code that the finding's suggestion repeats, white space aside."""
    if not finding.suggestion:
        return finding.fix
    suggested = finding.suggestion.text.split()
    if finding.fix.split() == suggested:
        return ""
    return _FENCED_BLOCK.sub(lambda block: "" if block[1].split() == suggested else block[0], finding.fix)
