"""The stage that makes pages with diagrams and no review.

They are for changes that still wait for a slot, that are not reviewed automatically, or that closed unreviewed.
"""

from contextlib import closing

from reviewd import agents, forges
from reviewd.errors import Cause, Failure
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import ItemState, QueueItem, Revision
from reviewd.records.outcome import Fault, Stage
from reviewd.stages import ownership, recovery, tracking
from reviewd.stages.context import StageContext
from reviewd.stages.discovery.skips import NOT_OWNED

HOW_TO_ASK = "To get one, press Review now on its page in the inbox."


def pending(queue: QueueTransaction) -> list[str]:
    """Returns the keys of the changes that need a page: open ones in claim order, skipped ones, then closed ones."""
    items = sorted(filter(_needs_page, queue.items.values()), key=lambda item: (bool(item.skip), moves.priority(item)))
    return [item.key for item in items] + queue.unmapped


def run(context: StageContext) -> None:
    """Tries each pending change once. A change that a review slot has claimed gets its page from that slot."""
    tried: set[str] = set()
    slow_hosts: set[str] = set()  # Their changes go last, so that a forge that hangs holds up no other.
    while not context.stopping.is_set():
        # The queue is read again each time, so that a new change does not wait behind a long backlog.
        untried = [key for key in pending(context.queue.store.read()) if key not in tried]
        untried.sort(key=lambda key: _host_of(key) in slow_hosts)
        if not untried:
            return
        key = untried[0]
        tried.add(key)
        with context.queue.hold(key) as held:
            if not held:
                continue
            queue = context.queue.store.read()
            if key in queue.unmapped:
                _map_closed(context, key)
            elif key in queue.items and _needs_page(queue.items[key]):
                _map_open(context, queue.items[key])
        fault = context.outcomes.summary(Stage.MAP).streak.fault
        if fault and fault.cause in (Cause.TIMEOUT, Cause.NETWORK):
            slow_hosts.add(_host_of(key))


def _host_of(key: str) -> str:
    return key.partition("/")[0]


def _needs_page(item: QueueItem) -> bool:
    if item.mapped == item.revision or item.unreviewable:
        return False
    if item.state is ItemState.SKIPPED:
        return bool(item.skip and item.skip.mapped)
    return item.state is ItemState.WAITING


def _map_open(context: StageContext, item: QueueItem) -> None:
    if _try_to_map(context, item.change, _why_not_reviewed(context, item)):
        context.queue.update(item.key, lambda latest: latest.but(mapped=item.revision))


def _map_closed(context: StageContext, key: str) -> None:
    change = recovery.archived_change(context.artifacts[key])
    if not change or _try_to_map(context, change, f"It was {change.state} without a review. {HOW_TO_ASK}"):
        with context.queue.transaction() as queue:
            queue.unmapped = [other for other in queue.unmapped if other != key]


def _try_to_map(context: StageContext, change: Change, why: str) -> bool:
    """Returns True if the page was made or never can be, and False after a pause, when it is to be tried again."""
    end = context.begin(Stage.MAP, change.key)
    try:
        end(round=_make_page(context, change, why), summary="Mapped")
    except Exception as error:
        fault = Fault.of(error)
        if not tracking.means_unreviewable(error):
            end(fault=fault)
            return not fault.pause
        end(summary=str(fault))
        context.queue.update(change.key, lambda item: _marked_unreviewable(item, change, str(fault)))
    return True


def _marked_unreviewable(item: QueueItem, change: Change, reason: str) -> QueueItem:
    """Leaves the item as it is if a push has replaced the revision that could not be mapped."""
    return moves.unreviewable(item, reason) if item.revision == Revision.of(change) else item


def _make_page(context: StageContext, change: Change, why: str) -> int:
    """Stores a map-only round, and returns its number."""
    with closing(forges.serving(change.repo, context.settings.sources)) as forge:
        if change.state is ChangeState.OPEN:  # The queue does not store descriptions.
            change = change.but(description=forge.refresh(change).description)
            item = context.queue.store.read().items.get(change.key)
            if item and not item.skip and ownership.skip_if_not_owned(context, item, forge):
                why = f"{NOT_OWNED.reason}."
        return context.rounds.map(change, forge, why).round


def _why_not_reviewed(context: StageContext, item: QueueItem) -> str:
    if item.state is ItemState.SKIPPED:
        return f"{item.why}."
    try:
        agents.team(context.settings, context.clock)
    except Failure as error:
        return str(error)
    return str(item.fault or "It is waiting for a free slot.")
