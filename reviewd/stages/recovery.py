"""Mends a damaged queue: the newest good snapshot, brought up to date with the artifacts."""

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
"""It may be a change that was only ever reviewed from the terminal."""
OWED_FOR = timedelta(days=7)
"""A page that can never be made, such as that of an empty diff, is tried once a day for this long."""


def restore_if_damaged(context: StageContext) -> Outcome | None:
    """The report of the damage, or None if there is none."""
    try:
        context.queue.store.read()
    except QueueDamaged as damage:
        return _restore(context, damage)
    return None


def close_report(context: StageContext) -> None:
    """For a discovery that succeeded. The first after the damage leaves it on show, or nobody would ever see it."""
    damage, discovery = (context.outcomes.standing(stage).streak for stage in (Stage.QUEUE, Stage.DISCOVERY))
    if damage.fault and damage.last_run and discovery.last_run:
        first = discovery.last_run <= damage.last_run <= context.clock()
        if not first:
            context.begin(Stage.QUEUE)(summary="The restored queue has been checked against the forges")


def reconciled(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """The item, knowing of the latest review and of the person's call on it."""
    review = next((each for each in _readable(change_store) if each.reviewed), None)
    return with_call(moves.reviewed(item, review) if review and review.round > item.round else item, change_store)


def pageless(context: StageContext) -> list[Change]:
    """What merged lately and has no page of its last head.

    Only the queue knows that one is owed, and a kill just after the filing, or damage to the queue, loses that.
    """
    found, since = [], context.clock() - OWED_FOR
    for change_store in context.artifacts:
        change = closed(change_store)
        if change and change.state is ChangeState.MERGED and (change.closed_at or change.updated_at) > since:
            latest = next(_readable(change_store), None)
            if not latest or latest.head != change.head:
                found.append(change)
    return found


def owe_pages(board: QueueTransaction, changes: Iterable[Change]) -> None:
    board.unmapped += [each.key for each in changes if each.key not in board.unmapped and each.key not in board.items]


def with_call(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """The log of decisions is the truth, so a call counts even if the queue was never told of it."""
    called = item.round and not item.decided and change_store.stance(item.round).call
    return item.but(decided=True) if called else item


def closed(change_store: ChangeStore) -> Change | None:
    """The change as it was filed. A damaged record counts as none, since the forge can tell it again."""
    with suppress(Failure):
        return change_store.closed()
    return None


def _restore(context: StageContext, damage: QueueDamaged) -> Outcome | None:
    end = context.begin(Stage.QUEUE)
    reports: list[Outcome] = []

    def reconcile(board: QueueTransaction, snapshot: Path | None) -> None:
        _reconcile(context, board, rebuild=snapshot is None)
        origin = f"restored from {snapshot.name}" if snapshot else "rebuilt, for want of a good snapshot,"
        message = f"{damage.message} It was {origin} and reconciled with the reviews: {len(board.items)} open."
        fix = f"The next discovery checks it against the forge. Whatever was left of it is in {damage.kept_in}."
        # Reported before it is mended, so that no kill can make the damage pass in silence.
        reports.append(end(fault=Fault(cause=Cause.DAMAGED, message=message, fix=fix)))

    context.queue.store.restore(reconcile)
    context.queue.refresh()
    return reports[0] if reports else None


def _reconcile(context: StageContext, board: QueueTransaction, *, rebuild: bool) -> None:
    for change_store in context.artifacts if rebuild else ():
        review = None if closed(change_store) else next(_readable(change_store), None)
        if review and not review.key.startswith("adhoc/"):
            board.put(moves.found(review.change, board.now).but(skip=UNCHECKED))
    for key, item in list(board.items.items()):
        change_store = context.artifacts[key]
        if closed(change_store) and not item.wanted:
            board.remove(key, archive=lambda _: None)
        else:
            board.put(_caught_up(moves.released(item), change_store))
    owe_pages(board, pageless(context))


def _caught_up(item: QueueItem, change_store: ChangeStore) -> QueueItem:
    """A round that is newer than the snapshot also tells of a newer head."""
    known = reconciled(item, change_store)
    if known.round > item.round and known.reviewed:
        return known.but(change=known.change.but(head=known.reviewed.head, target=known.reviewed.target), wanted=False)
    return known


def _readable(change_store: ChangeStore) -> Iterator[Review]:
    """Newest first. One damaged record must not keep the whole board down; health reports it."""
    for round in reversed(change_store.rounds()):
        with suppress(Failure):
            yield change_store.review(round)
