"""How a change comes onto the board and leaves it. Discovery does this for all changes, and a slot for its own."""

from contextlib import closing

from reviewd import forges
from reviewd.errors import Cause, Misuse
from reviewd.forges.interface import Forge
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import ItemState, QueueItem
from reviewd.signals import redact
from reviewd.stages.context import StageContext
from reviewd.stages.recovery import reconciled


def add(context: StageContext, url: str) -> QueueItem:
    """Put the pull request at `url` first in the queue, whether or not a source names its repository."""
    forge, change = forges.locate(url, context.settings.sources)
    with closing(forge):
        return ask_for(context, change)


def ask_for(context: StageContext, change: Change) -> QueueItem:
    """Have any change reviewed now. One that has closed stays on the board only until that is done."""
    with context.queue.transaction() as board:
        item = board.items.get(change.key) or admit(context, board, change)
        item = moves.seen(item, change, board.now, context.settings.discovery.settle)
        item = board.put(moves.wanted(item).but(added=True))
        if not stays(item):
            leave(context, board, change)
        return item


def admit(context: StageContext, board: QueueTransaction, change: Change) -> QueueItem:
    """A change that has been here before returns with its history."""
    return board.put(reconciled(moves.found(change, board.now), context.artifacts[change.key]))


def take_in(context: StageContext, board: QueueTransaction, change: Change) -> QueueItem | None:
    """Bring an item up to date with the forge. None if it has closed, or is not on the board."""
    if not (item := board.items.get(change.key)):
        return None
    if item.change.state is ChangeState.OPEN and change.state is not ChangeState.OPEN:
        item = item.but(wanted=False)
    item = board.put(moves.seen(item, change, board.now, context.settings.discovery.settle))
    if stays(item):
        return item
    leave(context, board, change)
    return None


def stays(item: QueueItem) -> bool:
    return item.change.state is ChangeState.OPEN or (item.wanted and item.state is not ItemState.PARKED)


def leave(context: StageContext, board: QueueTransaction, change: Change) -> None:
    """What merged without a review gets its diagrams, and a page that promises a review is put right."""
    item = board.items[change.key]
    promised = item.state in (ItemState.WAITING, ItemState.RUNNING) and bool(item.mapped or item.step)
    owed = change.state is ChangeState.MERGED or (change.state is ChangeState.CLOSED and promised)
    board.remove(change.key, archive=lambda _: file(context, board, change, owe_page=owed and item.behind))


def file(context: StageContext, board: QueueTransaction, change: Change, *, owe_page: bool) -> None:
    context.artifacts[change.key].close(change.but(description=redact("", change.description)))
    if owe_page and change.key not in board.unmapped:
        board.unmapped.append(change.key)


def unreviewable(error: Exception) -> bool:
    """An empty diff, or no history in common: no retry mends that, and nothing is wrong with reviewd."""
    return isinstance(error, Misuse) and error.cause is Cause.GIT


def read_back(context: StageContext, forge: Forge, change: Change) -> None:
    """A review that the person posted on the forge themselves is their decision."""
    if change.reviewed_by_person:
        from reviewd import posting

        posting.read_back(context.home, forge, change)


def count_replies(forge: Forge, change: Change) -> int:
    threads = forge.threads(change) if change.comments else []
    return sum(not comment.by_person for thread in threads for comment in thread.comments)
