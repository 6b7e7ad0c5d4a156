"""Computes the graph of symbols and components around a change, from its two commits."""

from reviewd.changemap.elsewhere import with_users_elsewhere
from reviewd.changemap.headings import with_headings
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.maps import map_change

__all__ = ["CodeIndex", "map_change", "with_headings", "with_users_elsewhere"]
