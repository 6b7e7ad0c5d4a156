"""The review stage. A slot claims a queue item, runs one round on it, and records the outcome."""

import threading
from contextlib import closing, suppress
from datetime import timedelta

from reviewd import agents, forges
from reviewd.errors import Cancelled, Failure, Pause
from reviewd.forges.interface import Forge
from reviewd.queue import Claim, Move, QueueDamaged, QueueTransaction, moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.finding import Grade, SetAsideReason
from reviewd.records.item import ItemState, QueueItem, Wait
from reviewd.records.outcome import Fault, Outcome, RoundCounts, Stage
from reviewd.records.review import Review
from reviewd.rounds import RoundCallbacks
from reviewd.stages import ownership, recovery, tracking
from reviewd.stages.context import StageContext

ASK_FORGE_EVERY = timedelta(minutes=1)
"""How often a change is read again while models work on it. Discovery is too rare to stop spending on a closed one."""


def run(context: StageContext) -> None:
    """Ends the pauses, and works in all the slots until nothing can be claimed."""
    recovery.restore_if_damaged(context)
    context.queue.resume()
    if not any(item.claimable(context.clock()) for item in context.queue.items()):
        sweep(context)
    slots = [threading.Thread(target=work, args=[context], daemon=True) for _ in range(context.settings.review.slots)]
    for slot in slots:
        slot.start()
    for slot in slots:
        slot.join()


def work(context: StageContext) -> None:
    """Runs one slot until nothing can be claimed."""
    while not context.stopping.is_set() and step(context):
        pass


def step(context: StageContext) -> bool:
    """Reviews the next item. Returns False if there is none, or if the queue cannot be written. It never raises."""
    end = context.begin(Stage.REVIEW)
    try:
        try:
            return _claim_and_review(context)
        except QueueDamaged:
            recovery.restore_if_damaged(context)
            return True
    except Exception as error:
        end(fault=Fault.of(error))
        return False


def sweep(context: StageContext) -> Outcome | None:
    """Records that there is nothing to review, so that health can tell an idle stage from a dead one.

    It records nothing while any item is unfinished, because a success could then hide that item's failure.
    """
    end = context.begin(Stage.REVIEW)
    if any(item.state in (ItemState.WAITING, ItemState.RUNNING, ItemState.PARKED) for item in context.queue.items()):
        return None
    try:
        agents.team(context.settings, context.clock)
    except Failure as error:
        return end(fault=Fault.of(error))
    return end(summary="Nothing to review")


def _claim_and_review(context: StageContext) -> bool:
    with context.queue.claim() as taken:
        if taken:
            _Attempt(context, *taken).run()
        return taken is not None


class _Attempt:
    """One attempt at reviewing a claimed item."""

    def __init__(self, context: StageContext, claim: Claim, item: QueueItem) -> None:
        self._context = context
        self._claim = claim
        self._item = item
        self._end = context.begin(Stage.REVIEW, item.key)
        self._next_refresh = Wait.of(ASK_FORGE_EVERY, context.clock())

    def run(self) -> None:
        try:
            review, change, replies = self._review()
        except Cancelled:
            self._release()
        except QueueDamaged:
            raise
        except Exception as error:
            self._record_error(error)
        else:
            self._record_success(review, change, replies)

    def _review(self) -> tuple[Review, Change, int]:
        team = agents.team(self._context.settings, self._context.clock)
        with closing(forges.serving(self._item.change.repo, self._context.settings.sources)) as forge:
            change, item = self._refresh(forge)
            if not item or not self._still_needs_review(item):
                raise Cancelled
            self._item = item
            if ownership.skip_if_not_owned(self._context, item, forge):
                raise Cancelled
            replies = tracking.read_threads(self._context, forge, change)
            callbacks = RoundCallbacks(
                step=self._show_step,
                check=lambda: self._raise_if_cancelled(forge),
                newer_head=lambda: self._newer_head(forge),
            )
            review = self._context.rounds.review(
                change, forge, team, callbacks=callbacks, again=self._repeats_partial_round()
            )
            return review, change, replies

    def _still_needs_review(self, item: QueueItem) -> bool:
        """False if, for example, the refresh found a push that has yet to settle."""
        unclaimed = moves.released(item).at(self._context.clock())
        return unclaimed.state is ItemState.WAITING

    def _repeats_partial_round(self) -> bool:
        """Whether a partial round is to be made once more, and an attempt that was killed has not already done so."""
        item = self._item
        change_store = self._context.artifacts[item.key]
        return item.partial and not item.behind and recovery.reconciled(item, change_store).round == item.round

    def _refresh(self, forge: Forge) -> tuple[Change, QueueItem | None]:
        """Reads the change from the forge and updates the queue. The item is None if the change has left it."""
        self._next_refresh = Wait.of(ASK_FORGE_EVERY, self._context.clock())
        change = forge.refresh(self._item.change)
        if change.state is not ChangeState.OPEN:
            tracking.read_back(self._context, forge, change)
        with self._context.queue.transaction() as queue:
            return change, tracking.update(self._context, queue, change)

    # The round's callbacks. They ignore faults of the queue and the forge, which must not discard paid work.

    def _show_step(self, step: str) -> None:
        with suppress(Failure, OSError):
            self._context.queue.update(self._item.key, lambda item: item.but(step=step))

    def _raise_if_cancelled(self, forge: Forge) -> None:
        if self._context.stopping.is_set() or not self._claim.is_held:
            raise Cancelled
        with suppress(Failure, OSError):
            if not self._next_refresh.holds(self._context.clock()):
                self._refresh(forge)
        with suppress(QueueDamaged):
            if self._item.key not in self._context.queue.store.read().items:
                raise Cancelled

    def _newer_head(self, forge: Forge) -> str | None:
        with suppress(Failure, OSError):
            change, _ = self._refresh(forge)
            return change.head if change.head != self._item.change.head else None
        return None

    # The ways in which an attempt ends.

    def _record_success(self, review: Review, change: Change, replies: int) -> None:
        waited = max((self._context.clock() - self._item.head_seen_at).total_seconds(), 0)
        self._end(round=review.round, waited=waited, summary=_summary(review), tally=_counts(review))
        with self._context.queue.transaction() as queue:
            if item := self._claimed_item(queue):
                item = moves.reviewed(moves.released(item), review).but(counted=None)
                item = recovery.with_call(item, self._context.artifacts[item.key])
                unseen = self._context.artifacts[item.key].state().new_replies
                item = queue.put(item.but(new_replies=unseen, replies=replies))
                if not tracking.belongs_in_queue(item):
                    tracking.remove(self._context, queue, change)
            for other in list(queue.items.values()):
                if other.fault and other.fault.cause in moves.STOPS_ALL:
                    queue.put(moves.resumed(other))

    def _record_error(self, error: Exception) -> None:
        fault = Fault.of(error)
        now = self._context.clock()
        if tracking.means_unreviewable(error):
            # This is recorded under mapping, because a success of the review stage would imply that the models work.
            end_mapping = self._context.begin(Stage.MAP, self._item.key)
            end_mapping(summary=str(fault))
            self._release_unless_moved(lambda item: moves.unreviewable(item, str(fault)))
        elif fault.pause:
            self._end(fault=fault)
            self._pause(fault, error.retry_after if isinstance(error, Pause) else None)
        else:
            self._end(fault=fault)
            self._release_unless_moved(lambda item: moves.failed(item, fault, now))

    def _pause(self, fault: Fault, retry_after: timedelta | None) -> None:
        with self._context.queue.transaction() as queue:
            if not (item := self._claimed_item(queue)):
                return
            longest = self._context.settings.discovery.every
            item = queue.put(moves.paused(moves.released(item), fault, queue.now, longest, retry_after))
            if fault.cause not in moves.STOPS_ALL:
                return
            for other in list(queue.items.values()):
                if other.claimable(queue.now):
                    queue.put(other.but(fault=item.fault, retry=item.retry))

    def _release_unless_moved(self, move: Move) -> None:
        """Releases the item, and applies `move` only if no push has replaced the revision that was attempted."""
        self._release(lambda item: move(item) if item.revision == self._item.revision else item)

    def _release(self, move: Move = lambda item: item) -> None:
        with self._context.queue.transaction() as queue:
            if item := self._claimed_item(queue):
                queue.put(move(moves.released(item)))

    def _claimed_item(self, queue: QueueTransaction) -> QueueItem | None:
        return queue.items.get(self._item.key) if self._claim.is_held else None


def _summary(review: Review) -> str:
    """Returns the outcome's summary. It omits the recommendation, which is hidden until the person makes their call."""
    if review.carried_from:
        return f"Round {review.round} carried over from round {review.carried_from}"
    return f"Round {review.round} is {review.status}"


def _counts(review: Review) -> RoundCounts | None:
    if review.carried_from or not review.passes:
        return None
    findings = [*review.findings, *review.set_aside]
    drafting_passes = [model_pass for model_pass in review.passes if model_pass.role != "critic"]
    return RoundCounts(
        models=sorted({model_pass.model.name for model_pass in review.passes}),
        files_read=len({path for model_pass in drafting_passes for path in model_pass.read}),
        raised=len(findings),
        unverified=sum(finding.reason is SetAsideReason.UNVERIFIED for finding in review.set_aside),
        graded=sum(finding.grade is not None for finding in findings),
        refuted=sum(finding.grade is Grade.REFUTED for finding in findings),
    )
