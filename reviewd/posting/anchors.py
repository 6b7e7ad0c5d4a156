"""Where on the diff a finding can hang. One comment outside it makes GitHub refuse the whole review."""

from reviewd.forges.writers.interface import InlineComment
from reviewd.records.diff import DiffLine, FileDiff, Side
from reviewd.records.finding import Finding


def anchored(finding: Finding, file: FileDiff, body: str, *, ranges: bool) -> InlineComment | None:
    """The finding's lines, cut down to the first hunk that has any. None if no hunk does."""
    wanted = range(finding.line, max(finding.end_line or 0, finding.line) + 1)
    for hunk in file.hunks:
        if lines := [line for line in hunk.lines if (line.number(finding.side) or 0) in wanted]:
            return _remark(finding, file, body, lines, ranges)
    return None


def _remark(finding: Finding, file: FileDiff, body: str, lines: list[DiffLine], ranges: bool) -> InlineComment:
    # Forges take only removed lines on the old side: an unchanged one goes by its new number.
    removed = [line for line in lines if line.mark == "-"]
    side, lines = (Side.OLD, removed) if removed else (Side.NEW, lines)
    first, last = lines[0], lines[-1 if ranges else 0]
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
