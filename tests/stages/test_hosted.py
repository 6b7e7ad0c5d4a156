"""What only a hosted forge has: replies, the person's own reviews, addresses, and changes that come and go unseen."""

from datetime import UTC, datetime

import pytest

from reviewd.errors import Cause
from reviewd.records.outcome import Stage
from reviewd.stages import housekeeping, recovery, tracking
from tests.standins.github import GitHubProject
from tests.standins.workstation import CODE, Workstation

pytestmark = pytest.mark.long


@pytest.fixture
def shop(tmp_path, monkeypatch):
    with GitHubProject(tmp_path / "clone") as project:
        yield project.export(monkeypatch)


@pytest.fixture
def station(home, clock, shop, models):
    clock.now = datetime.now(UTC)
    return Workstation(home, clock, shop.toml(), models.toml())


@pytest.fixture
def reviewed(station, shop):
    number = shop.open({"cart.py": CODE})
    shop.comment(number, "Before the review")
    station.discover()
    station.review()
    return number


def test_only_what_others_say_after_the_review_is_a_new_reply(station, shop, reviewed):
    shop.comment(reviewed, "My own", by="bob")
    station.discover()
    assert station["#1"].new_replies == 0
    shop.comment(reviewed, "Done", "cart.py", 1)
    station.discover()
    station.discover()
    assert (station["#1"].state, station["#1"].new_replies) == ("ready", 1)
    station.context.queue.mark_read(shop.key(reviewed))
    station.discover()
    assert station["#1"].new_replies == 0


def test_a_review_on_the_forge_is_the_persons_decision(station, shop, reviewed):
    shop.review(reviewed, "request_changes", "Not like this")
    station.discover()
    assert station["#1"].state == "decided"


def test_a_review_is_read_back_even_if_the_change_has_merged_since(station, shop, reviewed):
    shop.review(reviewed, "approve")
    shop.merge(reviewed)
    station.discover()
    assert (station.states(), station.context.artifacts[shop.key(reviewed)].state(1).call) == ({}, "approve")


def test_what_is_opened_and_merged_between_two_passes_gets_its_page_once(station, shop):
    station.discover()
    shop.merge(shop.open({"cart.py": CODE}))
    assert [station.discover().summary for _ in range(2)] == ["0 open, 1 merged", "0 open"]
    station.map()
    assert [(each.status, [file.path for file in each.files]) for each in station.rounds("#1")] == [
        ("map_only", ["cart.py"])
    ]


@pytest.mark.parametrize("loss", ["a kill just after the filing", "damage"])
def test_a_merged_change_gets_its_page_even_if_the_queue_forgets_that_it_is_owed(station, shop, loss):
    station.discover()
    path = station.context.queue.store.path
    before = path.read_text()
    shop.merge(shop.open({"cart.py": CODE}))
    station.discover()
    path.write_text("" if loss == "damage" else before)
    (recovery.restore_if_damaged if loss == "damage" else housekeeping.run)(station.context)
    station.map()
    housekeeping.run(station.context)
    assert ([each.status for each in station.rounds("#1")], station.context.queue.store.read().unmapped) == (
        ["map_only"],
        [],
    )


def test_a_change_that_is_added_by_its_address_is_reviewed_first_and_tracked(station, shop, models, repo):
    number = shop.open({"cart.py": CODE}, draft=True)
    station.configure(shop.toml().replace(f'repos = ["{shop.name}"]', ""), models.toml())
    assert tracking.add(station.context, shop.link(number)).wanted
    assert station.discover().ok
    station.review()
    assert station["#1"].state == "ready"
    shop.close(number)
    assert station.discover().summary == "0 open, 1 closed"


def test_an_expired_token_loses_nothing_and_its_pause_ends_with_the_next_reading(station, shop, monkeypatch):
    shop.open({"cart.py": CODE})
    station.discover()
    monkeypatch.setenv("SHOP_READ_TOKEN", "expired")
    station.review()
    assert (station.discover().fault.cause, station["#1"].fault.cause) == (Cause.BAD_TOKEN, Cause.BAD_TOKEN)
    shop.export(monkeypatch)
    station.discover()
    station.review()
    assert (station["#1"].state, station.streak(Stage.DISCOVERY).fault) == ("ready", None)
