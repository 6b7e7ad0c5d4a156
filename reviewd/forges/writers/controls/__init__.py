"""The forge requests that the operator makes: reading CI and reviews, merging, commenting and dispatching."""

from reviewd.forges.writers.controls.registry import connect

__all__ = ["connect"]
