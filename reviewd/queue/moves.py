"""What can happen to an item. Each move takes an item and returns the next; none touches a file."""

from datetime import datetime, timedelta

from reviewd.errors import Cause
from reviewd.records.change import Change, RequestedFrom
from reviewd.records.item import ItemState, QueueItem, Revision, Wait
from reviewd.records.outcome import Fault
from reviewd.records.review import Review, ReviewStatus

BACK_OFF = (timedelta(minutes=2), timedelta(minutes=15))
"""After the first failure and the second. The third parks the item."""
FIRST_PAUSE = timedelta(minutes=1)
LONGEST_PAUSE = timedelta(minutes=30)

STOPS_ALL = frozenset({Cause.NO_MODEL, Cause.MODEL_RETIRED, Cause.BAD_KEY, Cause.NO_CREDIT, Cause.DAY_CAP})
"""Pauses that every other item would run into as well."""


def priority(item: QueueItem) -> tuple[bool, bool, bool, bool, datetime]:
    """Sorts into claim order: asked for now, returning, personal requests, team requests, then the oldest."""
    personal, team = item.asked is RequestedFrom.PERSON, item.asked is RequestedFrom.TEAM
    return not item.wanted, item.reviewed is None, not personal, not team, item.change.created_at


def found(change: Change, now: datetime) -> QueueItem:
    return QueueItem(change=change.but(description=""), head_seen_at=now, asked=change.asked)


def seen(item: QueueItem, change: Change, now: datetime, settle: timedelta) -> QueueItem:
    """Take in what the forge says now."""
    before = item.change
    asked = RequestedFrom.PERSON if item.asked is RequestedFrom.PERSON else change.asked or item.asked
    item = item.but(change=change.but(description=""), asked=asked, backlog=item.backlog and not asked)
    if change.head != before.head:
        returning = item.reviewed is not None or item.state is ItemState.RUNNING
        return _moved(item, now).but(settle=Wait.of(settle, now) if returning else None)
    return _moved(item, now) if change.target != before.target else item


def replied(item: QueueItem, replies: int, comments: int) -> QueueItem:
    """Others have written `replies` comments in all, at a time when the forge counts `comments`."""
    new = 0 if item.replies is None else max(replies - item.replies, 0)
    return item.but(new_replies=item.new_replies + new, replies=replies, counted=comments)


def wanted(item: QueueItem) -> QueueItem:
    """The person asks for a review now. There is none to make of a head that has a complete one."""
    return retried(item).but(wanted=item.behind or item.partial, backlog=False)


def retried(item: QueueItem) -> QueueItem:
    state = ItemState.WAITING if item.state is ItemState.PARKED else item.state
    return item.but(state=state, fault=None, retry=None, attempts=0, pauses=0, unreviewable=None)


def resumed(item: QueueItem) -> QueueItem:
    """End a pause. Its fault stays on show until the next attempt tells whether it still holds."""
    return item.but(retry=None, pauses=0) if item.fault and item.fault.pause else item


def claimed(item: QueueItem, now: datetime) -> QueueItem:
    return item.but(state=ItemState.RUNNING, claimed_at=now, step=None, retry=None)


def released(item: QueueItem) -> QueueItem:
    return item.but(state=ItemState.WAITING, claimed_at=None, step=None) if item.state is ItemState.RUNNING else item


def reviewed(item: QueueItem, review: Review) -> QueueItem:
    """A round has been filed. If the head has moved on meanwhile, the item waits again."""
    if review.round < item.round:
        return item
    revision = Revision(head=review.head, target=review.change.target)
    # The person's call stands if the author changed nothing.
    decided = item.decided and (review.round == item.round or review.carried_from is not None)
    item = retried(item).but(reviewed=revision, mapped=revision, round=review.round, decided=decided, backlog=False)
    return item.but(wanted=item.wanted and item.behind, partial=review.status is ReviewStatus.PARTIAL)


def failed(item: QueueItem, fault: Fault, now: datetime) -> QueueItem:
    item = item.but(fault=fault, attempts=item.attempts + 1, pauses=0, mapped=item.revision)
    if item.attempts > len(BACK_OFF):
        return item.but(state=ItemState.PARKED, retry=None)
    return item.but(retry=Wait.of(BACK_OFF[item.attempts - 1], now))


def paused(
    item: QueueItem, fault: Fault, now: datetime, sweep: timedelta, retry_after: timedelta | None = None
) -> QueueItem:
    """Unless the other side has said how long to wait, a pause lasts no longer than the time between two sweeps."""
    span = min(FIRST_PAUSE * 2 ** min(item.pauses, 10), LONGEST_PAUSE, sweep)
    return item.but(fault=fault, pauses=item.pauses + 1, retry=Wait.of(retry_after or span, now))


def unreviewable(item: QueueItem, reason: str) -> QueueItem:
    return retried(item).but(unreviewable=reason, wanted=False)


def _moved(item: QueueItem, now: datetime) -> QueueItem:
    """A new head or target starts with a clean slate, though a pause is no fault of the old one."""
    # Back at the reviewed head, with another head's page on top: a round is carried over to bring the review back.
    undone = not item.behind and item.mapped != item.revision
    item = item.but(head_seen_at=now, backlog=False, wanted=undone or (item.wanted and item.behind))
    return item.but(attempts=0) if item.fault and item.fault.pause else retried(item)
