"""Pages with diagrams and no review: for what is still waiting, is not reviewed unasked, or closed unreviewed."""

from contextlib import closing

from reviewd import agents, forges
from reviewd.errors import Failure
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import ItemState, QueueItem, Revision
from reviewd.records.outcome import Fault, Stage
from reviewd.stages import recovery, tracking
from reviewd.stages.context import StageContext


def pending(board: QueueTransaction) -> list[str]:
    """The keys that are owed a page: open changes in claim order, then closed ones."""
    items = sorted(filter(_owed, board.items.values()), key=lambda item: (bool(item.skip), moves.priority(item)))
    return [item.key for item in items] + board.unmapped


def run(context: StageContext) -> None:
    """Try each once. One that a slot has in hand gets its page from that slot."""
    tried: set[str] = set()
    while not context.stopping.is_set():
        # Read afresh each time, so that a new change does not wait behind a long backlog.
        key = next((key for key in pending(context.queue.store.read()) if key not in tried), None)
        if key is None:
            return
        tried.add(key)
        with context.queue.hold(key) as held:
            if held:
                _map(context, key)


def _owed(item: QueueItem) -> bool:
    if item.mapped == item.revision or item.unreviewable:
        return False
    return item.state is ItemState.WAITING or (item.state is ItemState.SKIPPED and bool(item.skip and item.skip.mapped))


def _map(context: StageContext, key: str) -> None:
    board = context.queue.store.read()
    if key in board.unmapped:
        change = recovery.closed(context.artifacts[key])
        if not change or _settled(context, change, f"It was {change.state} without a review."):
            with context.queue.transaction() as board:
                board.unmapped = [other for other in board.unmapped if other != key]
    elif (item := board.items.get(key)) and _owed(item) and _settled(context, item.change, _why(context, item)):
        context.queue.update(key, lambda latest: latest.but(mapped=item.revision))


def _settled(context: StageContext, change: Change, why: str) -> bool:
    """Whether the page was made, or never can be. After a pause it is still owed."""
    end = context.begin(Stage.MAP, change.key)
    try:
        end(round=_file(context, change, why), summary="Mapped")
    except Exception as error:
        fault = Fault.of(error)
        if not tracking.unreviewable(error):
            end(fault=fault)
            return not fault.pause
        end(summary=str(fault))
        context.queue.update(change.key, lambda item: _given_up(item, change, str(fault)))
    return True


def _given_up(item: QueueItem, change: Change, reason: str) -> QueueItem:
    return moves.unreviewable(item, reason) if item.revision == Revision.of(change) else item


def _file(context: StageContext, change: Change, why: str) -> int:
    with closing(forges.serving(change.repo, context.settings.sources)) as forge:
        if change.state is ChangeState.OPEN:
            change = change.but(description=forge.refresh(change).description)
        return context.rounds.map(change, forge, why).round


def _why(context: StageContext, item: QueueItem) -> str:
    if item.state is ItemState.SKIPPED:
        return f"{item.why}."
    try:
        agents.team(context.settings, context.clock)
    except Failure as error:
        return str(error)
    return str(item.fault or "It is waiting for a free slot.")
