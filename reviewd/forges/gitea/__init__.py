"""Gitea, through its REST API."""
