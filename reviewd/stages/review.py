"""Review: a slot claims an item, has a round made of it, and says how that went."""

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
from reviewd.stages import recovery, tracking
from reviewd.stages.context import StageContext

ASK_FORGE_EVERY = timedelta(minutes=1)
"""While models work. Discovery is too rare to stop the spending on a change that has closed."""


def run(context: StageContext) -> None:
    """End the pauses, and work in all the slots until nothing can be claimed."""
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
    while not context.stopping.is_set() and step(context):
        pass


def step(context: StageContext) -> bool:
    """Review the next item. False if there is none, or if the queue cannot be written. It never raises."""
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
    """Leave evidence of a quiet spell. While any item is unfinished there is none, lest it hide a failure."""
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
            _Attempt(context, *taken).make()
        return taken is not None


class _Attempt:
    def __init__(self, context: StageContext, claim: Claim, item: QueueItem) -> None:
        self._context = context
        self._claim = claim
        self._item = item
        self._end = context.begin(Stage.REVIEW, item.key)
        self._refreshed = Wait.of(ASK_FORGE_EVERY, context.clock())

    def make(self) -> None:
        try:
            review, change, replies = self._review()
        except Cancelled:
            self._release()
        except QueueDamaged:
            raise
        except Exception as error:
            self._stopped(error)
        else:
            self._finished(review, change, replies)

    def _review(self) -> tuple[Review, Change, int]:
        team = agents.team(self._context.settings, self._context.clock)
        with closing(forges.serving(self._item.change.repo, self._context.settings.sources)) as forge:
            change, item = self._refresh(forge)
            if not item or moves.released(item).at(self._context.clock()).state is not ItemState.WAITING:
                raise Cancelled
            self._item = item
            replies = tracking.count_replies(forge, change)
            watch = RoundCallbacks(
                step=self._step, check=lambda: self._check(forge), newer_head=lambda: self._newer_head(forge)
            )
            review = self._context.rounds.review(change, forge, team, watch=watch, again=self._again())
            return review, change, replies

    def _again(self) -> bool:
        """Whether a partial round is to be made once more, and an attempt that was killed has not already done so."""
        item, change_store = self._item, self._context.artifacts[self._item.key]
        return item.partial and not item.behind and recovery.reconciled(item, change_store).round == item.round

    def _refresh(self, forge: Forge) -> tuple[Change, QueueItem | None]:
        self._refreshed = Wait.of(ASK_FORGE_EVERY, self._context.clock())
        change = forge.refresh(self._item.change)
        if change.state is not ChangeState.OPEN:
            tracking.read_back(self._context, forge, change)
        with self._context.queue.transaction() as board:
            return change, tracking.take_in(self._context, board, change)

    # While the round is made. Trouble with the queue or the forge is no reason to throw away paid work.

    def _step(self, step: str) -> None:
        with suppress(Failure, OSError):
            self._context.queue.update(self._item.key, lambda item: item.but(step=step))

    def _check(self, forge: Forge) -> None:
        if self._context.stopping.is_set() or not self._claim.held:
            raise Cancelled
        with suppress(Failure, OSError):
            if not self._refreshed.holds(self._context.clock()):
                self._refresh(forge)
        with suppress(QueueDamaged):
            if self._item.key not in self._context.queue.store.read().items:
                raise Cancelled

    def _newer_head(self, forge: Forge) -> str | None:
        with suppress(Failure, OSError):
            head = self._refresh(forge)[0].head
            return head if head != self._item.change.head else None
        return None

    # How it ends.

    def _finished(self, review: Review, change: Change, replies: int) -> None:
        waited = max((self._context.clock() - self._item.head_seen_at).total_seconds(), 0)
        self._end(round=review.round, waited=waited, summary=_summary(review), tally=_tally(review))
        with self._context.queue.transaction() as board:
            if item := self._ours(board):
                item = moves.reviewed(moves.released(item), review).but(counted=None)
                # The reviewer has read the replies so far, unless no model was called.
                item = board.put(item if review.carried_from else item.but(new_replies=0, replies=replies))
                if not tracking.stays(item):
                    tracking.leave(self._context, board, change)
            for other in list(board.items.values()):
                if other.fault and other.fault.cause in moves.STOPS_ALL:
                    board.put(moves.resumed(other))

    def _stopped(self, error: Exception) -> None:
        fault, now = Fault.of(error), self._context.clock()
        if tracking.unreviewable(error):
            self._context.begin(Stage.MAP, self._item.key)(summary=str(fault))  # It proves nothing about the models.
            self._release_unless_moved(lambda item: moves.unreviewable(item, str(fault)))
        elif fault.pause:
            self._end(fault=fault)
            self._pause(fault, error.retry_after if isinstance(error, Pause) else None)
        else:
            self._end(fault=fault)
            self._release_unless_moved(lambda item: moves.failed(item, fault, now))

    def _pause(self, fault: Fault, retry_after: timedelta | None) -> None:
        with self._context.queue.transaction() as board:
            if not (item := self._ours(board)):
                return
            sweep = self._context.settings.discovery.every
            item = board.put(moves.paused(moves.released(item), fault, board.now, sweep, retry_after))
            for other in list(board.items.values()) if fault.cause in moves.STOPS_ALL else ():
                if other.claimable(board.now):
                    board.put(other.but(fault=item.fault, retry=item.retry))

    def _release_unless_moved(self, move: Move) -> None:
        """What was wrong with one head says nothing of the next."""
        self._release(lambda item: move(item) if item.revision == self._item.revision else item)

    def _release(self, move: Move = lambda item: item) -> None:
        with self._context.queue.transaction() as board:
            if item := self._ours(board):
                board.put(move(moves.released(item)))

    def _ours(self, board: QueueTransaction) -> QueueItem | None:
        return board.items.get(self._item.key) if self._claim.held else None


def _summary(review: Review) -> str:
    """It does not give the recommendation away."""
    if review.carried_from:
        return f"Round {review.round} carried over from round {review.carried_from}"
    return f"Round {review.round} is {review.status}"


def _tally(review: Review) -> RoundCounts | None:
    if review.carried_from or not review.passes:
        return None
    findings = [*review.findings, *review.set_aside]
    return RoundCounts(
        models=sorted({each.model.name for each in review.passes}),
        files_read=len({path for each in review.passes if each.role != "critic" for path in each.read}),
        raised=len(findings),
        unverified=sum(each.reason is SetAsideReason.UNVERIFIED for each in review.set_aside),
        graded=sum(each.grade is not None for each in findings),
        refuted=sum(each.grade is Grade.REFUTED for each in findings),
    )
