"""Adds changes to the queue, updates them and removes them. Discovery does so for all, and a slot for its own."""

from contextlib import closing

from reviewd import forges
from reviewd.discussion import store_threads
from reviewd.errors import Cause, Misuse
from reviewd.forges.interface import Forge
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import ItemState, QueueItem
from reviewd.signals import redact
from reviewd.stages.context import StageContext
from reviewd.stages.recovery import reconciled


def add(context: StageContext, url: str) -> QueueItem:
    """Puts the pull request at `url` first in the queue, whether or not a source names its repository."""
    forge, change = forges.locate(url, context.settings.sources)
    with closing(forge):
        return ask_for(context, change)


def ask_for(context: StageContext, change: Change) -> QueueItem:
    """Has any change reviewed now. A closed change stays in the queue only until that review is done."""
    with context.queue.transaction() as queue:
        item = queue.items.get(change.key) or admit(context, queue, change)
        item = moves.seen(item, change, queue.now, context.settings.discovery.settle)
        item = queue.put(moves.wanted(item).but(added=True))
        if not belongs_in_queue(item):
            remove(context, queue, change)
        return item


def admit(context: StageContext, queue: QueueTransaction, change: Change) -> QueueItem:
    """Adds a change to the queue, with its stored rounds if it has been there before."""
    return queue.put(reconciled(moves.found(change, queue.now), context.artifacts[change.key]))


def update(context: StageContext, queue: QueueTransaction, change: Change) -> QueueItem | None:
    """Updates an item from the forge's `change`. Returns None if it was not in the queue, or has closed and left it."""
    if not (item := queue.items.get(change.key)):
        return None
    if item.change.state is ChangeState.OPEN and change.state is not ChangeState.OPEN:
        item = item.but(wanted=False)
    item = queue.put(moves.seen(item, change, queue.now, context.settings.discovery.settle))
    if belongs_in_queue(item):
        return item
    remove(context, queue, change)
    return None


def belongs_in_queue(item: QueueItem) -> bool:
    return item.change.state is ChangeState.OPEN or (item.wanted and item.state is not ItemState.PARKED)


def remove(context: StageContext, queue: QueueTransaction, change: Change) -> None:
    """Archives a change and removes it from the queue.

    A last page is scheduled if it merged unreviewed, or if it closed while its page said that a review was coming.
    """
    item = queue.items[change.key]
    review_was_announced = item.state in (ItemState.WAITING, ItemState.RUNNING) and bool(item.mapped or item.step)
    needs_page = change.state is ChangeState.MERGED or (change.state is ChangeState.CLOSED and review_was_announced)
    queue.remove(change.key, archive=lambda _: archive(context, queue, change, needs_page=needs_page and item.behind))


def archive(context: StageContext, queue: QueueTransaction, change: Change, *, needs_page: bool) -> None:
    """Stores the last state of a change with its artifacts."""
    context.artifacts[change.key].close(change.but(description=redact("", change.description)))
    if needs_page and change.key not in queue.unmapped:
        queue.unmapped.append(change.key)


def means_unreviewable(error: Exception) -> bool:
    """Whether the error is an empty diff or a lack of common history. No retry helps, and reviewd is not at fault."""
    return isinstance(error, Misuse) and error.cause is Cause.GIT


def read_back(context: StageContext, forge: Forge, change: Change) -> None:
    """Stores the reviews that the person wrote on the forge as their decisions."""
    if change.reviewed_by_person:
        from reviewd import posting  # Imported late: most discoveries have nothing to read back.

        posting.read_back(context.home, forge, change)


def read_threads(context: StageContext, forge: Forge, change: Change) -> int:
    """Stores the change's threads, and returns how many comments others than the person have written."""
    threads = forge.threads(change) if change.comments else []
    store_threads(context.home, change, threads)
    return sum(not comment.by_person for thread in threads for comment in thread.comments)
