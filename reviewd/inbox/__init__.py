"""The local web app."""

from reviewd.inbox.serving import link, serve

__all__ = ["link", "serve"]
