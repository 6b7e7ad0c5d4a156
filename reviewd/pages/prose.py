"""Renders the Markdown of authors and models as HTML: no raw HTML, no images, and links only to the web."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from reviewd.pages.text import legible
from reviewd.records.text import shortened

MAX_CHARACTERS = 30_000
"""Longer text is cut, with a note that says so."""


def block(text: str) -> Markup:
    """Returns the HTML of paragraphs, lists and code blocks."""
    return Markup(legible(_parser().render(shortened(text, MAX_CHARACTERS))))


def inline(text: str) -> Markup:
    """Returns the HTML of one line, such as a title."""
    return Markup(legible(_parser().renderInline(shortened(text, MAX_CHARACTERS))))


def ticked(text: str) -> Markup:
    """Returns the HTML of one of reviewd's own messages, in which only backticks mean anything."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(Markup.escape(legible(text)))))


def is_web(url: str) -> bool:
    return bool(re.match(r"(?i)https?://", url))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return is_web(url)


class _Renderer(RendererHTML):
    """Each method renders the token of its name."""

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return _html('<span class="image">image: {}</span>', tokens[idx].content or tokens[idx].attrs["src"])

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return _html('<a href="{}" rel="noopener noreferrer">', tokens[idx].attrs["href"])

    def heading_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Renders a paragraph, so that an author's heading cannot be mistaken for one of the page's own."""
        return '<p class="heading">'

    def heading_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</p>"

    def strong_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Keeps double underscores: in a review, `__init__` is a name far more often than it is bold."""
        return "__" if tokens[idx].markup == "__" else self.renderToken(tokens, idx, options, env)

    strong_close = strong_open

    def th_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Leaves out the alignment, which would be a style attribute that the page's policy forbids."""
        return f"<{tokens[idx].tag}>"

    td_open = th_open


def _html(template: str, value: object) -> str:
    """Fills in an escaped value. It returns a plain string, since `Markup` would escape what is added to it."""
    return template.format(Markup.escape(value))


@cache
def _parser() -> MarkdownIt:
    return _Parser("js-default", renderer_cls=_Renderer)
