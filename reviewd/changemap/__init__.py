"""Two commits in, a graph of symbols and components out."""

from reviewd.changemap.elsewhere import with_users_elsewhere
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.maps import map_change, map_components

__all__ = ["CodeIndex", "map_change", "map_components", "with_users_elsewhere"]
