"""The outcomes: what every run of every stage came to."""

from reviewd.outcomes.log import Outcomes

__all__ = ["Outcomes"]
