"""Works out where a change stands: its section of the inbox, the words in its row, and the button that it offers."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum

from reviewd.artifacts.index import IndexEntry
from reviewd.healthcheck.words import counted
from reviewd.inbox.words import soon
from reviewd.pages.labels import label
from reviewd.records.change import Call, ChangeState, RequestedFrom
from reviewd.records.item import ItemState, QueueItem
from reviewd.records.review import ReviewStatus

_POSTED_CALLS = {Call.APPROVE: "approved", Call.COMMENT: "commented", Call.REQUEST_CHANGES: "requested changes"}


class InboxSection(StrEnum):
    """In the order of the page."""

    BACK = "Back since you read it"
    NEEDS = "Needs you"
    UNPOSTED = "Decided, and not posted"
    FAILED = "Failed"
    PAUSED = "Paused"
    RUNNING = "In progress"
    AUTHOR = "Waiting on the author"
    MERGED = "Merged while you were away"
    TERMINAL = "Reviewed from the terminal"
    SKIPPED = "Not reviewed"


class RowButton(Enum):
    REVIEW_NOW = ("Review now", "/review-now")
    RETRY = ("Retry", "/retry")

    def __init__(self, label: str, address: str) -> None:
        self.label = label
        self.address = address


@dataclass(frozen=True)
class RowStatus:
    section: InboxSection
    text: str
    button: RowButton | None = None
    is_progress: bool = False
    """The text tells how far the review has got."""
    is_personal: bool = False
    """The text says that the person's own review is requested."""


def status_of(item: QueueItem | None, entry: IndexEntry | None, now: datetime) -> RowStatus:
    """Combines the queue's item, which tells what the daemon is doing, with the entry, which has the review's state."""
    if not item:
        return _outside_queue(entry)
    # A call says nothing about code that was pushed after it.
    called = entry if entry and entry.call and entry.head == item.change.head else None
    button = _button(item)
    if item.state is ItemState.RUNNING:
        return RowStatus(InboxSection.RUNNING, (item.step or "starting").capitalize(), is_progress=True)
    if item.state is ItemState.PARKED:
        return RowStatus(InboxSection.FAILED, f"Gave up after {counted(item.attempts, 'attempt')}", button)
    if item.state is ItemState.SETTLING and item.settle:
        return RowStatus(InboxSection.RUNNING, f"Pushed; reviewed {soon(item.settle.until, now)}", button)

    has_failed = item.state is ItemState.WAITING and item.fault is not None and not item.fault.pause
    if called and not has_failed and _call_is_last_word(item, called):
        return RowStatus(_section_after_call(item, called), _describe_call(called), button)
    if item.state is ItemState.SKIPPED:
        return RowStatus(InboxSection.SKIPPED, _describe_call(called) if called else item.why, button)
    if item.state is not ItemState.WAITING:
        return _awaiting_call(item, entry, button)

    section = InboxSection.PAUSED if item.fault else InboxSection.RUNNING
    if has_failed:
        section = InboxSection.FAILED
    if called:
        return RowStatus(section, _describe_call(called), button)
    if item.retry and item.retry.holds(now):
        return RowStatus(section, f"Next try {soon(item.retry.until, now)}", button)
    return RowStatus(section, "First in line" if item.wanted else "Waiting for a slot", button, is_progress=item.wanted)


def _outside_queue(entry: IndexEntry | None) -> RowStatus:
    if not entry:
        return RowStatus(InboxSection.TERMINAL, "")
    is_unreviewed = entry.status in (ReviewStatus.MAP_ONLY, ReviewStatus.FAILED)
    section = InboxSection.MERGED if entry.closed else InboxSection.TERMINAL
    button = RowButton.REVIEW_NOW if entry.closed and is_unreviewed else None
    if entry.call and entry.head == entry.change.head:
        return RowStatus(section, _describe_call(entry), button)
    if entry.superseded_call:
        words = _call_in_words(entry.superseded_call.call, is_posted=entry.is_superseded_call_posted)
        ending = "pushed and merged since" if entry.change.state is ChangeState.MERGED else "pushed since"
        return RowStatus(section, f"{words}; {ending}", button)
    return RowStatus(section, "", button)


def _call_is_last_word(item: QueueItem, called: IndexEntry) -> bool:
    """Returns whether no review is on its way. The person can make their call on the diagrams and the diff alone."""
    if item.state in (ItemState.READY, ItemState.DECIDED):
        return True
    return called.status is ReviewStatus.MAP_ONLY and (item.state is ItemState.SKIPPED or item.fault is not None)


def _section_after_call(item: QueueItem, called: IndexEntry) -> InboxSection:
    # An unread review means that the call was made before the models had finished.
    if item.new_replies or not called.read:
        return InboxSection.BACK
    has_forge = item.change.number is not None
    is_unposted = called.unsent or called.unsent_replies or not called.posted
    return InboxSection.UNPOSTED if has_forge and is_unposted else InboxSection.AUTHOR


def _awaiting_call(item: QueueItem, entry: IndexEntry | None, button: RowButton | None) -> RowStatus:
    last_read = entry.last_read if entry else None
    is_back = entry is not None and last_read is not None and (entry.round > 1 or item.new_replies > 0)
    section = InboxSection.BACK if is_back else InboxSection.NEEDS
    if item.behind:
        # Only its first round is made unasked, so the call on that round is the last word until the person asks.
        is_decided = item.state is ItemState.DECIDED and not item.new_replies
        return RowStatus(InboxSection.AUTHOR if is_decided else section, item.why, button)
    if entry and entry.carried_from:
        return RowStatus(section, "Rebased, with no new edits", button)
    if entry and last_read and last_read < entry.round:
        return RowStatus(section, f"Pushed since round {last_read}", button)
    return RowStatus(section, item.why, button, is_personal=item.asked is RequestedFrom.PERSON)


def _describe_call(called: IndexEntry) -> str:
    assert called.call
    words = _call_in_words(called.call, is_posted=called.posted)
    return f"{words}; {counted(called.unsent, 'update')} not posted" if called.posted and called.unsent else words


def _call_in_words(call: Call, *, is_posted: bool) -> str:
    return f"You {_POSTED_CALLS[call]}" if is_posted else f"Your call: {label(call).lower()}"


def _button(item: QueueItem) -> RowButton | None:
    has_failed = item.fault is not None and not item.fault.pause
    is_partial = item.partial and not item.behind and item.state in (ItemState.READY, ItemState.DECIDED)
    if has_failed or is_partial:
        return RowButton.RETRY
    if item.behind and not (item.wanted or item.unreviewable or item.fault):
        return RowButton.REVIEW_NOW
    return None
