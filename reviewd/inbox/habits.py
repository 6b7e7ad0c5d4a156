"""Counts how the person has made their latest calls, since it is easy to start accepting whatever is recommended."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple, Self

from reviewd.artifacts.index import IndexEntry
from reviewd.records.change import Call

LAST_CALLS = 50


class Habits(NamedTuple):
    """Only the first call in each round counts, because the recommendation opens after it."""

    recommended: int
    """The calls on rounds that had a recommendation."""
    agreed: int
    revealed: int
    approved: int
    """The approvals in the inbox, which alone can tell whether the diff was opened."""
    approved_unseen: int

    @classmethod
    def of(cls, entries: Iterable[IndexEntry]) -> Self:
        first_calls = (made for entry in entries for made in entry.first_calls)
        latest = heapq.nlargest(LAST_CALLS, first_calls, key=lambda made: made.at)
        recommended = [made for made in latest if made.recommendation]
        approved = [made for made in latest if made.call is Call.APPROVE and made.saw_diff is not None]
        return cls(
            recommended=len(recommended),
            agreed=sum(made.call is made.recommendation for made in recommended),
            revealed=sum(made.saw_recommendation for made in recommended),
            approved=len(approved),
            approved_unseen=sum(not made.saw_diff for made in approved),
        )
