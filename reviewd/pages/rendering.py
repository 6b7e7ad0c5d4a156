"""Renders a round as HTML."""

from collections.abc import Sequence
from pathlib import Path

from reviewd.git.workspace import Workspace
from reviewd.pages.diagrams import of_change, of_delta
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.limits import MAX_FILE_BYTES, OFFLINE_LIMITS
from reviewd.records.diff import StoredCode
from reviewd.records.review import Review
from reviewd.records.threads import PlacedThread

MAX_THREAD_CHARACTERS = 300_000
_MARKUP_PER_COMMENT = 300


def render(
    review: Review,
    listing: StoredCode,
    cache: Path | None = None,
    workspace: Workspace | None = None,
    threads: Sequence[PlacedThread] = (),
) -> str:
    """Returns a round as one HTML file of under 10 MB that needs nothing else.

    Compiled templates are kept under `cache`. With a `workspace`, the file can show code from outside the diff.
    """
    # Most commands use only `labels` and `words` of this package, and need not wait for Jinja, Pygments and Graphviz.
    from reviewd.pages.diffs import RoundDiffs
    from reviewd.pages.page import ReviewPage
    from reviewd.pages.templating import environment

    template = environment(compiled=cache).get_template("page.html")
    diffs = RoundDiffs(review, listing)
    limits = OFFLINE_LIMITS
    shown_threads = _threads_that_fit(threads)
    threads_left_out = len(threads) - len(shown_threads)
    while True:
        html = template.render(
            page=ReviewPage(review, diffs, workspace=workspace, limits=limits),
            threads=shown_threads,
            threads_left_out=threads_left_out,
        )
        if len(html.encode(errors="replace")) < MAX_FILE_BYTES or not limits.items:
            return html
        limits = limits.reduced()


def _threads_that_fit(threads: Sequence[PlacedThread]) -> list[PlacedThread]:
    """Open threads are chosen before resolved ones."""
    chosen_names = set()
    room = MAX_THREAD_CHARACTERS
    for placed in sorted(threads, key=lambda placed: placed.thread.resolved):
        size = sum(len(comment.body) + _MARKUP_PER_COMMENT for comment in placed.comments)
        if size <= room:
            chosen_names.add(placed.name)
            room -= size
    return [placed for placed in threads if placed.name in chosen_names]


def drawn_places(review: Review) -> list[CodePlace]:
    """Returns the places that a click in the pictures opens, apart from edits, which the diff always has."""
    panels = filter(None, (of_change(review), of_delta(review)))
    return list(dict.fromkeys(place for diagrams in panels for place in diagrams.places() if not place.is_edit))
