"""The inbox's rows: the queue joined with the index, and grouped by what each change needs from the person."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.errors import Failure
from reviewd.inbox.status import InboxSection, RowStatus, status_of
from reviewd.records.change import Change, ChangeState, RequestedFrom
from reviewd.records.item import ItemState, QueueItem
from reviewd.stages.context import StageContext

KEEP_UNREAD_FOR = timedelta(days=30)
"""How long a change that is not in the queue stays in the inbox if it is not read."""
KEEP_MERGED_FOR = timedelta(days=3)
"""How long a merged change stays even if it has been read. It covers a long weekend."""

WAITING_FOR_PERSON = (InboxSection.BACK, InboxSection.NEEDS)


@dataclass(frozen=True)
class InboxRow:
    """A change that is in the queue, or has a page, or both."""

    change: Change
    item: QueueItem | None
    entry: IndexEntry | None
    now: datetime

    @cached_property
    def status(self) -> RowStatus:
        return status_of(self.item, self.entry, self.now)

    @property
    def unread(self) -> bool:
        return bool(self.entry and not self.entry.read) or bool(self.item and self.item.new_replies)

    @property
    def since(self) -> datetime:
        """The time from which its age is counted: its last push if it is back, else its opening or its closing."""
        if self.item:
            return self.item.head_seen_at if self.item.round > 1 else self.change.created_at
        return self.change.closed_at or (self.entry.finished_at if self.entry else self.change.updated_at)


class InboxListing:
    """The queue and the index as they were at one moment."""

    def __init__(self, context: StageContext) -> None:
        self._now = context.clock()
        self.entries = index_of(context.home).entries()
        self.items: dict[str, QueueItem] = {}
        self.problem: str | None = None
        """Why the open changes cannot be shown."""
        try:
            self.items = {item.key: item for item in context.queue.items()}
        except Failure as failure:
            self.problem = str(failure)

    def row(self, key: str) -> InboxRow | None:
        item, entry = self.items.get(key), self.entries.get(key)
        known = item or entry
        return InboxRow(known.change, item, entry, self._now) if known else None

    def rows(self, keys: list[str]) -> list[InboxRow]:
        return [row for row in map(self.row, keys) if row]

    @cached_property
    def sections(self) -> dict[InboxSection, list[InboxRow]]:
        """The rows of each section that has any."""
        recent_keys = [key for key, entry in self.entries.items() if key not in self.items and self._is_recent(entry)]
        recent = sorted(self.rows(recent_keys), key=lambda row: row.since, reverse=True)
        found = defaultdict(list)
        for row in self.rows(list(self.items)) + recent:
            found[row.status.section].append(row)
        for section in WAITING_FOR_PERSON:
            found[section].sort(key=_personal_first)
        found[InboxSection.RUNNING].sort(key=lambda row: not (row.item and row.item.state is ItemState.RUNNING))
        return {section: found[section] for section in InboxSection if found[section]}

    @property
    def waiting(self) -> int:
        """How many changes wait for the person."""
        return sum(len(self.sections.get(section, ())) for section in WAITING_FOR_PERSON)

    @property
    def unfinished(self) -> bool:
        """Whether any review has failed, is paused or is in progress."""
        return bool(self.sections.keys() & {InboxSection.FAILED, InboxSection.PAUSED, InboxSection.RUNNING})

    def _is_recent(self, entry: IndexEntry) -> bool:
        """Returns whether a change that is not in the queue is still listed."""
        if not entry.closed:
            return not entry.read and entry.finished_at > self._now - KEEP_UNREAD_FOR and not self.problem
        if entry.change.state is not ChangeState.MERGED:
            return False
        merged_at = entry.change.closed_at or entry.change.updated_at
        if entry.read:
            return merged_at > self._now - KEEP_MERGED_FOR
        # A change that merged before its repository was first seen counts from the day on which it got its page.
        return max(merged_at, entry.finished_at) > self._now - KEEP_UNREAD_FOR


def _personal_first(row: InboxRow) -> tuple[bool, bool, datetime]:
    asked = row.item.asked if row.item else None
    return asked is not RequestedFrom.PERSON, asked is not RequestedFrom.TEAM, row.since
