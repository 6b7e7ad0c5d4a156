"""Guidance, the Markdown that models review against: selecting it for a change, editing it, and proposals for it."""

from reviewd.guidance.citing import cite
from reviewd.guidance.routing import route

__all__ = ["cite", "route"]
