"""Which notifications are sent, and how often."""

from datetime import timedelta

import pytest
import tomlkit

from reviewd import healthcheck
from reviewd.daemon import Daemon
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.records.change import Call
from reviewd.records.outcome import Stage
from reviewd.rounds.deciding import DecisionRecorder
from tests.standins.models import NO_CREDIT
from tests.standins.pager import desktop, paging
from tests.standins.workstation import Workstation, local, no_room, open_branch

pytestmark = pytest.mark.long

FAILING, HEALTHY = "reviewd: health is failing", "reviewd: health is healthy"


class Watched(Workstation):
    def __init__(self, home, clock, repo, models):
        clock.now = clock.now.astimezone().replace(hour=9)
        repo.commit({"README.md": "# Shop\n"})
        notify = {"urls_env": ["PHONE"], "dead_man_env": "DEAD_MAN"}
        super().__init__(home, clock, local(repo), models.toml(), tomlkit.dumps({"notify": notify}))
        self.restart()

    def restart(self):
        self.daemon = Daemon(self.context)
        self.daemon.step()

    def spend(self, minutes):
        """Moves the clock in short steps, because a long one would count as sleep."""
        for _ in range(minutes // 4):
            self.clock.advance(minutes=4)
            self.daemon.step()

    def sleep(self, **span):
        self.clock.advance(**span)
        self.daemon.step()

    def refresh(self):
        self.context.queue.refresh()
        self.daemon.step()

    def report(self):
        return healthcheck.report(self.home, self.context.settings, self.clock)


@pytest.fixture
def pager(monkeypatch):
    with paging(monkeypatch) as pager:
        yield pager


@pytest.fixture
def station(home, clock, repo, models, pager):
    with Heartbeat(home).alone():
        yield Watched(home, clock, repo, models)


def test_a_quiet_healthy_week_raises_nothing(station, pager):
    for _ in range(7):
        for _ in range(2):
            station.spend(60)
            assert station.report().status == "healthy"
        station.sleep(hours=22)
    outcomes = list(station.context.outcomes.read(Stage.HEALTH))
    assert {each.summary for each in outcomes} == {"Judged healthy"}
    assert (pager.messages, pager.pings) == ([], len(outcomes))
    assert [gap.end - gap.start for gap in station.report().gaps] == [timedelta(hours=22)] * 7


def test_a_model_retired_overnight_is_notified_once_and_so_is_the_recovery(
    station, pager, models, repo, tmp_path, monkeypatch
):
    shown = desktop(tmp_path, monkeypatch)
    models.retire(models.critic)
    open_branch(repo, "fix")
    pings = pager.pings
    station.refresh()
    station.spend(40)
    station.restart()
    station.spend(40)
    assert "llama-critic (models.critic.model) is retired" in pager.messages[0]["message"]
    assert pager.messages[0]["message"].count("llama-critic (") == 1
    assert (pager.titles(), pager.pings) == ([FAILING], pings)
    models.restore(models.critic)
    station.spend(60)
    assert (pager.titles(), [call[-2] for call in shown()]) == ([HEALTHY], [FAILING, HEALTHY])
    assert pager.pings > pings


def test_a_moments_trouble_is_not_notified(station, pager, repo):
    repo.path.rename(away := repo.path.with_name("away"))
    station.refresh()
    assert station.report().status == "failing"
    away.rename(repo.path)
    station.spend(20)
    assert pager.titles() == []


def test_a_second_trouble_is_news_and_the_end_of_one_of_two_is_not(station, pager, models, repo):
    models.faults[models.critic] = NO_CREDIT
    open_branch(repo, "fix")
    station.refresh()
    station.spend(20)
    good = station.home.settings.read_text()
    station.home.settings.write_text("[")
    station.spend(20)
    assert pager.titles() == [FAILING, FAILING]
    station.home.settings.write_text(good)
    station.spend(20)
    assert pager.titles() == []


def test_what_could_not_be_delivered_is_sent_again_on_that_channel_only(station, pager, models, tmp_path, monkeypatch):
    shown = desktop(tmp_path, monkeypatch)
    models.retire(models.critic)
    pager.status = 503
    station.refresh()
    station.spend(8)
    assert "the URL in PHONE" in station.streak(Stage.HEALTH).fault.message
    pager.status = 200
    station.spend(20)
    assert (pager.titles(), len(shown())) == ([FAILING], 1)


def test_a_missed_ping_does_not_hold_back_the_next(station, pager):
    pager.status = 500
    station.refresh()
    assert station.report().status == "degraded"
    pager.status, pings = 200, pager.pings
    station.spend(4)
    assert (station.report().status, pager.pings) == ("healthy", pings + 1)


def test_a_full_disk_is_notified_once_though_that_cannot_be_written_down(station, pager):
    with no_room():
        station.spend(40)
    assert "The disk is full" in pager.messages[0]["message"]
    assert pager.titles() == [FAILING]
    station.spend(20)
    assert pager.titles() == [HEALTHY]


def test_the_digest_comes_once_each_morning_without_secrets_or_recommendations(station, pager, repo):
    token = "ghp_" + "Zx81kQ7bWn3vLp0sYt6RfHd2MjCe94AuGi5o"
    repo.branch("fix", "main")
    repo.commit({"fix.py": "x = 1\n"}, f"Use {token} for uploads")
    repo.checkout("main")
    station.refresh()
    station.sleep(hours=22)
    assert pager.titles() == []
    station.spend(80)
    station.restart()
    (digest,) = pager.messages
    assert digest["title"] == "reviewd: 1 review ready for you"
    assert digest["message"].splitlines()[:2] == ["shop @ fix: Use [REDACTED] for uploads", "Health is healthy."]
    assert digest["message"].splitlines()[-1] == "The atlas of shop has 1 unread commit, most in (root)."
    assert "approve" not in digest["message"]
    DecisionRecorder(station.home, station.context.artifacts[station["fix"].key]).call(Call.APPROVE)
    station.sleep(days=1)
    assert pager.titles() == [digest["title"]]
