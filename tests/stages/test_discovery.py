import shutil
from datetime import timedelta
from unittest.mock import patch

import pytest

from reviewd.config.schedule import DiscoverySettings
from reviewd.config.sources import Source
from reviewd.errors import Cause
from reviewd.git.command import Git
from reviewd.queue import moves
from reviewd.records.change import RequestedFrom
from reviewd.records.decision import Action, Decision
from reviewd.records.outcome import Stage
from reviewd.stages import discovery, tracking
from reviewd.stages.discovery import skips
from reviewd.stages.discovery.reading import read
from reviewd.stages.mapping import HOW_TO_ASK
from tests.standins.workstation import local, open_branch, push
from tests.support import NOON, Repository, a_change


def skip(change, source=None, **settings):
    source = Source(forge="github", **source or {})
    found = skips.with_skip(moves.found(a_change(**change), NOON), source, DiscoverySettings(**settings)).skip
    return found and (found.reason, found.mapped)


@pytest.mark.parametrize(
    ("found", "reason", "mapped"),
    [
        (skip({"draft": True}), "A draft", False),
        (skip({"by_bot": True}, skip_bots=True), "bot", False),
        (skip({"branch": "Release/2"}, skip_branches=["release/*"]), "release/*", False),
        (skip({"labels": ["No-Review"]}, skip_labels=["no-review"]), "No-Review", False),
        (skip({"asked": RequestedFrom.PERSON}, {"trigger": "manual"}), "manual", True),
        (skip({}, {"scope": "mine"}), "mine", True),
    ],
)
def test_a_skip_has_a_visible_reason(found, reason, mapped):
    assert reason in found[0]
    assert found[1] == mapped


def test_what_is_not_skipped():
    assert not skip({"draft": True, "by_bot": True}, skip_drafts=False, skip_bots=False)
    assert not skip({"asked": RequestedFrom.TEAM}, {"scope": "mine"})
    assert not skip({"reviewed_by_person": True}, {"scope": "mine"})


def test_the_backlog_is_the_newest_that_are_not_skipped_and_those_asked_of_the_person():
    special = {1: {"asked": RequestedFrom.PERSON}, 6: {"draft": True}}
    changes = [a_change(n, updated_at=NOON + timedelta(hours=n), **special.get(n, {})) for n in range(1, 7)]
    source, settings = Source(forge="github"), DiscoverySettings(backlog=2)
    items = [skips.with_skip(moves.found(change, NOON), source, settings) for change in changes]
    assert [item.change.number for item in skips.beyond_backlog(items, settings)] == [3, 2]
    assert skips.forecast(changes, source, settings) == (6, 3)


def test_the_backlog_holds_only_at_first_sight_and_until_a_push(station, repo, models):
    open_branch(repo, "idle")
    station.configure(local(repo), models.toml(), backlog=0)
    station.discover()
    assert station.states() == {"fix": "skipped", "idle": "skipped"}
    open_branch(repo, "later")
    push(repo, "fix", {"more.py": "x = 1\n"})
    assert station.discover().summary == "3 open, 1 pushed, 1 new"
    assert station.states() == {"fix": "waiting", "idle": "skipped", "later": "waiting"}


def test_a_quiet_pass_writes_nothing_to_the_queue_and_counts_what_it_read(station):
    station.discover()
    written = station.context.queue.store.path.stat().st_mtime_ns
    (reading,) = station.discover().readings
    assert station.context.queue.store.path.stat().st_mtime_ns == written
    assert reading.open == {station["fix"].change.repo.key: 1}


def test_a_failing_source_stops_no_other_and_keeps_its_items(station, repo, models, tmp_path):
    other = Repository(tmp_path / "other")
    other.commit({"README.md": "# Other\n"})
    open_branch(other, "theirs")
    station.configure(local(other), local(repo), models.toml())
    station.discover()
    shutil.rmtree(other.path)
    open_branch(repo, "later")
    outcome = station.discover()
    assert [reading.fault and reading.fault.cause for reading in outcome.readings] == [Cause.NOT_FOUND, None]
    assert not outcome.ok
    assert set(station.states()) == {"theirs", "fix", "later"}


def test_a_repository_that_leaves_the_settings_leaves_the_queue_and_returns_with_its_history(station, repo, models):
    station.discover()
    station.review()
    other = Repository(repo.path.with_name("other"))
    station.configure(local(other), models.toml())
    assert "1 no longer watched" in station.discover().summary
    assert station.states() == {}
    station.configure(local(repo), models.toml(), backlog=0)
    station.discover()
    assert (station["fix"].state, station["fix"].round) == ("ready", 1)
    assert station.context.artifacts[station["fix"].key].closed() is None


def test_with_nothing_to_watch_it_says_what_to_do_and_forgets_nothing(station):
    station.discover()
    station.configure()
    assert "reviewd add" in station.discover().fault.fix
    assert station["fix"]


def test_the_last_five_merged_get_pages_at_first_sight(station, repo):
    for number in range(7):
        repo.commit({f"merged{number}.py": "x = 1\n"}, f"Merged {number}")
    station.discover()
    station.map()
    closed = [change_store.latest() for change_store in station.context.artifacts if change_store.closed()]
    assert sorted(review.change.title for review in closed) == [f"Merged {number}" for number in range(2, 7)]
    assert {review.status for review in closed} == {"map_only"}
    assert station.context.queue.store.read().unmapped == []


def test_what_merges_unreviewed_is_filed_and_gets_its_diagrams(station, repo, models):
    station.discover()
    key = station["fix"].key
    repo.git("merge", "-q", "--ff-only", "fix")
    assert station.discover().summary == "0 open, 1 merged"
    station.map()
    (page,) = station.rounds("fix")
    assert station.context.artifacts[key].closed().state == "merged"
    assert (page.gaps, [file.path for file in page.files]) == (
        [f"It was merged without a review. {HOW_TO_ASK}"],
        ["fix.py"],
    )
    assert models.requests == []


def test_a_page_stops_promising_a_review_once_its_change_has_closed(station, repo):
    station.discover()
    station.map()
    assert station.rounds("fix")[0].gaps == ["It is waiting for a free slot."]
    repo.git("branch", "-D", "fix")
    station.discover()
    station.map()
    assert station.rounds("fix")[0].gaps == [f"It was closed without a review. {HOW_TO_ASK}"]


def test_a_merged_change_is_reviewed_on_request_and_then_leaves_again(station, repo):
    station.discover()
    change_store = station.context.artifacts[station["fix"].key]
    repo.git("merge", "-q", "--ff-only", "fix")
    station.discover()
    tracking.ask_for(station.context, change_store.closed())
    station.discover()
    station.review()
    assert (change_store.latest().status, station.states()) == ("complete", {})


def test_a_manual_source_gets_pages_and_reviews_only_on_request(station, repo, models):
    station.configure(local(repo, trigger="manual"), models.toml())
    station.discover()
    station.map()
    station.review()
    assert (models.requests, station.rounds("fix")[0].gaps) == ([], ['Its source has trigger = "manual".'])
    station.context.queue.review_now(station["fix"].key)
    station.review()
    assert [review.status for review in station.rounds("fix")] == ["complete"]


def test_a_call_that_the_queue_was_not_told_of_still_counts(station):
    station.discover()
    station.review()
    station.context.artifacts[station["fix"].key].decide(Decision(at=NOON, round=1, action=Action.CALL, call="approve"))
    station.discover()
    assert station["fix"].state == "decided"


def test_a_page_that_cannot_be_made_yet_stays_owed(station, repo):
    station.discover()
    repo.path.rename(away := repo.path.with_name("away"))
    station.map()
    assert station.streak(Stage.MAP).fault.pause
    away.rename(repo.path)
    station.map()
    assert (len(station.rounds("fix")), station.streak(Stage.MAP).fault) == (1, None)


def test_a_slow_pass_does_not_undo_what_a_slot_has_learnt_since(station, repo, monkeypatch):
    def read_slowly(context, queue, update):
        read(context, queue, update)
        push(repo, "fix", {"more.py": "x = 1\n"})
        station.review()

    station.discover()
    monkeypatch.setattr(discovery.stage, "read", read_slowly)
    station.discover()
    assert (station["fix"].state, station["fix"].change.head) == ("ready", repo.git("rev-parse", "fix"))


def test_a_pass_in_which_nothing_has_changed_runs_no_git_command_for_a_branch(station, repo):
    def commands_of_a_quiet_pass():
        station.discover()
        with patch.object(Git, "run", autospec=True, side_effect=Git.run) as run:
            station.discover()
        return run.call_count

    open_branch(repo, "second")  # From two branches on, one command finds those that stand on another.
    with_two_branches = commands_of_a_quiet_pass()
    open_branch(repo, "stale")
    repo.git("branch", "merged")
    assert commands_of_a_quiet_pass() == with_two_branches
