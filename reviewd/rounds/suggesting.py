"""Works out which lines a suggestion would replace, and the text that the person starts from."""

from collections.abc import Sequence
from textwrap import dedent, indent

from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Finding
from reviewd.records.wording import code_in_fix
from reviewd.signals.secrets import MASK


def replaceable_lines(finding: Finding, files: Sequence[FileDiff]) -> list[str]:
    """Returns a finding's lines, or nothing if what the diff shows of them could not be written back to the file."""
    file = next((file for file in files if file.path == finding.path), None)
    if not file or not file.is_verbatim or finding.side is not Side.NEW:
        return []
    lines = file.texts_between(Side.NEW, finding.line, finding.end_line or finding.line)
    return [] if any(MASK in line for line in lines) else lines


def starting_text(finding: Finding, lines: list[str]) -> str:
    """Returns the suggestion so far, else the code in the fix at the indentation of `lines`, else those lines."""
    if finding.suggestion:
        return finding.suggestion.text
    if code := code_in_fix(finding):
        margins = [line.removesuffix(line.lstrip()) for line in lines if line.strip()]
        return indent(dedent(code), min(margins, key=len, default=""))
    return "\n".join(lines)
