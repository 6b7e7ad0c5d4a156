"""Skips a queued change that touches none of the person's part of its repository."""

from reviewd.forges.interface import Forge
from reviewd.records.item import QueueItem
from reviewd.rounds.fetching import again_if_damaged, fetch
from reviewd.rounds.ownership import limiting_source, owned_paths
from reviewd.stages.context import StageContext
from reviewd.stages.discovery import skips


def skip_if_not_owned(context: StageContext, item: QueueItem, forge: Forge) -> bool:
    """Returns whether the item was skipped. Discovery cannot decide this, because it does not fetch."""
    change = item.change
    source = limiting_source(change.repo, context.settings.sources)
    if not source or item.wanted or skips.concerns_person(item):
        return False
    owned = again_if_damaged(lambda: owned_paths(source, change.repo, fetch(context.home, change, forge.refs(change))))
    if owned is None or owned:
        return False

    def skip(latest: QueueItem) -> QueueItem:
        latest = latest.but(not_owned=skips.ownership_stamp(item, source))
        return skips.with_skip(latest, source, context.settings.discovery)

    context.queue.update(item.key, skip)
    return True
