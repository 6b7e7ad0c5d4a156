"""The checks, over evidence that is written by hand. tests/acceptance/test_faults.py has the real faults."""

from datetime import timedelta

import pytest

from reviewd import healthcheck
from reviewd.config import Settings
from reviewd.errors import Cause
from reviewd.healthcheck import checkup
from reviewd.healthcheck.figures import in_words
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.outcomes.spend import Ledger
from reviewd.queue import moves
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import StoredCode
from reviewd.records.health import Checkup, Probe
from reviewd.records.outcome import Fault, Outcome, RoundCounts, SourceResult, Stage
from reviewd.records.usage import Usage
from reviewd.stages.context import StageContext
from tests.inbox.support import a_round
from tests.support import a_change

DOWN = Fault(cause=Cause.NETWORK, message="No network.", fix="Plug it in.", pause=True)
SOUND = RoundCounts(models=["llama", "qwen"], files_read=1, raised=4, unverified=1, graded=3, refuted=1)


class Records:
    def __init__(self, home, clock):
        self.home, self.clock = home, clock
        self.context = StageContext(home, Settings(), clock)

    def ran(self, stage, **fields):
        self.context.outcomes.record(Outcome(stage=stage, at=self.clock(), **fields))

    def reviewed(self, number=1, waited=60, **tally):
        self.ran(Stage.REVIEW, key=a_change(number).key, round=1, waited=waited, tally=SOUND.but(**tally))

    def probed(self, **fields):
        probe = Probe(model="llama", setting="models.critic.model", **fields)
        checkup.store(self.home, Checkup(at=self.clock(), settings=checkup.digest(Settings()), probes=[probe]))

    def all_is_well(self):
        self.ran(Stage.DISCOVERY)
        self.ran(Stage.REVIEW)
        self.probed(confirmed=True)

    def queue(self, change, **fields):
        with self.context.queue.transaction() as transaction:
            transaction.put(moves.found(change, self.clock()).but(**fields))

    def report(self):
        return healthcheck.report(self.home, Settings(), self.clock)

    def __getitem__(self, name):
        return next(check for check in self.report().checks if check.name == name)


@pytest.fixture
def records(home, clock):
    return Records(home, clock)


def test_no_evidence_is_unknown_and_each_missing_piece_keeps_it_so(records):
    for piece in (lambda: records.ran(Stage.DISCOVERY), lambda: records.ran(Stage.REVIEW), records.probed):
        piece()
        assert records.report().status == "unknown"
    records.reviewed()
    assert (records.report().status, records["model critic"].detail[:19]) == ("healthy", "llama last answered")


def test_runs_that_are_recent_and_all_fail_are_no_sign_of_health(records, home, clock):
    records.all_is_well()
    assert healthcheck.obstacle(home, Settings(), clock) is None
    for _ in range(3):
        records.ran(Stage.REVIEW, fault=DOWN)
    check = records["review"]
    assert (check.status, check.cause, check.fix) == ("failing", Cause.NETWORK, "Plug it in.")
    assert "and 3 failures since" in check.detail
    assert healthcheck.obstacle(home, Settings(), clock).startswith("Health is failing. No network.")


def test_each_source_has_its_own_last_success(records):
    records.ran(Stage.DISCOVERY, readings=[SourceResult(source="one"), SourceResult(source="two")])
    records.ran(
        Stage.DISCOVERY, fault=DOWN, readings=[SourceResult(source="one"), SourceResult(source="two", fault=DOWN)]
    )
    assert (records["source one"].status, records["source two"].status) == ("healthy", "failing")
    assert [check.name for check in records.report().troubles] == ["source two"]


@pytest.mark.parametrize(("asleep", "status"), [(True, "healthy"), (False, "failing")])
def test_nothing_is_late_while_the_machine_sleeps(records, home, clock, asleep, status):
    heartbeat = Heartbeat(home, clock)
    with heartbeat.alone():
        records.all_is_well()
        records.ran(Stage.REFLECTION)
        records.queue(a_change())
        heartbeat.beat()
        for minutes in [3 * 24 * 60] if asleep else [4] * 30:
            clock.advance(minutes=minutes)
            heartbeat.beat()
        assert (records.report().status, len(records.report().gaps)) == (status, asleep)


def test_reflection_is_overdue_only_under_a_daemon(records, home, clock):
    records.ran(Stage.REFLECTION)
    clock.advance(days=7)
    assert records["reflection"].status == "healthy"
    with Heartbeat(home, clock).alone():
        assert (records["reflection"].status, records["reflection"].detail[:22]) == (
            "degraded",
            "Reflection is overdue.",
        )


def test_a_checkup_that_is_old_or_of_other_settings_proves_nothing(records, home, clock):
    records.all_is_well()
    assert healthcheck.report(home, Settings(allow_same_family=True), clock).status == "unknown"
    clock.advance(hours=2)
    assert records["models"].status == "unknown"


def test_a_real_answer_outweighs_an_older_probe_and_a_sweep_does_not(records, clock):
    records.probed(fault=DOWN)
    clock.advance(minutes=1)
    records.ran(Stage.REVIEW)
    assert records["model critic"].status == "failing"
    records.reviewed()
    assert records["model critic"].status == "healthy"


@pytest.mark.parametrize(("days", "status"), [(31, "healthy"), (30, "degraded"), (None, "degraded")])
def test_a_retirement_needs_the_person_a_month_ahead(records, clock, days, status):
    records.probed(confirmed=True, deprecated=True, retires=days and (clock() + timedelta(days=days)).date())
    assert records["model critic"].status == status


def test_a_change_that_has_waited_a_day_is_named_but_not_a_draft_that_just_became_ready(records, clock):
    records.queue(a_change(1, updated_at=clock() + timedelta(hours=24)))
    records.queue(a_change(2))
    clock.advance(hours=25)
    assert records["waiting"].status == "degraded"
    assert records["waiting"].detail.endswith("shop#2, for 25 h.")


def test_a_failed_page_counts_only_while_its_change_still_needs_one(records):
    records.queue(change := a_change())
    records.ran(Stage.MAP, key=change.key, fault=DOWN)
    assert records["map"].status == "degraded"
    with records.context.queue.transaction() as transaction:
        transaction.remove(change.key, archive=lambda _: None)
    assert records["map"].status == "healthy"


def test_triage_may_fail_twice_before_it_needs_the_person(records):
    records.queue(change := a_change())
    for status in ("healthy", "healthy", "degraded"):
        records.ran(Stage.TRIAGE, key=change.key, fault=DOWN)
        assert records["triage"].status == status


@pytest.mark.parametrize(("merged", "suspect"), [(0, True), (3, False)])
def test_a_source_that_empties_is_suspect_unless_it_tells_of_merges(records, clock, merged, suspect):
    records.ran(Stage.DISCOVERY, readings=[SourceResult(source="one", open={"shop": 3})])
    for expected, hours in ((suspect, 1), (suspect, 1), (False, 24)):
        clock.advance(hours=hours)
        records.ran(Stage.DISCOVERY, readings=[SourceResult(source="one", open={"shop": 0}, merged=merged)])
        assert any(check.name == "emptied one" for check in records.report().checks) is expected


@pytest.mark.parametrize(
    ("name", "counts", "rounds"),
    [("reading", {"files_read": 0}, 10), ("verifying", {"unverified": 4}, 2), ("critic", {"refuted": 0}, 25)],
)
@pytest.mark.parametrize("ending", ["a sound review", "another model"])
def test_a_run_of_useless_reviews_degrades_health_until_it_ends(records, name, counts, rounds, ending):
    records.reviewed()
    for _ in range(rounds):
        assert records[name].status == "healthy"
        records.reviewed(**counts)
    assert [check.name for check in records.report().troubles] == [name]
    records.reviewed(**({} if ending == "a sound review" else counts | {"models": ["gemma", "qwen"]}))
    assert records[name].status == "healthy"


def test_a_check_that_cannot_read_its_evidence_fails_and_the_others_go_on(records, home):
    records.all_is_well()
    (home.runs / "discovery.json").unlink()
    (home.runs / "discovery.json").mkdir()
    assert "could not be checked" in records["discovery"].detail
    assert (records.report().status, records["review"].status) == ("failing", "healthy")


def test_the_figures_are_of_the_last_week(records, home, clock):
    ledger = Ledger(home, clock)
    for number, (days, waited) in enumerate([(0, 9000), (5, 600), (3, 60), (0, 120)]):
        clock.advance(days=days)
        records.reviewed(number, waited)
        ledger.reserve(Usage(usd=1.5), Settings().budget, key="", role="reviewer")
    change_store = records.context.artifacts[a_change(2).key]
    change_store.store_round(a_round(2, round=1), StoredCode(files=[]), "", {})
    for name, action in [("F1", Action.KEEP), ("F2", Action.EDIT), ("F3", Action.DROP), ("P1", Action.ADD)]:
        change_store.decide(Decision(at=clock(), round=1, action=action, finding=name))
    assert dict(in_words(records.report().figures)) == {
        "Spend": "$4.50; $3.00 today",
        "Reviews": "3 rounds",
        "Push to page": "2 min at the median, 10 min at most",
        "Findings kept": "2 of the 3 that you kept or dropped",
    }


def test_the_spot_check_is_one_of_last_weeks_reviews_and_holds_all_week(records, clock):
    clock.now = clock.now.astimezone().replace(day=2, hour=12)  # A Monday.
    offered = []
    for day in range(21):
        records.reviewed(day)
        offered.append(records.report().figures.spot_check)
        clock.advance(days=1)
    assert offered[:7] == [None] * 7
    for week in (1, 2):
        (spot,) = set(offered[7 * week : 7 * week + 7])
        assert spot.key in [a_change(day).key for day in range(7 * week - 7, 7 * week)]
