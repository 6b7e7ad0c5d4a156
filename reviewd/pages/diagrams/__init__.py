"""Chooses what the three pictures show. Pure functions lead from a round's record to three panels."""

from reviewd.pages.diagrams.building import Diagrams, of_change, of_delta

__all__ = ["Diagrams", "of_change", "of_delta"]
