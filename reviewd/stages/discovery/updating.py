"""Applies to the queue what was read from the sources."""

from collections import Counter

from reviewd.config.sources import Source
from reviewd.errors import Cause
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState, Repo
from reviewd.records.item import QueueItem, Revision
from reviewd.stages import recovery, tracking
from reviewd.stages.context import StageContext
from reviewd.stages.discovery import skips
from reviewd.stages.discovery.reading import SourceUpdate

ENDED_BY_AN_ANSWER = frozenset({Cause.BAD_TOKEN, Cause.FORGE_DOWN, Cause.NETWORK})
"""The causes of a pause that has probably ended if the change's source answers."""


class QueueUpdater:
    """Makes the edits of one discovery, one source at a time. Each call is made inside a transaction."""

    def __init__(self, context: StageContext, at_start: QueueTransaction) -> None:
        self.counts = Counter[str](open=len(at_start.items))
        """How many changes are open, new, pushed and so on, for the outcome's summary."""
        self._context = context
        self._settings = context.settings.discovery
        self._at_start = at_start
        self._listed_by: dict[str, list[Source | None]] = {}
        """The sources that have listed a repository in this discovery, by the repository's key."""

    def apply(self, queue: QueueTransaction, update: SourceUpdate) -> None:
        for repo in update.scan.repos:
            self._listed_by.setdefault(repo.key, []).append(update.source)
        for change in update.scan.changes:
            owner = self._owner(change.repo) or update.source
            # A review request is still admitted if the source that names its repository is slow or failing.
            is_new_request = change.asked and change.key not in queue.items
            if (owner is update.source or is_new_request) and not self._is_outdated(queue, change):
                self._apply_change(queue, change, update, owner)
        for repo in update.scan.repos:
            if repo.key not in queue.repos and self._owner(repo) is update.source:
                self._start_watching(queue, repo, update)
        self.counts["open"] = len(queue.items)

    def remove_unwatched(self, queue: QueueTransaction, updates: list[SourceUpdate]) -> None:
        """Archives the changes of repositories that have left the settings. Every source must have been read.

        What has entered the queue since this discovery began is kept: it may belong to newer settings.
        """
        served = {item.key for update in updates for item in update.tracked}
        served |= {change.key for update in updates for change in update.scan.changes}
        for key in self._at_start.items.keys() & queue.items.keys():
            item = queue.items[key]
            is_personal = key in served and (item.asked or item.change.reviewed_by_person)
            if not (item.change.repo.key in self._listed_by or item.added or is_personal):
                tracking.remove(self._context, queue, item.change)
                self.counts["no longer watched"] += 1
        for repo in self._at_start.repos.keys() - self._listed_by.keys():
            queue.repos.pop(repo, None)
            queue.unmapped = [key for key in queue.unmapped if not key.startswith((f"{repo}#", f"{repo}@"))]
        self.counts["open"] = len(queue.items)

    def _owner(self, repo: Repo) -> Source | None:
        """Returns the source whose settings apply to a repository: the first that names it or has listed it."""
        listed_by = self._listed_by.get(repo.key, [])
        for source in self._context.settings.sources:
            if source in listed_by or (source.host == repo.host and source.names(repo.name)):
                return source
        return None

    def _is_outdated(self, queue: QueueTransaction, change: Change) -> bool:
        """Whether a slot has seen another revision of the change since this discovery began, which may be newer."""
        before = self._at_start.items.get(change.key)
        current = queue.items.get(change.key)
        if before is None or current is before:
            return False
        return current is None or current.revision not in (before.revision, Revision.of(change))

    def _apply_change(
        self, queue: QueueTransaction, change: Change, update: SourceUpdate, owner: Source | None
    ) -> None:
        item = queue.items.get(change.key)
        if not item or item.change != change or change.state is not ChangeState.OPEN:
            item = self._update_or_admit(queue, change, update)
        if not item:
            return
        if change.key in update.replies:
            item = moves.replied(item, update.replies[change.key], change.comments)
        if item.fault and item.fault.cause in ENDED_BY_AN_ANSWER:
            item = moves.resumed(item)
        if item.round:
            item = recovery.with_call(item, self._context.artifacts[change.key])
        queue.put(skips.with_skip(item, owner, self._settings))

    def _update_or_admit(self, queue: QueueTransaction, change: Change, update: SourceUpdate) -> QueueItem | None:
        """Returns the item of a change that is new or has changed, or None if it does not belong in the queue."""
        if before := queue.items.get(change.key):
            self.counts["pushed"] += change.state is ChangeState.OPEN and change.head != before.change.head
        elif not self._admit(queue, change, update):
            return None
        item = tracking.update(self._context, queue, change)
        if not item:
            self.counts[change.state] += 1
        elif change.state is ChangeState.OPEN:
            self._context.artifacts[change.key].reopen()
        return item

    def _admit(self, queue: QueueTransaction, change: Change, update: SourceUpdate) -> bool:
        """Adds a change that is not in the queue, if it belongs there. Returns whether it was added."""
        watched_since = queue.repos.get(change.repo.key)
        if change.state is not ChangeState.OPEN:
            # Forges give times in whole seconds.
            if watched_since and change.closed_at and change.closed_at >= watched_since.replace(microsecond=0):
                self.counts["merged"] += self._archive_if_merged(queue, change)
            return False
        # The backlog limit is applied once a new repository has been read in full. A part of it would escape that.
        if not watched_since and change.repo.name in update.scan.failures and not change.asked:
            return False
        tracking.admit(self._context, queue, change)
        self.counts["new"] += 1
        return True

    def _start_watching(self, queue: QueueTransaction, repo: Repo, update: SourceUpdate) -> None:
        """Applies the backlog limit to a new repository, and schedules pages for its last merged changes."""
        queue.repos[repo.key] = queue.now
        items = [item for item in queue.items.values() if item.change.repo.key == repo.key]
        for item in skips.beyond_backlog(items, self._settings):
            queue.put(skips.with_skip(item.but(backlog=True), update.source, self._settings))
        for change in update.merged:
            if change.repo.key == repo.key and change.key not in queue.items:
                self._archive_if_merged(queue, change)

    def _archive_if_merged(self, queue: QueueTransaction, change: Change) -> bool:
        """Archives a change that merged without ever being in the queue. Returns False if that was done before."""
        if change.state is not ChangeState.MERGED:
            return False
        archived = recovery.archived_change(self._context.artifacts[change.key])
        if archived and archived.state is ChangeState.MERGED:
            return False
        tracking.archive(self._context, queue, change, needs_page=True)
        return True
