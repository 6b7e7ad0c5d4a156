"""What the operator asks of a forge, and does to it."""

from reviewd.forges.writers.controls.registry import connect

__all__ = ["connect"]
