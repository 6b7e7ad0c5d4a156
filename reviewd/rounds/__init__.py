"""Runs review rounds, and logs the person's decisions on them."""

from reviewd.rounds.runner import RoundCallbacks, RoundRunner

__all__ = ["RoundCallbacks", "RoundRunner"]
