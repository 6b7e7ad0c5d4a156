"""Stores the result of every run of every stage, the daemon's heartbeat, and what was spent."""

from reviewd.outcomes.log import Outcomes

__all__ = ["Outcomes"]
