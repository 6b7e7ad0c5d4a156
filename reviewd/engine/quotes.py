"""Checks a model's evidence against the code: quotes that must be there, and searches that must match nothing."""

import re
from collections.abc import Iterable, Sequence

from reviewd.engine.answers import ClaimedSearch, Quote
from reviewd.engine.brief import Brief
from reviewd.errors import Failure
from reviewd.git.workspace import Workspace
from reviewd.records.finding import EmptySearch, Evidence

NEAR = 5
"""How far from the cited line a quote may be."""
MAX_SEARCHES = 5
"""For one finding or grade."""

_DIFF_PREFIX = re.compile(r"(?m)^ *(\d+ [-+ ] |[-+])")


def occurrences(quote: str, lines: Sequence[str], near: int | None = None) -> list[range]:
    """Returns the line numbers of each place that holds `quote`, nearest first. Only spacing may differ."""
    starts = range(len(lines)) if near is None else range(max(near - 1 - NEAR, 0), min(near + NEAR, len(lines)))
    # Models sometimes copy the diff's numbers and marks with the code.
    for text in (quote, _DIFF_PREFIX.sub("", quote)):
        wanted = [squeeze(line) for line in text.split("\n") if line.strip()]
        if not wanted:
            continue
        spans = [span for start in starts if (span := _match_at(start, wanted, lines))]
        if spans:
            return sorted(spans, key=lambda span: abs(span.start - (near or 0)))
    return []


def checked(quotes: Iterable[Quote], brief: Brief, also: Workspace | None = None) -> list[Evidence]:
    """Returns the quotes that are really there, each at its true line and as the code spells it.

    `also` is a second workspace in which a quote may be.
    """
    found = []
    for quote in quotes:
        workspaces = [brief.related.get(quote.repo)] if quote.repo else [brief.workspace, also]
        path = brief.path_named(quote.path)
        for workspace in filter(None, workspaces):
            lines = workspace.lines(path, quote.side) or []
            if spans := occurrences(quote.quote, lines, quote.line):
                text = text_of(lines, spans[0])
                repo = quote.repo or None
                found.append(Evidence(path=path, line=spans[0].start, side=quote.side, quote=text, repo=repo))
                break
    return found


def checked_searches(claims: Sequence[ClaimedSearch], brief: Brief) -> tuple[list[EmptySearch], list[str]]:
    """Runs each search at the head. Returns those that match no line, and what is wrong with the others."""
    empty = []
    problems = []
    for claim in claims[:MAX_SEARCHES]:
        if problem := _problem_with_search(claim, brief.workspace):
            problems.append(f"The search for `{claim.pattern}` {problem}.")
        else:
            empty.append(EmptySearch(pattern=claim.pattern, glob=claim.glob))
    return empty, problems


def git_argument(text: str) -> str:
    """Returns text from a model that is about to become one argument of git, or raises `Failure`."""
    if "\0" in text or len(text) > 1000:
        raise Failure("That argument is too long, or holds a NUL.")
    return text


def text_of(lines: Sequence[str], span: range) -> str:
    return "\n".join(lines[span.start - 1 : span.stop - 1]).strip()


def squeeze(text: str) -> str:
    """Collapses all spacing to single spaces."""
    return " ".join(text.split())


def _problem_with_search(claim: ClaimedSearch, workspace: Workspace) -> str | None:
    # To git, `\d` is the letter d and `(?` is an error or a literal, so no match would prove nothing.
    if re.search(r"(?<!\\)(\\[dD]|\(\?)", claim.pattern):
        return "is not a POSIX extended regular expression"
    try:
        glob = git_argument(claim.glob)
        if matches := workspace.search(git_argument(claim.pattern), glob, limit=1):
            return f"matches {matches[0].path}:{matches[0].line}"
        if glob and not workspace.search(".", glob, limit=1):
            return f"looks in `{glob}`, which matches no file"
    except Failure as failure:
        return f"could not be run: {failure.message}"
    return None


def _match_at(start: int, wanted: Sequence[str], lines: Sequence[str]) -> range | None:
    first = squeeze(lines[start])
    # A fragment such as `x` or `)` is on almost any line, so it proves nothing unless it is the whole line.
    is_fragment = len(wanted) == 1 and len(wanted[0]) < 4 and wanted[0] != first
    if is_fragment or wanted[0] not in first:
        return None
    end = start + 1
    for part in wanted[1:]:
        while end < len(lines) and not lines[end].strip():
            end += 1
        if end == len(lines) or part not in squeeze(lines[end]):
            return None
        end += 1
    return range(start + 1, end + 1)
