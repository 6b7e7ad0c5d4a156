import errno
from datetime import timedelta

import pytest

from reviewd.errors import Cause, Failure, Pause
from reviewd.outcomes import Outcomes
from reviewd.outcomes.heartbeat import Downtime, Heartbeat
from reviewd.records.outcome import Fault, Outcome, SourceResult, Stage
from tests.support import NOON

DOWN = Fault(cause=Cause.FORGE_DOWN, message="It is down.")


def discovery(minute, **faults):
    readings = [SourceResult(source=name, fault=fault) for name, fault in faults.items()]
    fault = next(filter(None, faults.values()), None)
    return Outcome(stage=Stage.DISCOVERY, at=NOON + timedelta(minutes=minute), fault=fault, readings=readings)


def test_no_outcome_is_no_evidence(home):
    summary = Outcomes(home).summary(Stage.REVIEW)
    assert (summary.latest, summary.streak.last_success) == (None, None)


def test_outcomes_are_read_newest_first_as_far_back_as_asked(home):
    outcomes = Outcomes(home, log_bytes=400)
    for minute in range(6):
        outcomes.record(discovery(minute, one=None))
    assert [each.at.minute for each in outcomes.read(Stage.DISCOVERY, NOON + timedelta(minutes=2))] == [5, 4, 3, 2]


def test_rotation_bounds_the_logs_and_keeps_every_last_success(home):
    outcomes = Outcomes(home, log_bytes=1000)
    outcomes.record(discovery(0, one=None, two=None))
    for minute in range(1, 51):
        outcomes.record(discovery(minute, one=DOWN, two=None))
    summary = outcomes.summary(Stage.DISCOVERY)
    assert len(list(outcomes.read(Stage.DISCOVERY))) < 10
    assert (summary.streak.last_success, summary.streak.failures, summary.streak.fault) == (NOON, 50, DOWN)
    assert (summary.sources["one"].last_success, summary.sources["one"].failing_since.minute) == (NOON, 1)
    assert (summary.sources["two"].last_success.minute, summary.sources["two"].failures) == (50, 0)


def test_a_damaged_summary_is_rebuilt_from_a_log_with_a_torn_line(home):
    outcomes = Outcomes(home)
    outcomes.record(discovery(0, one=None))
    with (home.runs / "discovery.jsonl").open("a") as log:
        log.write('{"stage": "disc')
    (home.runs / "discovery.json").write_text("")
    outcomes.record(discovery(1, one=DOWN))
    streak = outcomes.summary(Stage.DISCOVERY).streak
    assert (streak.last_success, streak.failures) == (NOON, 1)


@pytest.mark.parametrize(
    ("error", "cause", "pause"),
    [
        (Failure("No.", cause=Cause.GIT), Cause.GIT, False),
        (Pause("Later.", cause=Cause.NETWORK), Cause.NETWORK, True),
        (OSError(errno.ENOSPC, "No space left on device"), Cause.DISK_FULL, True),
        (OSError(errno.EACCES, "Permission denied"), Cause.OTHER, False),
    ],
)
def test_a_fault_says_who_is_to_blame(error, cause, pause):
    assert (Fault.of(error).cause, Fault.of(error).pause) == (cause, pause)


def test_an_unexpected_exception_is_placed_and_not_quoted():
    with pytest.raises(ValueError) as raised:
        raise ValueError("Illegal header value: Bearer hunter2")
    assert "ValueError at outcomes/test_outcomes.py:" in str(Fault.of(raised.value))
    assert "hunter2" not in str(Fault.of(raised.value))


def test_a_home_has_one_daemon(home):
    assert not Heartbeat(home).running()
    with Heartbeat(home).alone():
        assert Heartbeat(home).running()
        with pytest.raises(Failure, match="already running"), Heartbeat(home).alone():
            pass
    assert not Heartbeat(home).running()


def test_sleep_and_time_switched_off_are_gaps(home, clock):
    heartbeat = Heartbeat(home, clock)
    for minutes in (0, 1, 1, 600):
        clock.advance(minutes=minutes)
        heartbeat.beat()
    woke = clock()
    clock.advance(hours=3)
    Heartbeat(home, clock).beat()
    assert heartbeat.last().gaps == [
        Downtime(start=NOON + timedelta(minutes=2), end=woke, asleep=True),
        Downtime(start=woke, end=clock(), asleep=False),
    ]
