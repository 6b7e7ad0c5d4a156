"""The state changes of a queue item, as pure functions.

Each is named for the event that it applies: `failed(item, ...)` returns the item as it is after a failure.
"""

from datetime import datetime, timedelta

from reviewd.errors import Cause
from reviewd.records.change import Change, RequestedFrom
from reviewd.records.item import ItemState, QueueItem, Revision, Wait
from reviewd.records.outcome import Fault
from reviewd.records.review import Review, ReviewStatus

BACK_OFF = (timedelta(minutes=2), timedelta(minutes=15))
"""The waits after the first and the second failure. The third failure parks the item."""
FIRST_PAUSE = timedelta(minutes=1)
LONGEST_PAUSE = timedelta(minutes=30)

STOPS_ALL = frozenset({Cause.NO_MODEL, Cause.MODEL_RETIRED, Cause.BAD_KEY, Cause.NO_CREDIT, Cause.DAY_CAP})
"""The causes of a pause that every other item would meet as well."""


def priority(item: QueueItem) -> tuple[bool, bool, bool, bool, datetime]:
    """The sort key of claim order: asked for now, reviewed before, personal requests, team requests, oldest."""
    personal = item.asked is RequestedFrom.PERSON
    team = item.asked is RequestedFrom.TEAM
    return not item.wanted, item.reviewed is None, not personal, not team, item.change.created_at


def found(change: Change, now: datetime) -> QueueItem:
    """Returns the item for a change that is new to the queue."""
    return QueueItem(change=change.but(description=""), head_seen_at=now, asked=change.asked)


def seen(item: QueueItem, change: Change, now: datetime, settle: timedelta) -> QueueItem:
    """Updates the item from `change`, the forge's current description of it."""
    before = item.change
    # A request is remembered after the forge has dropped it, and a personal one outranks a team's.
    asked = RequestedFrom.PERSON if item.asked is RequestedFrom.PERSON else change.asked or item.asked
    item = item.but(change=change.but(description=""), asked=asked, backlog=item.backlog and not asked)
    if change.head != before.head:
        is_re_review = item.reviewed is not None or item.state is ItemState.RUNNING
        return _revision_changed(item, now).but(settle=Wait.of(settle, now) if is_re_review else None)
    return _revision_changed(item, now) if change.target != before.target else item


def replied(item: QueueItem, replies: int, comments: int) -> QueueItem:
    """Records that others have written `replies` comments in all, while `Change.comments` was `comments`."""
    new = 0 if item.replies is None else max(replies - item.replies, 0)
    return item.but(new_replies=item.new_replies + new, replies=replies, counted=comments)


def wanted(item: QueueItem) -> QueueItem:
    """Records the person's request for a review now. It has no effect on a head that has a complete review."""
    return retried(item).but(wanted=item.behind or item.partial, backlog=False)


def target_rewritten(item: QueueItem) -> QueueItem:
    return item.but(target_rewritten=True)


def retried(item: QueueItem) -> QueueItem:
    """Clears the item's fault, wait and count of attempts."""
    state = ItemState.WAITING if item.state is ItemState.PARKED else item.state
    return item.but(state=state, fault=None, retry=None, attempts=0, pauses=0, unreviewable=None)


def resumed(item: QueueItem) -> QueueItem:
    """Ends a pause. Its fault stays visible until the next attempt shows whether it still applies."""
    return item.but(retry=None, pauses=0) if item.fault and item.fault.pause else item


def claimed(item: QueueItem, now: datetime) -> QueueItem:
    return item.but(state=ItemState.RUNNING, claimed_at=now, step=None, retry=None)


def released(item: QueueItem) -> QueueItem:
    return item.but(state=ItemState.WAITING, claimed_at=None, step=None) if item.state is ItemState.RUNNING else item


def reviewed(item: QueueItem, review: Review) -> QueueItem:
    """Records a stored round. If the head has moved since that round began, the item waits again."""
    if review.round < item.round:
        return item
    item = item.but(target_rewritten=False)
    revision = Revision(head=review.head, target=review.change.target)
    if review.round > item.round:
        item = with_call(item, has_call=False)
    item = retried(item).but(reviewed=revision, mapped=revision, round=review.round, backlog=False)
    return item.but(wanted=item.wanted and item.behind, partial=review.status is ReviewStatus.PARTIAL)


def with_call(item: QueueItem, *, has_call: bool) -> QueueItem:
    """Copies from the change's state whether the person has made their call on the item's round."""
    if item.state in (ItemState.RUNNING, ItemState.PARKED) or item.wanted or not item.has_last_review:
        return item.but(state=ItemState.READY) if item.state is ItemState.DECIDED else item
    return item.but(state=ItemState.DECIDED if has_call else ItemState.READY)


def failed(item: QueueItem, fault: Fault, now: datetime) -> QueueItem:
    item = item.but(fault=fault, attempts=item.attempts + 1, pauses=0, mapped=item.revision)
    # A request that a model has declined would only be declined again.
    if item.attempts > len(BACK_OFF) or fault.cause is Cause.DECLINED:
        return item.but(state=ItemState.PARKED, retry=None)
    return item.but(retry=Wait.of(BACK_OFF[item.attempts - 1], now))


def paused(
    item: QueueItem, fault: Fault, now: datetime, longest: timedelta, retry_after: timedelta | None = None
) -> QueueItem:
    """Waits for `retry_after` if the server gave one. Otherwise each pause in a row doubles, up to `longest`."""
    span = min(FIRST_PAUSE * 2 ** min(item.pauses, 10), LONGEST_PAUSE, longest)
    return item.but(fault=fault, pauses=item.pauses + 1, retry=Wait.of(retry_after or span, now))


def unreviewable(item: QueueItem, reason: str) -> QueueItem:
    return retried(item).but(unreviewable=reason, wanted=False)


def _revision_changed(item: QueueItem, now: datetime) -> QueueItem:
    """Clears the failures of the old head or target. A pause continues, because the revision did not cause it."""
    # If a push returns to the reviewed head, the latest page may show another head. A new round is then wanted,
    # which carries the review over.
    returned = not item.behind and item.mapped != item.revision
    item = item.but(head_seen_at=now, backlog=False, wanted=returned or (item.wanted and item.behind))
    return item.but(attempts=0) if item.fault and item.fault.pause else retried(item)
