"""A record in, HTML and SVG out."""

from reviewd.pages import diagrams
from reviewd.pages.rendering import drawn_places, render

__all__ = ["diagrams", "drawn_places", "render"]
