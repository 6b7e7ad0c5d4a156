"""Azure DevOps, through its REST API. A source is one organization, or one collection on a server."""

from reviewd.forges.azure.reader import Azure, route

__all__ = ["Azure", "route"]
