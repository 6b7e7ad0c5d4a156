"""Money and failures over a whole round, with models that read and cost about as much as real ones might."""

import pytest

from reviewd.errors import Cancelled, Failure, Pause
from reviewd.outcomes.spend import Ledger
from reviewd.records.review import Depth, ReviewStatus
from reviewd.rounds import RoundCallbacks
from tests.shop import REFUNDS
from tests.standins.model_reading import ReadingModel, write_change
from tests.standins.models import Call, CutOff, Error, Think

pytestmark = pytest.mark.long

OVERLOADED = Error(529, "Overloaded", retry_after=None)


@pytest.fixture
def waits(monkeypatch):
    """The seconds that retries would have slept."""
    slept = []
    monkeypatch.setattr("reviewd.engine.passes.sleep", slept.append)
    return slept


def with_default_models(shop):
    shop.models = {"reviewer": "anthropic", "critic": "openai", "price": None}


def spent(shop):
    return Ledger(shop.home, shop.clock).spent().usd


@pytest.mark.parametrize(("lines", "submission"), [(300, 6_000), (300, 15_000), (4_000, 6_000)])
def test_a_risky_change_gets_a_complete_review_with_the_default_settings(shop, lines, submission):
    with_default_models(shop)
    write_change(shop.repo, lines)
    ReadingModel(submission=submission).play_on(shop.server)
    review = shop.review()
    assert {"reviewer", "risk", "security", "critic"} <= {record.role for record in review.passes}
    assert (review.status, review.gaps) == (ReviewStatus.COMPLETE, [])
    assert min(request.output_limit for request in shop.server.requests) >= 25_000
    assert 3 < review.usage.usd == pytest.approx(spent(shop))
    assert review.usage.usd <= 8


def test_drafters_that_read_for_ever_leave_the_critic_its_floor(shop):
    def script(request):
        model = ReadingModel(turns=2) if request.model.startswith("gpt") else ReadingModel(turns=99, thinking=9_000)
        return model(request)

    with_default_models(shop)
    write_change(shop.repo, 300)
    shop.server.script = script
    *drafters, critic = shop.review().passes
    assert all(record.cut_short and not record.error for record in drafters)
    assert drafters[0].usage.usd > 1.4
    assert 4 < sum(record.usage.usd for record in drafters) <= 8 * 0.7
    assert not critic.cut_short


def failing_at_turn(turn, faults, role_text):
    """A script that reads for eight turns, and whose pass with `role_text` meets `faults` at one turn."""

    def script(request):
        if role_text in request.system and len(request.results) == turn - 1 and faults:
            return faults.pop()
        return Call("read", path=REFUNDS, start=len(request.results) + 1) if len(request.results) < 8 else None

    return script


def answered_turns(shop, role_text):
    return [len(request.results) for request in shop.server.requests if role_text in request.system]


def test_three_overloads_in_a_row_cost_nothing(shop, waits):
    shop.server.script = failing_at_turn(8, [OVERLOADED] * 3, "senior engineer")
    assert shop.review().status is ReviewStatus.COMPLETE
    assert answered_turns(shop, "You are a senior engineer") == [0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 7, 8]


@pytest.mark.parametrize("role_text", ["You are a senior engineer", "the security specialist"])
def test_after_minutes_of_retries_the_round_pauses_and_later_repeats_no_turn(shop, waits, role_text):
    shop.server.script = failing_at_turn(8, [OVERLOADED] * 11, role_text)
    with pytest.raises(Pause):
        shop.review(depth=Depth.DEEP)
    assert sum(waits) == 300
    shop.server.requests.clear()
    review = shop.review(depth=Depth.DEEP)
    assert [len(request.results) for request in shop.requests() if request.submit] == [7, 8]
    assert review.status is ReviewStatus.COMPLETE
    assert all(record.read == [REFUNDS] for record in review.passes)
    assert review.usage.usd == pytest.approx(spent(shop))


def test_waiting_for_a_retry_ends_when_the_round_is_no_longer_wanted(shop, waits):
    def check():
        if sum(waits) > 20:
            raise Cancelled

    steps = []
    shop.answer(OVERLOADED)
    with pytest.raises(Cancelled):
        shop.review(callbacks=RoundCallbacks(check=check, step=steps.append))
    assert (sum(waits), steps[-1]) == (21, "waiting for qwen-reviewer")


def test_the_cap_bounds_a_round_over_all_of_its_attempts(shop):
    shop.settings = {"budget": {"per_review": 2}}
    shop.answer(Think(20_000, CutOff()))
    for _ in range(5):
        with pytest.raises(Failure) as failure:
            shop.review()
    assert failure.value.fix == "Raise budget.per_review."
    assert 1 < spent(shop) <= 2
    shop.settings = {"budget": {"per_review": 4}}
    shop.answer()
    assert shop.review().usage.usd == pytest.approx(spent(shop))
