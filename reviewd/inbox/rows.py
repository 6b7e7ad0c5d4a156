"""The inbox's rows: the queue joined with the index, and grouped by what each change needs from the person."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from reviewd.artifacts.index import IndexEntry, index_of
from reviewd.errors import Failure
from reviewd.inbox.stacks import Stacks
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
    layer: tuple[int, int] | None = None
    """In a stack: its layer from the bottom, and the number of layers."""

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
        item = self.items.get(key)
        entry = self.entries.get(key)
        if item and entry and entry.new_replies not in (None, item.new_replies):
            item = item.but(new_replies=entry.new_replies or 0)
        known = item or entry
        return InboxRow(known.change, item, entry, self._now, self.stacks.position(key)) if known else None

    @cached_property
    def stacks(self) -> Stacks:
        return Stacks(item.change for item in self.items.values())

    def next_waiting(self, key: str) -> InboxRow | None:
        """Returns the change that waits for the person after this one, and after the last one the first.

        The order ignores the sections, because reading a change can move it to another.
        """
        rows = [row for section in WAITING_FOR_PERSON for row in self.sections.get(section, ()) if row.entry]
        others = [row for row in rows if row.change.key != key]
        ordered = self._stacked(sorted([*others, *self.rows([key])], key=_personal_first))
        index = next((index for index, row in enumerate(ordered) if row.change.key == key), -1)
        return ordered[(index + 1) % len(ordered)] if others else None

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
    def listed_sections(self) -> dict[InboxSection, list[InboxRow]]:
        """Like `sections`, but each stack is whole and in order, in the first section that has one of its layers."""
        section_of_stack: dict[str, InboxSection] = {}
        listed = defaultdict(list)
        for section, rows in self.sections.items():
            for row in rows:
                listed[section_of_stack.setdefault(self.stacks.bottom(row.change.key), section)].append(row)
        return {section: self._stacked(listed[section]) for section in InboxSection if section in listed}

    @property
    def waiting(self) -> int:
        """How many changes wait for the person."""
        return sum(len(self.sections.get(section, ())) for section in WAITING_FOR_PERSON)

    @property
    def unfinished(self) -> bool:
        """Whether any review has failed, is paused or is in progress."""
        return bool(self.sections.keys() & {InboxSection.FAILED, InboxSection.PAUSED, InboxSection.RUNNING})

    def _stacked(self, rows: list[InboxRow]) -> list[InboxRow]:
        by_key = {row.change.key: row for row in rows}
        return [by_key[key] for key in self.stacks.in_order(list(by_key))]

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


def _personal_first(row: InboxRow) -> tuple[bool, bool, datetime, int, str]:
    asked = row.item.asked if row.item else None
    return (
        asked is not RequestedFrom.PERSON,
        asked is not RequestedFrom.TEAM,
        row.since,
        row.change.number or 0,
        row.change.key,
    )
