"""How the person decides: it is easy to drift into accepting whatever is recommended."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple, Self

from reviewd.artifacts.index import IndexEntry
from reviewd.records.change import Call

LAST_CALLS = 50


class Habits(NamedTuple):
    """Of their latest calls. Only the first in each round counts, since that is the one that was their own."""

    recommended: int
    agreed: int
    revealed: int
    approved: int
    """In the inbox, which alone can tell whether the diff was opened."""
    approved_unseen: int

    @classmethod
    def of(cls, entries: Iterable[IndexEntry]) -> Self:
        calls = heapq.nlargest(LAST_CALLS, (call for entry in entries for call in entry.calls), lambda each: each.at)
        recommended = [each for each in calls if each.recommendation]
        approved = [each for each in calls if each.call is Call.APPROVE and each.saw_diff is not None]
        return cls(
            recommended=len(recommended),
            agreed=sum(each.call is each.recommendation for each in recommended),
            revealed=sum(each.revealed for each in recommended),
            approved=len(approved),
            approved_unseen=sum(not each.saw_diff for each in approved),
        )
