"""GitLab, hosted or self-managed, through its REST API."""
