"""Chooses what to draw: pure functions from a change's map to three small diagrams."""

from reviewd.pages.diagrams.building import Diagrams, of_change, of_delta, of_map, unchanged_code

__all__ = ["Diagrams", "of_change", "of_delta", "of_map", "unchanged_code"]
