"""GitHub and GitHub Enterprise, read through GraphQL: only there can one request cover many repositories."""

from reviewd.forges.github.reader import GitHub

__all__ = ["GitHub"]
