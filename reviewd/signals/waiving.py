"""Reads waivers, the comments that exempt code from a rule: `reviewd: waive <rule> because <reason>`."""

import re
from collections.abc import Iterator, Sequence

from reviewd.git.text import as_utf8
from reviewd.git.workspace import Workspace
from reviewd.records.diff import Side
from reviewd.records.finding import Signal
from reviewd.records.guidance import Waiver
from reviewd.signals.names import SignalName

MAX_LINES = 200
"""The most lines that one waiver covers."""

_OPENER = r"""(?:\#{1,3}|//[/!]?|\{?/\*{1,2}|\*|--|<!--|;{1,3}|%{1,2}|'(?=\s)|\(\*|\{[\#-]|<%\#|!|rem|\.\.)"""
_WAIVER = re.compile(rf"(?:^|\s){_OPENER}[ \t]{{0,8}}reviewd: ?waive\s(?P<words>.*)", re.IGNORECASE)
_COMMENT = re.compile(rf"\s*(?:{_OPENER}(?:\s|$)|\*/|//|#)", re.IGNORECASE)
_CLOSER = re.compile(r"\*/|-->|\*\)|[#-]\}|%>")
_BECAUSE = re.compile(r"\sbecause\b", re.IGNORECASE)
_CONTINUES = re.compile(r"[)\]{}]|end\b|fi\b|done\b|(?:else|elif|except|finally)\b|</")


def waivers(workspace: Workspace) -> list[Waiver]:
    """Returns the valid waivers in the changed files, at the head."""
    return [waiver for waiver in _waiver_comments(workspace) if waiver.rule and waiver.reason]


def added(workspace: Workspace) -> Iterator[Signal]:
    """Yields a signal for each waiver comment that the change adds, valid or not."""
    for waiver in _waiver_comments(workspace):
        if waiver.added:
            message = f"Adds a waiver of “{waiver.rule}”, because {waiver.reason}"
            if not (waiver.rule and waiver.reason):
                message = "This comment waives nothing. Write `reviewd: waive <rule> because <reason>`."
            yield SignalName.WAIVER.at(waiver.path, waiver.line, message)


def _waiver_comments(workspace: Workspace) -> Iterator[Waiver]:
    files = {file.path: file for file in workspace.files if file.hunks}
    contents = workspace.tree().read(files)
    paths = [path for path, content in contents.items() if b"reviewd:" in as_utf8(content).lower()]
    workspace.load(paths)
    for path in paths:
        lines = workspace.lines(path) or []
        changed = files[path].changed(Side.NEW)
        for number, line in enumerate(lines, 1):
            if match := _WAIVER.search(line):
                rule, reason = _split_rule_and_reason(match["words"])
                end = _last_covered_line(lines, number, trailing=bool(line[: match.start()].strip()))
                yield Waiver(path=path, line=number, end_line=end, rule=rule, reason=reason, added=number in changed)


def _split_rule_and_reason(words: str) -> tuple[str, str]:
    rule, *rest = _BECAUSE.split(" " + _CLOSER.split(words)[0], maxsplit=1)
    reason = "".join(rest).strip(" \t:,")
    if not any(map(str.isalnum, reason)):
        reason = ""
    return rule.strip(" \t,\"'`“”")[:200], reason[:500]


def _last_covered_line(lines: Sequence[str], number: int, *, trailing: bool) -> int:
    """Returns the last line that a waiver covers: the statement beside or below the comment, with its block."""
    start = number - 1 if trailing else number
    following = enumerate(lines[start : number + MAX_LINES], start + 1)
    code = ((at, line) for at, line in following if line.strip() and not _COMMENT.match(line))
    statements = ((at, line) for at, line in code if not line.lstrip().startswith("@"))  # Skips decorators.
    end, first = next(statements, (number, ""))
    depth = _indent(first)
    if not trailing and depth < _indent(lines[number - 1]):
        return number
    for at, line in code:
        if _indent(line) < depth or (_indent(line) == depth and not _CONTINUES.match(line, depth)):
            break
        end = at
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
