"""Restores a damaged queue from its newest valid snapshot, and brings that up to date from the artifacts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from reviewd.artifacts import ChangeStore
from reviewd.errors import Cause, Failure
from reviewd.queue import QueueDamaged, QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import QueueItem, Skip
from reviewd.records.outcome import Fault, Outcome, Stage
from reviewd.records.review import Review
from reviewd.stages.context import StageContext

UNCHECKED = Skip(reason="Recovered from its page, and not yet checked against the forge")
"""The skip of a rebuilt item, which may be a change that was only ever reviewed from the terminal."""
RETRY_PAGES_FOR = timedelta(days=7)
"""A page that can never be made, such as that of an empty diff, is tried once a day for this long."""


def restore_if_damaged(context: StageContext) -> Outcome | None:
    """Restores the queue if it is damaged, and then returns the outcome that reports the damage."""
    try:
        context.queue.store.read()
    except QueueDamaged as damage:
        return _restore(context, damage)
    return None


def close_report(context: StageContext) -> None:
    """Clears a report of damage from health. It is called after each discovery that succeeded.

    The first discovery after the damage leaves the report, because it follows so soon that nobody would see it.
    """
    damage = context.outcomes.summary(Stage.QUEUE).streak
    discovery = context.outcomes.summary(Stage.DISCOVERY).streak
    if damage.fault and damage.last_run and discovery.last_run:
        is_first_discovery = discovery.last_run <= damage.last_run <= context.clock()
        if not is_first_discovery:
            context.begin(Stage.QUEUE)(summary="The restored queue has been checked against the forges")


def reconciled(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """Returns the item, updated with the latest stored review and the person's call on it."""
    review = next((review for review in _readable_rounds(change_store) if review.reviewed), None)
    if review and review.round > item.round:
        item = moves.reviewed(item, review)
    return with_call(item, change_store)


def merged_without_page(context: StageContext) -> list[Change]:
    """Returns the recently merged changes that have no page of their last head.

    The queue lists these too, but its list is lost by damage, or by a kill just after a change was archived.
    """
    found = []
    since = context.clock() - RETRY_PAGES_FOR
    for change_store in context.artifacts:
        change = archived_change(change_store)
        if change and change.state is ChangeState.MERGED and (change.closed_at or change.updated_at) > since:
            latest = next(_readable_rounds(change_store), None)
            if not latest or latest.head != change.head:
                found.append(change)
    return found


def schedule_pages(queue: QueueTransaction, changes: Iterable[Change]) -> None:
    """Has the mapping stage make a page for each of these closed changes."""
    for change in changes:
        if change.key not in queue.unmapped and change.key not in queue.items:
            queue.unmapped.append(change.key)


def with_call(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """Marks the item as decided or ready, as the state of its round says. Health reports a damaged round."""
    if item.round:
        with suppress(Failure):
            return moves.with_call(item, has_call=change_store.state(item.round).call is not None)
    return item


def archived_change(change_store: ChangeStore) -> Change | None:
    """Returns the change as it was when it left the queue. A damaged record counts as none: the forge still has it."""
    with suppress(Failure):
        return change_store.closed()
    return None


def _restore(context: StageContext, damage: QueueDamaged) -> Outcome | None:
    end = context.begin(Stage.QUEUE)
    reports: list[Outcome] = []

    def reconcile(queue: QueueTransaction, snapshot: Path | None) -> None:
        _reconcile(context, queue, rebuild=snapshot is None)
        origin = f"restored from {snapshot.name}" if snapshot else "rebuilt, as there was no valid snapshot,"
        message = f"{damage.message} It was {origin} and reconciled with the reviews: {len(queue.items)} open."
        fix = f"The next discovery checks it against the forge. Whatever was left of it is in {damage.kept_in}."
        # The damage is reported before the file is replaced, so that a kill in between cannot hide it.
        reports.append(end(fault=Fault(cause=Cause.DAMAGED, message=message, fix=fix)))

    context.queue.store.restore(reconcile)
    context.queue.refresh()
    return reports[0] if reports else None


def _reconcile(context: StageContext, queue: QueueTransaction, *, rebuild: bool) -> None:
    if rebuild:
        _rebuild(context, queue)
    for key, item in list(queue.items.items()):
        change_store = context.artifacts[key]
        if archived_change(change_store) and not item.wanted:
            queue.remove(key, archive=lambda _: None)
        else:
            queue.put(_caught_up(moves.released(item), change_store))
    schedule_pages(queue, merged_without_page(context))


def _rebuild(context: StageContext, queue: QueueTransaction) -> None:
    """Adds an item for each stored change that has a page and has not closed."""
    for change_store in context.artifacts:
        review = None if archived_change(change_store) else next(_readable_rounds(change_store), None)
        if review and not review.key.startswith("adhoc/"):
            queue.put(moves.found(review.change, queue.now).but(skip=UNCHECKED))


def _caught_up(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """Like `reconciled`, but also takes the head and target from a round that is newer than the snapshot."""
    known = reconciled(item, change_store)
    if known.round > item.round and known.reviewed:
        return known.but(change=known.change.but(head=known.reviewed.head, target=known.reviewed.target), wanted=False)
    return known


def _readable_rounds(change_store: ChangeStore) -> Iterator[Review]:
    """Yields the rounds, newest first. A damaged one, which health reports, is skipped so that recovery can finish."""
    for round in reversed(change_store.rounds()):
        with suppress(Failure):
            yield change_store.review(round)
