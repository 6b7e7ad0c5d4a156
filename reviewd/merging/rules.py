"""The rules that keep a reviewed change from merging. They only read the stored review and the forge's data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from reviewd.artifacts import ChangeStore
from reviewd.engine.conclusion import recommend
from reviewd.forges.writers.controls.interface import ReviewVote
from reviewd.records.change import Call, Change
from reviewd.records.decision import Channel
from reviewd.records.finding import Signal
from reviewd.records.review import Review, ReviewStatus
from reviewd.records.state import MadeCall
from reviewd.signals import SignalName, history, paths, secrets, wording
from reviewd.signals.patterns import Patterns

MAX_NAMED = 5


@dataclass
class MergeCandidate:
    """An open change whose current head has been reviewed."""

    change: Change
    review: Review
    change_store: ChangeStore
    votes: Sequence[ReviewVote]

    @cached_property
    def signals(self) -> list[Signal]:
        """The review's signals.

        Those of the title, description and labels are computed again, because these can be edited without a new
        round. Secrets in earlier commits are left out, because they depend on the merge method.
        """
        read_again = (SignalName.SECRET, SignalName.IN_PROGRESS)
        kept = [signal for signal in self.review.signals if signal.path or signal.check not in read_again]
        kept = [signal for signal in kept if not history.is_removed_secret(signal)]
        return [*secrets.in_description(self.change), *wording.in_description(self.change), *kept]

    @cached_property
    def last_call(self) -> ReviewVote | None:
        """The person's latest call, made in reviewd or on the forge. Calls made on the forge are read from it."""
        calls = [made for made in self.change_store.state(self.review.round).calls if made.via is not Channel.FORGE]
        in_reviewd = [
            ReviewVote("", True, made.call, self._head_of(made), made.at.replace(microsecond=0)) for made in calls[-1:]
        ]
        on_forge = [self._discount_if_diff_changed(vote) for vote in self.votes if vote.by_person]
        return max(reversed(in_reviewd + on_forge), key=lambda vote: vote.at, default=None)

    @property
    def call(self) -> Call | None:
        """The person's call on the current head."""
        return self.last_call.call if self.last_call and self.last_call.head == self.change.head else None

    @property
    def objectors(self) -> list[str]:
        """The colleagues whose latest review requests changes."""
        latest = {vote.by: vote.call for vote in self.votes if not vote.by_person}
        return [name for name, call in latest.items() if call is Call.REQUEST_CHANGES]

    @property
    def about(self) -> str:
        """The journal key of this change at this head."""
        return f"#{self.change.number} {self.change.head}"

    @property
    def fields(self) -> dict[str, object]:
        """The fields that every journal entry about this change has."""
        change = self.review.change
        return {"number": change.number, "title": change.title, "head": change.head, "round": self.review.round}

    def _head_of(self, made: MadeCall) -> str:
        """Returns a call's head, or an empty string if its round is damaged or had another diff."""
        review = self.change_store.readable_review(made.round)
        return (made.head or "") if review and self._has_same_diff(review) else ""

    def _discount_if_diff_changed(self, vote: ReviewVote) -> ReviewVote:
        """Returns the vote, without its head if it was cast when that head had another diff."""
        rounds = self.change_store.readable_reviews()
        had_another_diff = any(review.head == vote.head and not self._has_same_diff(review) for review in rounds)
        # Forges give whole seconds, so a vote in the round's own second may have come before it.
        is_stale = had_another_diff and vote.at <= self.review.finished_at
        return ReviewVote(vote.by, True, vote.call, "", vote.at) if is_stale else vote

    def _has_same_diff(self, other: Review) -> bool:
        """Returns whether another round of the same head compared it with the same base, for the same target."""
        return (other.base, other.change.target) == (self.review.base, self.change.target)


def in_progress_signals(candidate: MergeCandidate) -> list[Signal]:
    """Returns the signals that say that the change is unfinished."""
    return [signal for signal in candidate.signals if signal.check == SignalName.IN_PROGRESS]


def blockers(candidate: MergeCandidate) -> Iterator[str]:
    """Yields the reasons not to merge that the person's approval does not override."""
    if candidate.review.status is not ReviewStatus.COMPLETE:
        yield f"Its review is partial. {' '.join(candidate.review.gaps)}".strip()
    yield from paths.unread_source(candidate.review)
    for signal in candidate.signals:
        if signal.check == SignalName.SECRET:
            yield describe_signal(signal)
        elif signal.risky and not (signal.justification and signal.justification.justified):
            second = signal.justification.reason if signal.justification else "No second review has answered it."
            yield f"Not justified: {describe_signal(signal)} {second}"


def approval_reasons(candidate: MergeCandidate) -> Iterator[str]:
    """Yields the reasons why the change can merge only with the person's approval."""
    if candidate.change.from_fork:
        yield "It comes from a fork."
    rules = Patterns(paths.BUILT_IN[paths.REVIEW_RULES].split())
    paths_touched = [path for file in candidate.review.files for path in (file.path, file.old_path) if path]
    if touched := [path for path in paths_touched if path in rules]:
        yield f"It changes review rules: {join_names(touched)}."
    if candidate.last_call and candidate.last_call.call is Call.REQUEST_CHANGES:
        yield "You asked for changes, and have not approved it since."
    review = candidate.review
    recommendation, rationale = review.recommendation, review.rationale
    if any(map(history.is_removed_secret, review.signals)):
        # Only a squash gets this far with such a secret, and it leaves the secret behind.
        recommendation, rationale = recommend(review.but(signals=candidate.signals))
    if recommendation is not Call.APPROVE:
        yield f"Its review does not pass it. {rationale}"


def merge_notes(candidate: MergeCandidate) -> list[str]:
    """Returns what the person is told about a merged change: the rationale, the signals and the skipped files."""
    review = candidate.review
    notes = [f"Round {review.round}: {review.rationale}"]
    for signal in candidate.signals:
        second = f" Second review: {signal.justification.reason}" if signal.justification else ""
        notes.append(f"{describe_signal(signal)}{second}")
    if unread := [file.path for file in review.files if file.skipped]:
        notes.append(f"Listed and not reviewed: {join_names(unread)}.")
    return notes


def describe_signal(signal: Signal) -> str:
    """Returns a signal's message, after its file and line if it has them."""
    if not signal.path:
        return signal.message
    place = f"{signal.path}:{signal.line}" if signal.line else signal.path
    return f"{place}: {signal.message}"


def join_names(names: Sequence[str]) -> str:
    """Joins the first few names with commas, and counts the rest."""
    rest = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {rest} more" if rest > 0 else "")
