"""A record in, HTML and SVG out."""

from reviewd.pages import diagrams
from reviewd.pages.rendering import drawn_nodes, render

__all__ = ["diagrams", "drawn_nodes", "render"]
