"""Writing to a forge, with the write token. Only `posting` and `merging` may import this."""

from reviewd.forges.writers.registry import connect

__all__ = ["connect"]
