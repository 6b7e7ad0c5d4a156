"""The inbox's sections: the queue and the index, sorted by what each change asks of the person."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.errors import Failure
from reviewd.records.change import Change, ChangeState, RequestedFrom
from reviewd.records.item import ItemState, QueueItem
from reviewd.records.review import ReviewStatus
from reviewd.stages.context import StageContext

NEWS_FOR = timedelta(days=30)
"""How long a change that is not in the queue stays in the inbox, if it is not read."""
LONG_WEEKEND = timedelta(days=3)
"""How long one that has merged stays, even if it has been read."""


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


@dataclass(frozen=True)
class InboxRow:
    """A change that is in the queue, or has a page, or both."""

    change: Change
    item: QueueItem | None
    entry: IndexEntry | None

    @property
    def unread(self) -> bool:
        return bool(self.entry and not self.entry.read) or bool(self.item and self.item.new_replies)

    @property
    def current(self) -> IndexEntry | None:
        """The latest round, unless the author has pushed since."""
        return self.entry if self.entry and self.entry.head == self.change.head else None

    @property
    def since(self) -> datetime:
        """What its age is counted from: its last push if it is back, else its opening or its closing."""
        if self.item:
            return self.item.head_seen_at if self.item.round > 1 else self.change.created_at
        return self.change.closed_at or (self.entry.finished_at if self.entry else self.change.updated_at)


class InboxListing:
    def __init__(self, context: StageContext) -> None:
        self._now = context.clock()
        self.entries = index_of(context.home).entries()
        self.problem: str | None = None
        """Why the open changes cannot be shown."""
        try:
            self.items = {item.key: item for item in context.queue.items()}
        except Failure as failure:
            self.items, self.problem = {}, str(failure)

    def row(self, entry: IndexEntry) -> InboxRow:
        item = self.items.get(entry.change.key)
        return InboxRow(item.change if item else entry.change, item, entry)

    @cached_property
    def sections(self) -> dict[InboxSection, list[InboxRow]]:
        """Without the empty ones."""
        found = defaultdict(list)
        for item in self.items.values():
            row = InboxRow(item.change, item, self.entries.get(item.key))
            found[_section(item, row)].append(row)
        for section in (InboxSection.BACK, InboxSection.NEEDS):
            found[section].sort(key=_personal_first)
        found[InboxSection.RUNNING].sort(key=lambda row: not (row.item and row.item.state is ItemState.RUNNING))
        for row in self._news():
            found[InboxSection.MERGED if row.entry and row.entry.closed else InboxSection.TERMINAL].append(row)
        return {section: found[section] for section in InboxSection if found[section]}

    @property
    def waiting(self) -> int:
        """How many changes wait for the person."""
        return sum(len(self.sections.get(each, ())) for each in (InboxSection.BACK, InboxSection.NEEDS))

    @property
    def unfinished(self) -> bool:
        return any(each in self.sections for each in (InboxSection.FAILED, InboxSection.PAUSED, InboxSection.RUNNING))

    def _news(self) -> list[InboxRow]:
        """The pages that the queue does not list and that are still news, newest first."""
        oldest, lately = self._now - NEWS_FOR, self._now - LONG_WEEKEND

        def is_news(entry: IndexEntry) -> bool:
            if not entry.closed:
                return not entry.read and entry.finished_at > oldest and not self.problem
            merged_at = entry.change.closed_at or entry.change.updated_at
            # What had merged before a repository was first seen is news from the day on which it got its page.
            recent = merged_at > lately if entry.read else max(merged_at, entry.finished_at) > oldest
            return recent and entry.change.state is ChangeState.MERGED

        rows = (self.row(entry) for key, entry in self.entries.items() if is_news(entry) and key not in self.items)
        return sorted(rows, key=lambda row: row.since, reverse=True)


def _section(item: QueueItem, row: InboxRow) -> InboxSection:
    if item.state is ItemState.PARKED or (item.state is ItemState.WAITING and item.fault and not item.fault.pause):
        return InboxSection.FAILED
    # The person can make their call on the diagrams and the diff alone, and the queue knows only of reviewed rounds.
    called = bool(row.current and row.current.call and row.current.status is ReviewStatus.MAP_ONLY)
    if item.state is ItemState.DECIDED and row.current and row.current.call and not row.current.read:
        return InboxSection.BACK  # The call was made before the models had finished.
    if item.state is ItemState.DECIDED or (called and (item.state is ItemState.SKIPPED or item.fault)):
        unposted = row.current and row.current.call and not row.current.posted and item.change.number
        return InboxSection.BACK if item.new_replies else InboxSection.UNPOSTED if unposted else InboxSection.AUTHOR
    if item.state is ItemState.READY:
        returned = row.entry and row.entry.last_read and (row.entry.round > 1 or item.new_replies)
        return InboxSection.BACK if returned else InboxSection.NEEDS
    if item.state is ItemState.SKIPPED:
        return InboxSection.SKIPPED
    return InboxSection.PAUSED if item.state is ItemState.WAITING and item.fault else InboxSection.RUNNING


def _personal_first(row: InboxRow) -> tuple[bool, bool, datetime]:
    asked = row.item and row.item.asked
    return asked is not RequestedFrom.PERSON, asked is not RequestedFrom.TEAM, row.since
