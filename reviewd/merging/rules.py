"""What keeps a reviewed change from merging. These are functions of what is stored and what the forge says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from reviewd.artifacts import ChangeStore
from reviewd.forges.writers.controls.interface import ReviewVote
from reviewd.records.change import Call, Change
from reviewd.records.decision import Action, Channel
from reviewd.records.finding import Signal
from reviewd.records.review import Review, ReviewStatus
from reviewd.signals import SignalName, paths, secrets, wording
from reviewd.signals.patterns import Patterns

MOST_NAMED = 5


@dataclass
class MergeCandidate:
    """An open change, with the review of its very head."""

    change: Change
    review: Review
    change_store: ChangeStore
    votes: Sequence[ReviewVote]

    @cached_property
    def signals(self) -> list[Signal]:
        """A title, a description or a label can be edited without a new round, so those are read afresh."""
        read_again = (SignalName.SECRET, SignalName.IN_PROGRESS)
        kept = [each for each in self.review.signals if each.path or each.check not in read_again]
        return [*secrets.in_description(self.change), *wording.in_description(self.change), *kept]

    @cached_property
    def last_call(self) -> ReviewVote | None:
        """The person's, made here or on the forge. Of what was done there, the forge knows best what still stands."""
        calls = [
            each
            for each in self.change_store.decisions()
            if each.action is Action.CALL and each.via is not Channel.FORGE
        ]
        here = [ReviewVote("", True, c.call, self._head_of(c.round), c.at.replace(microsecond=0)) for c in calls[-1:]]
        there = [self._aimed(vote) for vote in self.votes if vote.by_person]
        return max(reversed(here + there), key=lambda vote: vote.at, default=None)

    @property
    def call(self) -> Call | None:
        """The person's, on this head."""
        return self.last_call.call if self.last_call and self.last_call.head == self.change.head else None

    @property
    def objectors(self) -> list[str]:
        """The colleagues whose request for changes stands."""
        latest = {vote.by: vote.call for vote in self.votes if not vote.by_person}
        return [name for name, call in latest.items() if call is Call.REQUEST_CHANGES]

    @property
    def about(self) -> str:
        return f"#{self.change.number} {self.change.head}"

    @property
    def fields(self) -> dict[str, object]:
        """What every entry about it holds."""
        change = self.review.change
        return {"number": change.number, "title": change.title, "head": change.head, "round": self.review.round}

    def _head_of(self, round: int) -> str:
        """A call on a round for another target was made on another diff."""
        review = self.change_store.review(round)
        return review.head if review.change.target == self.change.target else ""

    def _aimed(self, vote: ReviewVote) -> ReviewVote:
        """So was a vote from before the change was given its present target."""
        rounds = map(self.change_store.review, self.change_store.rounds())
        moved = any(each.head == vote.head and each.change.target != self.change.target for each in rounds)
        stale = moved and vote.at < self.review.finished_at.replace(microsecond=0)
        return ReviewVote(vote.by, True, vote.call, "", vote.at) if stale else vote


def unfinished(case: MergeCandidate) -> list[Signal]:
    return [signal for signal in case.signals if signal.check == SignalName.IN_PROGRESS]


def bars(case: MergeCandidate) -> Iterator[str]:
    """What not even the person's approval lifts."""
    if case.review.status is not ReviewStatus.COMPLETE:
        yield f"Its review is partial. {' '.join(case.review.gaps)}".strip()
    for signal in case.signals:
        if signal.check == SignalName.SECRET:
            yield described(signal)
        elif signal.risky and not (signal.justification and signal.justification.justified):
            second = signal.justification.reason if signal.justification else "No second review has answered it."
            yield f"Not justified: {described(signal)} {second}"


def doubts(case: MergeCandidate) -> Iterator[str]:
    """What only the person's approval lifts."""
    if case.change.from_fork:
        yield "It comes from a fork."
    rules = Patterns(paths.BUILT_IN[paths.REVIEW_RULES].split())
    if touched := [name for file in case.review.files for name in (file.path, file.old_path) if name and name in rules]:
        yield f"It changes review rules: {some(touched)}."
    if case.last_call and case.last_call.call is Call.REQUEST_CHANGES:
        yield "You asked for changes, and have not approved it since."
    if case.review.recommendation is not Call.APPROVE:
        yield f"Its review does not pass it. {case.review.rationale}"


def grounds(case: MergeCandidate) -> list[str]:
    """What the person should know of a change that merges."""
    review = case.review
    said = [f"Round {review.round}: {review.rationale}"]
    for signal in case.signals:
        second = f" Second review: {signal.justification.reason}" if signal.justification else ""
        said.append(f"{described(signal)}{second}")
    if unread := [file.path for file in review.files if file.skipped]:
        said.append(f"Listed and not reviewed: {some(unread)}.")
    return said


def described(signal: Signal) -> str:
    place = f"{signal.path}{f':{signal.line}' if signal.line else ''}: " if signal.path else ""
    return f"{place}{signal.message}"


def some(names: Sequence[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
