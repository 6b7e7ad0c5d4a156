"""The artifacts: every round of every change, and what the person decided about it."""

from reviewd.artifacts.store import Artifacts, ChangeStore, ClosedChange

__all__ = ["Artifacts", "ChangeStore", "ClosedChange"]
