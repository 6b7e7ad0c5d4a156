"""A change's rounds as the fold reads them: each is loaded when it is first needed, and a damaged one is None."""

from collections.abc import Callable, Sequence
from functools import cache

from reviewd.records.decision import Decision
from reviewd.records.diff import FileDiff
from reviewd.records.review import Review


class RoundHistory:
    def __init__(
        self,
        numbers: Sequence[int],
        load_review: Callable[[int], Review | None],
        load_diff: Callable[[int], Sequence[FileDiff]],
    ) -> None:
        self.numbers = tuple(numbers)
        self.review = cache(load_review)
        self.diff = cache(load_diff)

    def diff_at(self, head: str) -> Sequence[FileDiff]:
        """Returns the diff of the last round of that head, or nothing if there is none."""
        for number in reversed(self.numbers):
            review = self.review(number)
            if review and review.head == head:
                return self.diff(number)
        return []

    def has_round(self, base: str, head: str) -> bool:
        reviews = map(self.review, reversed(self.numbers))
        return any(review and (review.base, review.head) == (base, head) for review in reviews)

    def origin(self, round: int) -> int:
        """Returns the round whose review this round carries over, or else the round itself."""
        review = self.review(round)
        return review.carried_from or round if review else round

    def head_of(self, decision: Decision) -> str | None:
        """Returns the commit that the person had before them."""
        if decision.head:
            return decision.head
        review = self.review(decision.round)
        return review.head if review else None

    def is_on_review(self, decision: Decision, review: Review) -> bool:
        """Returns whether a decision was made on this round, or on another that has the same review."""
        origin = review.carried_from or review.round
        if not origin <= decision.round <= review.round or self.origin(decision.round) != origin:
            return False
        # A round that only has its diagrams can be replaced by one of another head, under the same number.
        stored = self.review(decision.round)
        return stored is None or decision.head in (None, stored.head)
