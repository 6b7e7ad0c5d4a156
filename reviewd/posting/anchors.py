"""Finds the lines of the diff to post a comment on. One comment outside the diff makes GitHub refuse the review."""

from reviewd.forges.writers.interface import InlineComment
from reviewd.records.diff import DiffLine, FileDiff, Side
from reviewd.records.finding import Finding


def anchor_lines(finding: Finding, file: FileDiff) -> list[DiffLine]:
    """Returns the finding's lines in the first hunk that has any of them."""
    wanted = range(finding.line, max(finding.end_line or 0, finding.line) + 1)
    for hunk in file.hunks:
        lines = [line for line in hunk.lines if line.number(finding.side) in wanted]
        if lines:
            # Forges take only removed lines on the old side. An unchanged line goes by its new number.
            return [line for line in lines if line.mark == "-"] or lines
    return []


def is_suggestion_exact(finding: Finding, file: FileDiff, lines: list[DiffLine]) -> bool:
    """Returns whether the finding's suggestion was written for exactly these lines, so that it is safe to commit."""
    if not finding.suggestion or not file.is_verbatim or finding.side is not Side.NEW:
        return False
    return [line.text for line in lines] == finding.suggestion.replaces


def inline_comment(finding: Finding, file: FileDiff, lines: list[DiffLine], body: str) -> InlineComment:
    first, last = lines[0], lines[-1]
    side = Side.OLD if first.mark == "-" else Side.NEW
    return InlineComment(
        finding=finding.id,
        path=file.path,
        old_path=file.path_on(Side.OLD),
        side=side,
        line=last.number(side) or finding.line,
        start_line=first.number(side) if first != last else None,
        old_line=last.old if last.mark == " " else None,
        body=body,
    )
