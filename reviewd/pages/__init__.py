"""Renders a round's record as a page of HTML and SVG, or as Markdown."""

from reviewd.pages import diagrams
from reviewd.pages.rendering import drawn_places, render

__all__ = ["diagrams", "drawn_places", "render"]
