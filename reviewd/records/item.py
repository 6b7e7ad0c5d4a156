"""An open change in the queue: where its review stands, and what the inbox says about it."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from pydantic import AwareDatetime

from reviewd.records.base import Record
from reviewd.records.change import Change, RequestedFrom
from reviewd.records.outcome import Fault


class ItemState(StrEnum):
    SKIPPED = "skipped"
    SETTLING = "settling"
    WAITING = "waiting"
    RUNNING = "running"
    READY = "ready"
    DECIDED = "decided"
    PARKED = "parked"


class Wait(Record):
    since: AwareDatetime
    until: AwareDatetime

    @classmethod
    def of(cls, span: timedelta, now: datetime) -> Self:
        return cls(since=now, until=now + span)

    def holds(self, now: datetime) -> bool:
        """A clock that is set back ends the wait, which would otherwise last for as long as the jump."""
        return self.since <= now < self.until


class Revision(Record):
    """What one round reviews. The target's tip is no part of it."""

    head: str
    target: str

    @classmethod
    def of(cls, change: Change) -> Self:
        return cls(head=change.head, target=change.target)


class Skip(Record):
    """Why a change is not reviewed unless the person asks."""

    reason: str
    mapped: bool = False
    """It still gets a page with its diagrams."""


class QueueItem(Record):
    change: Change
    """As last seen, without its description: every transaction reads every item."""
    state: ItemState = ItemState.WAITING
    head_seen_at: AwareDatetime
    observation: str | None = None

    asked: RequestedFrom | None = None
    """Outlasts the request, which the forge drops once the person has reviewed."""
    added: bool = False
    """The person named it, so it is tracked whatever the sources say."""
    wanted: bool = False
    """The person asked for a review now."""
    backlog: bool = False
    """It was already open at the first sight of its repository, is not among the newest, and has not moved since."""
    once: bool = False
    """Only its first round is made unasked."""
    skip: Skip | None = None
    unreviewable: str | None = None
    """Why there is nothing to review at this head."""

    mapped: Revision | None = None
    reviewed: Revision | None = None
    round: int = 0
    """The latest that models have reviewed."""
    partial: bool = False
    """That round left something out, so the person may ask for it again."""
    decided: bool = False

    new_replies: int = 0
    replies: int | None = None
    """How many comments others had written when they were last counted."""
    counted: int | None = None
    """`change.comments` at that time. None until the discussion has been read since the latest round."""

    step: str | None = None
    claimed_at: datetime | None = None
    settle: Wait | None = None
    retry: Wait | None = None
    fault: Fault | None = None
    """What stopped the last attempt."""
    attempts: int = 0
    pauses: int = 0

    @property
    def key(self) -> str:
        return self.change.key

    @property
    def revision(self) -> Revision:
        return Revision.of(self.change)

    @property
    def behind(self) -> bool:
        """No round covers the present head and target."""
        reviewed = self.reviewed
        return reviewed is None or (reviewed.head, reviewed.target) != (self.change.head, self.change.target)

    @property
    def why(self) -> str:
        """Why it is on the board, or why it is not being reviewed."""
        if self.state is ItemState.SKIPPED:
            return self.unreviewable or (self.skip.reason if self.skip else "")
        if self.wanted:
            return "You asked for a review now"
        if self.reviewed and self.behind:
            return (
                "Pushed since its last review" if self.reviewed.head != self.change.head else "Its target has changed"
            )
        if self.asked:
            return (
                "Your review is requested" if self.asked is RequestedFrom.PERSON else "Your team's review is requested"
            )
        if self.added:
            return "You added it"
        return "You wrote it" if self.change.by_person else "Open in a repository that you watch"

    def at(self, now: datetime) -> Self:
        """With the state that follows from the facts. Only an act takes an item out of `running` or `parked`."""
        state = self.state if self.state in (ItemState.RUNNING, ItemState.PARKED) else self._resting(now)
        return self if state is self.state else self.but(state=state)

    def claimable(self, now: datetime) -> bool:
        return self.state is ItemState.WAITING and not (self.retry and self.retry.holds(now))

    def _resting(self, now: datetime) -> ItemState:
        if self.wanted:
            return ItemState.WAITING
        if not self.behind or (self.once and self.reviewed):
            return ItemState.DECIDED if self.decided else ItemState.READY
        if self.skip or self.unreviewable:
            return ItemState.SKIPPED
        return ItemState.SETTLING if self.settle and self.settle.holds(now) else ItemState.WAITING
