import shutil
from contextlib import ExitStack
from datetime import timedelta

from reviewd.records.change import RequestedFrom
from reviewd.records.item import Revision, Wait
from tests.support import NOON


def claim_all(queue):
    with ExitStack() as stack:
        return [item.change.number for _, item in iter(lambda: stack.enter_context(queue.claim()), None)]


def test_claim_order(queue, add):
    add(1)
    add(2, {"created_at": NOON - timedelta(days=9)})
    add(3, {"asked": RequestedFrom.TEAM})
    add(4, {"asked": RequestedFrom.PERSON})
    add(5, reviewed=Revision(head="old", target="main"))
    queue.review_now(add(6))
    assert claim_all(queue) == [6, 5, 4, 3, 2, 1]


def test_running_with_a_free_lock_is_waiting(queue, add):
    key = add(1)
    with queue.claim():
        assert queue.get(key).state == "running"
        assert claim_all(queue) == []
    assert (queue.get(key).state, queue.get(key).attempts) == ("waiting", 0)
    assert claim_all(queue) == [1]
    assert list(queue.store.folder.glob("claims/*")) == []


def test_a_claim_outlasts_any_sleep(queue, add, clock):
    add(1)
    with queue.claim() as (claim, _):
        clock.advance(days=400)
        assert claim_all(queue) == []
        assert claim.is_held


def test_a_claim_whose_file_was_deleted_knows_it_and_leaves_the_next_one_alone(queue, add):
    add(1)
    with ExitStack() as first:
        lost, _ = first.enter_context(queue.claim())
        shutil.rmtree(queue.store.folder / "claims")
        with queue.claim() as (claim, _):
            assert not lost.is_held
            first.close()
            assert claim.is_held


def test_a_hold_and_a_claim_exclude_each_other(queue, add):
    key = add(1)
    with queue.hold(key) as held:
        assert (held, claim_all(queue), queue.get(key).state) == (True, [], "waiting")
    with queue.claim(), queue.hold(key) as held:
        assert not held


def test_a_wait_ends_on_time_or_when_the_clock_is_set_back(queue, add, clock):
    add(1, retry=Wait.of(timedelta(minutes=5), NOON))
    assert claim_all(queue) == []
    clock.advance(minutes=5)
    assert claim_all(queue) == [1]
    add(1, retry=Wait.of(timedelta(minutes=5), clock()))
    clock.advance(days=-365)
    assert claim_all(queue) == [1]
