from datetime import timedelta

import pytest

from reviewd.errors import Cause, Failure
from reviewd.queue import moves
from reviewd.records.change import RequestedFrom
from reviewd.records.changemap import ChangeMap
from reviewd.records.item import Skip
from reviewd.records.outcome import Fault
from reviewd.records.review import Review, ReviewStatus
from tests.support import NOON, a_change

SETTLE = timedelta(minutes=5)
REFUSED = Fault(cause=Cause.REQUEST_REFUSED, message="Refused.")
DOWN = Fault(cause=Cause.PROVIDER_DOWN, message="Down.", pause=True)
NEW = moves.found(a_change(), NOON)


def review(round=1, change=NEW.change, status=ReviewStatus.COMPLETE, **fields):
    known = {"key": change.key, "base": "base", "head": change.head, "change": change, "finished_at": NOON}
    return Review(round=round, status=status, files=[], map=ChangeMap(), **known, **fields)


def seen(item, **fields):
    return moves.seen(item, item.change.but(**fields), NOON, SETTLE).at(NOON)


READY = moves.reviewed(NEW, review()).at(NOON)


def test_a_push_settles_before_a_re_review_and_not_before_a_first_one():
    pushed = seen(READY, head="new")
    assert (pushed.state, pushed.at(NOON + SETTLE).state) == ("settling", "waiting")
    assert pushed.why == "Pushed since its last review"
    assert seen(NEW, head="new").state == "waiting"


def test_a_new_target_counts_at_once_and_nothing_else_counts_at_all():
    assert seen(READY, target="release").state == "waiting"
    assert seen(READY, title="New", comments=9, fork_point="moved", updated_at=NOON + SETTLE).state == "ready"


def test_a_push_during_a_review_is_reviewed_next():
    pushed = seen(moves.claimed(NEW, NOON), head="new")
    assert pushed.state == "running"
    assert moves.reviewed(moves.released(pushed), review()).at(NOON + SETTLE).state == "waiting"


def test_a_push_that_is_undone_needs_a_round_only_if_it_got_a_page():
    pushed = seen(READY, head="new")
    assert seen(pushed, head=NEW.change.head).state == "ready"
    assert seen(pushed.but(mapped=pushed.revision), head=NEW.change.head).state == "waiting"


def test_a_call_stands_over_a_pure_rebase_but_not_over_an_edit():
    pushed = seen(moves.with_call(READY, has_call=True), head="new")
    carried = moves.reviewed(pushed, review(2, pushed.change, carried_from=1))
    assert moves.with_call(carried, has_call=True).at(NOON).state == "decided"
    assert moves.reviewed(pushed, review(2, pushed.change)).at(NOON).state == "ready"


def test_once_means_one_round_unless_the_person_asks():
    pushed = seen(READY.but(once=True), head="new")
    assert (pushed.state, moves.wanted(pushed).at(NOON).state) == ("ready", "waiting")


def test_a_request_for_review_outlasts_its_removal():
    assert seen(seen(NEW, asked=RequestedFrom.PERSON), asked=None).why == "Your review is requested"


def test_failures_back_off_and_then_park_until_a_push_or_a_retry():
    first = moves.failed(NEW, REFUSED, NOON)
    second = moves.failed(first, REFUSED, NOON)
    parked = moves.failed(second, REFUSED, NOON)
    assert NOON < first.retry.until < second.retry.until
    assert (parked.at(NOON + timedelta(days=9)).state, parked.fault) == ("parked", REFUSED)
    assert moves.resumed(first) == first
    assert seen(parked, head="new").claimable(NOON)
    assert moves.retried(parked).claimable(NOON)


def test_pauses_cost_no_attempt_and_grow_only_so_far():
    item = NEW
    for _ in range(100):
        item = moves.paused(item, DOWN, NOON, timedelta(days=1))
    assert (item.state, item.attempts, item.retry.until) == ("waiting", 0, NOON + moves.LONGEST_PAUSE)
    assert moves.resumed(item).claimable(NOON)
    assert moves.paused(item, DOWN, NOON, SETTLE).retry.until == NOON + SETTLE
    assert moves.paused(item, DOWN, NOON, SETTLE, timedelta(hours=7)).retry.until == NOON + timedelta(hours=7)


def test_review_now_overrides_a_skip_for_one_round():
    asked = moves.wanted(NEW.but(skip=Skip(reason="A draft"))).at(NOON)
    assert asked.claimable(NOON)
    assert seen(moves.reviewed(asked, review()), head="new").why == "A draft"


def test_only_a_partial_review_can_be_asked_for_again():
    assert moves.wanted(READY).at(NOON).state == "ready"
    assert moves.wanted(moves.reviewed(NEW, review(status=ReviewStatus.PARTIAL))).at(NOON).state == "waiting"


def test_a_call_on_an_older_round_does_not_decide_the_item(queue, add):
    key = add(1, reviewed=NEW.revision, round=2)
    queue.mark_decided(key, 1)
    assert queue.get(key).state == "ready"
    queue.mark_decided(key, 2)
    assert queue.get(key).state == "decided"


def test_an_unknown_key_is_named(queue):
    with pytest.raises(Failure, match="nothing#1 is not in the queue"):
        queue.retry("nothing#1")
