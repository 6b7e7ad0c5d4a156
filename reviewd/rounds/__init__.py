"""One round from start to end: fetch, map, brief, review, file. The daemon, the terminal and the gate all use it."""

from reviewd.rounds.runner import RoundCallbacks, RoundRunner

__all__ = ["RoundCallbacks", "RoundRunner"]
