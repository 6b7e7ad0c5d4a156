"""An open change in the queue, and how far the daemon has got with reviewing it."""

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
    """Like `ready`, and the change's `ReviewState` has a call. `moves.with_call` copies that here."""
    PARKED = "parked"


class Wait(Record):
    """A span of time during which an item is not reviewed."""

    since: AwareDatetime
    until: AwareDatetime

    @classmethod
    def of(cls, span: timedelta, now: datetime) -> Self:
        return cls(since=now, until=now + span)

    def holds(self, now: datetime) -> bool:
        """Returns whether the wait is still on. Setting the clock back ends it, so that it is not prolonged."""
        return self.since <= now < self.until


class Revision(Record):
    """What one round reviews: a head, and the name of its target. The target's tip does not count."""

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
    """One open change, as `queue.json` stores it."""

    change: Change
    """As last seen, without its description: every transaction reads every item."""
    state: ItemState = ItemState.WAITING
    head_seen_at: AwareDatetime
    observation: str | None = None

    asked: RequestedFrom | None = None
    """Whose review was requested. It is kept after the person has reviewed, when the forge drops the request."""
    added: bool = False
    """The person named it, so it is tracked whatever the sources say."""
    wanted: bool = False
    """The person asked for a review now."""
    backlog: bool = False
    """It was already open at the first sight of its repository, is not among the newest, and has not moved since."""
    once: bool = False
    """Only its first round is made unasked."""
    skip: Skip | None = None
    not_owned: str | None = None
    """Stands for the revision and the settings under which none of its files were found to be the person's."""
    unreviewable: str | None = None
    """Why there is nothing to review at this head."""

    mapped: Revision | None = None
    reviewed: Revision | None = None
    round: int = 0
    """The latest round that models have reviewed."""
    partial: bool = False
    """That round left something out, so the person may ask for it again."""

    target_rewritten: bool = False
    """Since that round, the target has lost commits that the head has, so the same head has a larger diff."""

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
        """Whether no reviewed round covers the present head and target."""
        reviewed = self.reviewed
        if self.target_rewritten:
            return True
        return reviewed is None or (reviewed.head, reviewed.target) != (self.change.head, self.change.target)

    @property
    def has_last_review(self) -> bool:
        """Whether no further round is made unless the person asks, or the author pushes."""
        return not self.behind or (self.once and self.reviewed is not None)

    @property
    def why(self) -> str:
        """Why it is in the queue, or why it is not being reviewed."""
        if self.state is ItemState.SKIPPED:
            return self.unreviewable or (self.skip.reason if self.skip else "")
        if self.wanted:
            return "You asked for a review now"
        if self.reviewed and self.behind:
            was_pushed = self.reviewed.head != self.change.head
            return "Pushed since its last review" if was_pushed else "Its target has changed"
        if self.asked is RequestedFrom.PERSON:
            return "Your review is requested"
        if self.asked:
            return "Your team's review is requested"
        if self.added:
            return "You added it"
        return "You wrote it" if self.change.by_person else "Open in a repository that you watch"

    def at(self, now: datetime) -> Self:
        """Returns the item with the state that its fields imply at `now`. Only a move ends `running` or `parked`."""
        state = self.state if self.state in (ItemState.RUNNING, ItemState.PARKED) else self._idle_state(now)
        return self if state is self.state else self.but(state=state)

    def claimable(self, now: datetime) -> bool:
        return self.state is ItemState.WAITING and not (self.retry and self.retry.holds(now))

    def _idle_state(self, now: datetime) -> ItemState:
        if self.wanted:
            return ItemState.WAITING
        if self.has_last_review:
            return ItemState.DECIDED if self.state is ItemState.DECIDED else ItemState.READY
        if self.skip or self.unreviewable:
            return ItemState.SKIPPED
        return ItemState.SETTLING if self.settle and self.settle.holds(now) else ItemState.WAITING
