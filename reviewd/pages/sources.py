"""The whole files from which a page expands context, and opens evidence, definitions and callers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from reviewd.git.workspace import Workspace
from reviewd.pages.highlight import Highlighter, to_html
from reviewd.records.diff import Side

MAX_EMBEDDED_FILES = 150
EMBEDDED_HIGHLIGHT_BUDGET = 100_000
"""How many characters of the embedded files get their syntax marked. It bounds the time that storing a round takes."""
LINES_PER_RUN = 500


class EmbeddedSource(NamedTuple):
    path: str
    side: Side
    html: Markup
    """One line of HTML for each line of the file."""


def highlighted_lines(path: str, lines: Sequence[str], first: int, highlighter: Highlighter) -> list[Markup]:
    """Returns the HTML of consecutive lines of a file, of which `first` is the first's number."""
    html: list[Markup] = []
    for start in range(0, len(lines), LINES_PER_RUN):
        run = lines[start : start + LINES_PER_RUN]
        html += map(to_html, highlighter.spans(path, run, from_top=first + start == 1))
    return html


def embed_sources(workspace: Workspace, wanted: Iterable[tuple[str, Side]], room: int) -> list[EmbeddedSource]:
    """Returns as many of the wanted files as fit into `room` bytes, in the order given."""
    present = [(path, side) for path, side in dict.fromkeys(wanted) if path in workspace.tree(side).entries]
    chosen = present[:MAX_EMBEDDED_FILES]
    for side in Side:
        workspace.load([path for path, its_side in chosen if its_side is side], side)
    highlighter = Highlighter(EMBEDDED_HIGHLIGHT_BUDGET)
    sources = []
    for path, side in chosen:
        lines = workspace.lines(path, side)
        if lines and sum(map(len, lines)) <= room:
            html = Markup("\n").join(highlighted_lines(path, lines, 1, highlighter))
            room -= len(html)
            sources.append(EmbeddedSource(path, side, html))
    return sources
