"""A record in, HTML and SVG out.

`diagrams` chooses what to draw, `layout` places it, and `page` gathers all that the templates show. They are imported
on use, so that `labels` and `words` cost a command nothing.
"""

from pathlib import Path

from reviewd.records.changemap import Node
from reviewd.records.diff import StoredCode
from reviewd.records.review import Review


def render(review: Review, listing: StoredCode, cache: Path | None = None) -> str:
    """A round as one HTML file that needs nothing else. Compiled templates are kept under `cache`."""
    from reviewd.pages.page import ReviewPage
    from reviewd.pages.templating import environment

    return environment(compiled=cache).get_template("page.html").render(page=ReviewPage(review, listing))


def drawn_nodes(review: Review) -> list[Node]:
    """The code that boxes lead to and that the diff may not hold. `line` and `end_line` say which lines to keep."""
    from reviewd.pages import diagrams

    return diagrams.unchanged_code(diagrams.of_change(review), diagrams.of_delta(review))
