"""Decides which changes are not reviewed automatically, and gives the reason."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from reviewd.config.schedule import DiscoverySettings
from reviewd.config.sources import Source, SourceScope, Trigger
from reviewd.queue import moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import QueueItem, Skip

MANUAL = Skip(reason='Its source has trigger = "manual"', mapped=True)
NOT_MINE = Skip(reason='Not asked of you, and its source has scope = "mine"', mapped=True)
BACKLOG = Skip(reason="Already open when reviewd first saw its repository, and beyond the backlog", mapped=True)


def with_skip(item: QueueItem, source: Source | None, settings: DiscoverySettings) -> QueueItem:
    """Returns the item with the skip that the settings give it. `source` is None for a change from outside them."""
    once = source is not None and source.trigger is Trigger.ONCE
    skip = _skip_without_page(item, settings) or _skip_with_page(item, source)
    return item if (item.once, item.skip) == (once, skip) else item.but(once=once, skip=skip)


def beyond_backlog(items: Iterable[QueueItem], settings: DiscoverySettings) -> list[QueueItem]:
    """Returns those items of a new repository that are neither requested from the person nor among the newest."""
    newest = sorted(items, key=lambda item: (item.change.updated_at, item.change.number or 0), reverse=True)
    older = [item for item in newest if not item.skip][settings.backlog :]
    return [item for item in older if not (item.asked or item.added or item.reviewed)]


def forecast(changes: Iterable[Change], source: Source, settings: DiscoverySettings) -> tuple[int, int]:
    """Returns how many of a new repository's changes are open, and how many of those would be reviewed."""
    found = (moves.found(change, change.updated_at) for change in changes if change.state is ChangeState.OPEN)
    items = [with_skip(item, source, settings) for item in found]
    return len(items), sum(not item.skip for item in items) - len(beyond_backlog(items, settings))


def _skip_without_page(item: QueueItem, settings: DiscoverySettings) -> Skip | None:
    change = item.change
    labels = {label.casefold() for label in settings.skip_labels}
    if change.draft and settings.skip_drafts:
        return Skip(reason="A draft")
    if change.by_bot and settings.skip_bots:
        return Skip(reason="Opened by a bot")
    for pattern in settings.skip_branches:
        if fnmatchcase(change.branch.casefold(), pattern.casefold()):
            return Skip(reason=f"Its branch matches {pattern} in discovery.skip_branches")
    for label in change.labels:
        if label.casefold() in labels:
            return Skip(reason=f"Its label {label} is in discovery.skip_labels")
    return None


def _skip_with_page(item: QueueItem, source: Source | None) -> Skip | None:
    mine = item.asked or item.added or item.reviewed or item.change.reviewed_by_person
    if source and source.trigger is Trigger.MANUAL:
        return MANUAL
    if source and source.scope is SourceScope.MINE and not mine:
        return NOT_MINE
    return BACKLOG if item.backlog else None
