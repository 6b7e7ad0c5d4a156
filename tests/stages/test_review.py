from datetime import timedelta

import pytest

from reviewd.errors import Cause
from reviewd.records.outcome import Stage
from reviewd.stages import review
from reviewd.stages.context import StageContext
from tests.standins.models import BAD_REQUEST, NO_CREDIT, OVERLOADED, Call, Refusal, in_turn
from tests.standins.workstation import local, open_branch, push


def during_the_draft(models, act):
    """The reviewer's first answer is a call to a tool, and `act` happens before it arrives."""

    def script(request):
        models.script = in_turn()
        act()
        return Call("read_file", path="fix.py")

    models.script = script


def test_a_review_shows_its_step_and_leaves_an_outcome(station, models, clock):
    steps = []
    during_the_draft(models, lambda: steps.append((station["fix"].state, station["fix"].step)))
    station.discover()
    clock.advance(seconds=90)
    station.review()
    outcome = station.context.outcomes.summary(Stage.REVIEW).latest
    assert steps == [("running", "drafting")]
    assert (station["fix"].state, station["fix"].step) == ("ready", None)
    assert (outcome.ok, outcome.key, outcome.round, outcome.waited) == (True, station["fix"].key, 1, 90)


def test_without_a_model_all_changes_wait_with_their_diagrams_and_what_to_set(station, repo, models):
    open_branch(repo, "other")
    station.configure(local(repo))
    station.discover()
    station.review()
    station.map()
    assert {(item.state, item.attempts, item.fault.cause) for item in station.context.queue.items()} == {
        ("waiting", 0, Cause.NO_MODEL)
    }
    assert station.streak(Stage.REVIEW).failures == 1
    assert "ANTHROPIC_API_KEY" in station.rounds("other")[0].gaps[0]
    station.configure(local(repo), models.toml())
    review.run(station.context)
    assert [(each.round, each.status) for each in station.rounds("other")] == [(1, "complete")]


def test_a_retired_critic_holds_every_draft_and_no_sweep_hides_it(station, repo, models, clock):
    open_branch(repo, "other")
    models.retire(models.critic)
    for _ in range(5):
        station.discover()
        station.review()
        assert review.sweep(station.context) is None
        clock.advance(minutes=30)
    assert (station.streak(Stage.REVIEW).failures, station.streak(Stage.REVIEW).fault.cause) == (5, Cause.MODEL_RETIRED)
    assert models.requests == []
    models.restore(models.critic)
    station.review()
    assert station.states() == {"fix": "ready", "other": "ready"}
    assert review.sweep(station.context).ok


def test_one_success_ends_the_pause_of_the_others(station, repo, models):
    open_branch(repo, "other")
    station.discover()
    models.faults[models.reviewer] = NO_CREDIT
    station.review()
    models.faults.clear()
    station.context.queue.retry(station["fix"].key)
    station.review()
    assert station.states() == {"fix": "ready", "other": "ready"}


def test_a_provider_that_fails_on_one_change_does_not_hold_up_another(station, repo, models):
    open_branch(repo, "other")
    models.script = lambda request: OVERLOADED if "fix.py" in request.text else None
    station.discover()
    station.review()
    assert station.states() == {"fix": "waiting", "other": "ready"}
    assert (station["fix"].attempts, station["fix"].fault.cause) == (0, Cause.PROVIDER_DOWN)


def test_the_days_cap_pauses_until_the_next_day(station, repo, models, clock):
    station.configure(local(repo), models.toml(), "[budget]\nper_day = 0")
    station.discover()
    station.review()
    assert (station["fix"].fault.cause, station["fix"].attempts, models.requests) == (Cause.DAY_CAP, 0, [])
    assert station["fix"].retry.until.astimezone().date() == clock().astimezone().date() + timedelta(days=1)


def test_a_change_that_keeps_failing_is_parked_with_its_cause_and_its_failed_page(station, models, clock):
    models.faults[models.reviewer] = BAD_REQUEST
    station.discover()
    for _ in range(5):
        station.review()
        station.map()
        clock.advance(hours=1)
    assert (station["fix"].state, station["fix"].fault.cause) == ("parked", Cause.REQUEST_REFUSED)
    assert (station.streak(Stage.REVIEW).failures, station.rounds("fix")[0].status) == (3, "failed")
    models.faults.clear()
    station.context.queue.retry(station["fix"].key)
    station.review()
    assert [each.status for each in station.rounds("fix")] == ["complete"]


def test_an_unexpected_exception_is_an_outcome_and_the_slot_goes_on(station, repo):
    class Buggy(StageContext):
        rounds = None

    open_branch(repo, "other")
    station.discover()
    review.work(Buggy(station.home, station.context.settings, station.clock))
    assert station.streak(Stage.REVIEW).failures == 2
    assert "Unexpected AttributeError at stages/review.py" in station["other"].fault.message


@pytest.mark.parametrize("stage", [Stage.MAP, Stage.REVIEW])
def test_an_empty_diff_is_no_failure_and_is_not_tried_again(station, repo, models, stage):
    push(repo, "fix", {"fix.py": None})
    station.discover()
    getattr(station, stage)()
    station.discover()
    assert (station["fix"].state, station.streak(stage).fault, models.requests) == ("skipped", None, [])
    assert "does not differ from main" in station["fix"].why
    push(repo, "fix", {"fix.py": "x = 1\n"})
    station.discover()
    assert station["fix"].state == "waiting"


def test_a_head_that_moves_again_settles_again_though_no_discovery_saw_it(station, repo, models, clock):
    station.configure(local(repo), models.toml(), settle="5m")
    station.discover()
    station.review()
    push(repo, "fix", {"one.py": "x = 1\n"})
    station.discover()
    head = push(repo, "fix", {"two.py": "x = 2\n"})
    clock.advance(minutes=5)
    station.review()
    assert (station["fix"].state, len(station.rounds("fix"))) == ("settling", 1)
    clock.advance(minutes=5)
    station.review()
    assert (station.rounds("fix")[-1].round, station.rounds("fix")[-1].head) == (2, head)


def test_a_push_during_a_review_supersedes_it_and_is_reviewed_next(station, repo, models):
    during_the_draft(models, lambda: push(repo, "fix", {"more.py": "x = 1\n"}))
    station.discover()
    station.review()
    first, second = station.rounds("fix")
    assert (first.status, first.superseded_by, second.delta.files) == ("complete", second.head, ["more.py"])


@pytest.mark.parametrize("noticed_by", ["discovery", "the slot"])
def test_a_change_that_closes_stops_spending(station, repo, models, clock, noticed_by):
    def close():
        repo.git("branch", "-D", "fix")
        station.discover() if noticed_by == "discovery" else clock.advance(minutes=1)

    during_the_draft(models, close)
    station.discover()
    station.review()
    assert (len(models.requests), station.states(), station.streak(Stage.REVIEW).fault) == (1, {}, None)


def test_a_stop_costs_no_attempt(station, models):
    during_the_draft(models, station.context.stopping.set)
    station.discover()
    station.review()
    assert (station["fix"].state, station["fix"].attempts, len(models.requests)) == ("waiting", 0, 1)


def test_damage_to_the_queue_during_a_review_does_not_waste_it(station, models):
    during_the_draft(models, lambda: station.context.queue.store.path.write_text(""))
    station.discover()
    station.review()
    assert (station["fix"].state, len(models.requests)) == ("ready", 4)
    assert station.streak(Stage.QUEUE).fault.cause is Cause.DAMAGED


def test_a_change_that_a_classifier_declines_is_parked_without_being_sent_again(station, models):
    models.script = lambda request: Refusal("Let me look.", "cyber")
    station.discover()
    station.review()
    assert (station["fix"].state, len(models.requests)) == ("parked", 1)
    assert "review this change yourself" in str(station["fix"].fault)
