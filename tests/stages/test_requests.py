"""What a discovery costs in requests, and how it gets further under a rate limit."""

from datetime import UTC, datetime, timedelta

import pytest
import tomlkit

from reviewd.errors import Cause
from reviewd.forges import rest
from tests.standins.forge_server import stamp
from tests.standins.forges import STAND_INS, project
from tests.standins.workstation import Workstation

REST = ["gitlab", "azure"]


@pytest.fixture
def shop(kind, tmp_path, monkeypatch):
    with project(kind, tmp_path / "clone") as shop:
        yield shop.export(monkeypatch)


@pytest.fixture
def watch(home, clock, shop):
    def watch(repos, pulls, merged=1, **settings):
        names = [shop.name, *(f"acme/repo{number}" for number in range(1, repos))]
        for name in names:
            shop.server.invent(name, pulls)
            shop.server.invent(name, merged, state="merged", closed_at=stamp(), landed_as="c" * 40)
        clock.now = datetime.now(UTC)
        source = shop.source(repos=names, **settings).model_dump(mode="json", exclude_defaults=True)
        return Workstation(home, clock, tomlkit.dumps({"sources": [source]}))

    return watch


def requests_of_a_pass(station, shop):
    shop.server.requests.clear()
    assert station.discover().ok
    return len(shop.server.requests)


@pytest.mark.parametrize("kind", STAND_INS)
def test_a_pass_in_which_nothing_has_changed_costs_about_two_requests_a_repository(watch, shop):
    station = watch(repos=6, pulls=3)
    station.discover()
    assert requests_of_a_pass(station, shop) <= 2 * 6 + 5
    assert len(station.context.queue.items()) == 18


@pytest.mark.parametrize("kind", REST)
def test_requested_changes_outside_the_named_repositories_are_as_cheap(watch, shop):
    station = watch(repos=1, pulls=0, review_requests=True)
    shop.server.invent("carol/tools", 8, requested={"bob"})
    shop.server.invent("carol/tools", 1)
    station.discover()
    assert (requests_of_a_pass(station, shop) <= 11, len(station.context.queue.items())) == (True, 8)


@pytest.mark.parametrize("kind", REST)
def test_what_no_list_shows_is_noticed_in_turn_and_first_where_it_is_expected(watch, shop):
    station = watch(repos=1, pulls=6)
    shop.set_ci(6, "pending")
    station.discover()
    shop.set_ci(6, "failing")
    shop.comment(5, "A reply")
    station.discover()
    assert station["shop#6"].change.ci == "failing"
    for _ in range(4):
        station.discover()
    assert station["shop#5"].change.comments == 1


@pytest.mark.parametrize("kind", ["gitlab"])
def test_a_change_that_was_read_just_after_an_event_is_read_once_more(watch, shop, monkeypatch):
    station = watch(repos=1, pulls=1)
    station.discover()
    shop.pulls[1].vote("bob", "approve")  # Within a minute of another note, GitLab does not move `updated_at`.
    monkeypatch.setattr(rest, "now", lambda: datetime.now(UTC) + timedelta(minutes=30))
    station.discover()
    assert station["shop#1"].change.reviewed_by_person


@pytest.mark.parametrize(("kind", "repos", "quota"), [("gitlab", 4, 7), ("azure", 3, 9), ("github", 40, 1)])
def test_under_a_rate_limit_each_pass_gets_further(watch, shop, repos, quota):
    station = watch(repos=repos, pulls=3)
    counts = []
    while len(counts) < 10 and 3 * repos not in counts:
        shop.server.quota = quota
        assert station.discover().fault.cause is Cause.RATE_LIMITED
        counts.append(len(station.context.queue.items()))
    assert counts[-1] == 3 * repos > counts[0]
    assert len(station.context.queue.store.read().unmapped) == repos


@pytest.mark.parametrize("kind", ["gitlab"])
def test_the_memory_holds_no_secret_and_may_be_lost(watch, shop, home):
    station = watch(repos=1, pulls=1)
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    shop.pulls[1].body = shop.pulls[2].body = f"Use {secret}"
    station.discover()
    [memory] = (home.cache / "sources").iterdir()
    assert secret not in memory.read_text()
    assert shop.read_token not in memory.read_text()
    memory.write_text("{")
    assert station.discover().summary == "1 open"
