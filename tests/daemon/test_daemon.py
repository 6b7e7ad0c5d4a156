import os
from dataclasses import replace

import pytest

from reviewd.daemon import Daemon
from reviewd.errors import Cause
from reviewd.records.outcome import Stage
from tests.acceptance.harness import until
from tests.standins.models import BAD_KEY
from tests.standins.workstation import Workstation, local, no_room, open_branch
from tests.support import Repository

pytestmark = pytest.mark.long

PERIODIC = [Stage.DISCOVERY, Stage.REVIEW, Stage.REFLECTION, Stage.HOUSEKEEPING]


@pytest.fixture
def station(home, clock, repo, models):
    repo.commit({"README.md": "# Shop\n"})
    return Workstation(home, clock, local(repo), models.toml())


@pytest.fixture
def reported():
    return []


@pytest.fixture
def start(station, reported):
    return lambda: Daemon(replace(station.context, report=reported.append))


@pytest.fixture
def step(reported, clock):
    """Moves the clock, makes one step, and returns the stages that ran, health aside."""

    def step(daemon, **span):
        reported.clear()
        clock.advance(**span)
        daemon.step()
        return [outcome.stage for outcome in reported if outcome.stage not in (Stage.HEALTH, Stage.ATLAS)]

    return step


def test_each_stage_runs_when_its_time_has_come(start, step):
    daemon = start()
    assert step(daemon) == PERIODIC
    assert step(daemon, minutes=29) == []
    assert step(daemon, minutes=1) == [Stage.DISCOVERY, Stage.REVIEW]
    assert step(daemon, days=1) == [Stage.DISCOVERY, Stage.REVIEW, Stage.HOUSEKEEPING]


def test_a_restart_repeats_only_discovery_and_puts_nothing_off(start, step):
    step(start())
    assert step(start(), minutes=1) == [Stage.DISCOVERY]
    assert Stage.REFLECTION not in step(start(), days=1)
    assert Stage.REFLECTION in step(start(), days=1)


@pytest.mark.parametrize("days", [9, -400])
def test_after_a_sleep_or_a_jump_of_the_clock_each_stage_runs_once(start, step, days):
    step(daemon := start())
    assert step(daemon, days=days) == PERIODIC
    assert step(daemon) == []


def test_after_a_gap_discovery_goes_first_and_diagrams_come_before_reviews(start, step, repo, reported, station):
    step(daemon := start())
    open_branch(repo, "fix")
    assert step(daemon, hours=9) == [Stage.DISCOVERY, Stage.MAP, Stage.REVIEW]
    reported.clear()
    station.clock.advance(days=3)
    until(lambda: daemon.tick() or {outcome.stage for outcome in reported} >= set(PERIODIC))
    daemon.stop(30)
    assert reported[0].stage is Stage.DISCOVERY


def test_a_discovery_that_failed_is_tried_again_early_and_ever_less_often(start, step, repo):
    repo.path.rename(away := repo.path.with_name("away"))
    daemon = start()
    assert [minute for minute in range(9) if Stage.DISCOVERY in step(daemon, minutes=1)] == [0, 1, 3, 7]
    away.rename(repo.path)
    assert Stage.DISCOVERY in step(daemon, minutes=7)
    assert Stage.DISCOVERY not in step(daemon, minutes=7)


def test_refresh_brings_a_discovery_forward(start, step, station):
    step(daemon := start())
    station.context.queue.refresh()
    assert (step(daemon), step(daemon)) == ([Stage.DISCOVERY], [])


def test_new_settings_end_a_pause_at_once(start, step, station, repo, models):
    open_branch(repo, "fix")
    station.configure(local(repo))
    step(daemon := start())
    assert station["fix"].fault.cause is Cause.NO_MODEL
    station.configure(local(repo), models.toml())
    step(daemon)
    assert station["fix"].state == "ready"


def test_a_restart_ends_a_pause_at_once(start, step, station, repo, models):
    open_branch(repo, "fix")
    models.faults[models.reviewer] = BAD_KEY
    step(start())
    models.faults.clear()
    step(start())
    assert station["fix"].state == "ready"


@pytest.mark.parametrize("text", ["[discovery\n", "[discovery]\nevry = '1m'\n", ""])
def test_a_broken_edit_keeps_the_last_good_settings_and_is_an_outcome(start, step, station, home, text):
    step(daemon := start())
    good = home.settings.read_text()
    home.settings.write_text(text)
    assert step(daemon, minutes=30) == [Stage.SETTINGS, Stage.DISCOVERY, Stage.REVIEW]
    assert (station.streak(Stage.SETTINGS).fault.cause, station.streak(Stage.DISCOVERY).fault) == (Cause.SETTINGS, None)
    home.settings.write_text(good)
    step(daemon)
    assert station.streak(Stage.SETTINGS).fault is None


def test_a_new_source_is_read_at_once(start, step, station, repo, models, tmp_path):
    step(daemon := start())
    other = Repository(tmp_path / "other")
    other.commit({"README.md": "# Other\n"})
    open_branch(other, "theirs")
    station.configure(local(repo), local(other, trigger="manual"), models.toml())
    step(daemon)
    assert station.states() == {"theirs": "skipped"}


def test_a_key_that_is_fixed_in_its_file_is_used_but_the_shell_still_wins(start, step, home, monkeypatch):
    monkeypatch.setenv("FROM_SHELL", "shell")
    monkeypatch.setenv("FROM_FILE", "old")
    home.keys.write_text("FROM_SHELL=file\nFROM_FILE=old\n")
    daemon = start()
    home.keys.write_text("\ufeffFROM_FILE=new\r\nFROM_SHELL=other\r\n")
    step(daemon)
    assert (os.environ["FROM_SHELL"], os.environ["FROM_FILE"]) == ("shell", "new")


def test_damage_is_repaired_without_waiting_for_a_stage(start, step, station):
    step(daemon := start())
    station.context.queue.store.path.write_text("")
    step(daemon)
    assert station.streak(Stage.QUEUE).fault.cause is Cause.DAMAGED
    assert station.context.queue.items() == []


def test_a_full_disk_makes_no_busy_loop_and_loses_nothing(start, step, station, repo, reported):
    step(daemon := start())
    open_branch(repo, "fix")
    with no_room():
        step(daemon, minutes=30)
        cause, again = reported[0].fault.cause, step(daemon, seconds=5)
    assert (cause, again) == (Cause.DISK_FULL, [])
    step(daemon, minutes=30)
    assert station["fix"].state == "ready"
