"""Azure DevOps, through its REST API. A source is one organization, or one collection on a server."""
