"""Renders a round as HTML."""

from pathlib import Path

from reviewd.pages.diagrams import of_change, of_delta
from reviewd.pages.diagrams.places import CodePlace
from reviewd.records.diff import StoredCode
from reviewd.records.review import Review


def render(review: Review, listing: StoredCode, cache: Path | None = None) -> str:
    """Returns a round as one HTML file that needs nothing else. Compiled templates are kept under `cache`."""
    # Most commands use only `labels` and `words` of this package, and need not wait for Jinja, Pygments and Graphviz.
    from reviewd.pages.page import ReviewPage
    from reviewd.pages.templating import environment

    return environment(compiled=cache).get_template("page.html").render(page=ReviewPage(review, listing))


def drawn_places(review: Review) -> list[CodePlace]:
    """Returns the places that a click in the pictures opens, apart from edits, which the diff always has."""
    panels = filter(None, (of_change(review), of_delta(review)))
    return list(dict.fromkeys(place for diagrams in panels for place in diagrams.places() if not place.is_edit))
