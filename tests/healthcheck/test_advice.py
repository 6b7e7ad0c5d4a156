"""Health's advice, followed as it is written."""

import sys
from pathlib import Path

import pytest

from reviewd import config, healthcheck
from reviewd.advice import with_runnable_command
from reviewd.agents.selection import chosen_models
from reviewd.config.models import Budget
from reviewd.forges.tokens import named_token
from reviewd.healthcheck import checkup
from reviewd.outcomes.spend import Ledger
from reviewd.records.usage import Usage
from tests.guidance.support import put
from tests.standins.models import NO_CREDIT
from tests.standins.workstation import Workstation, local, open_branch
from tests.support import reviewd


@pytest.fixture
def station(home, clock, repo, models):
    repo.commit({"README.md": "# Shop\n"})
    open_branch(repo, "fix")
    station = Workstation(home, clock, local(repo), models.toml())
    station.discover()
    return station


def report(station):
    return healthcheck.report(station.home, station.context.settings, station.clock)


def troubles(station):
    return [check.name for check in report(station).troubles]


def check_again(station):
    station.clock.advance(seconds=1)
    checkup.check_again(station.home, station.context.settings, station.clock)


def test_a_broken_rule_file_shows_before_a_review_and_clears_when_checked_again(station, home):
    put(home, "rules/money.md", "---\npaths: [\n---\n")
    assert troubles(station) == ["guidance"]
    station.review()
    check_again(station)
    assert troubles(station) == ["guidance"]
    put(home, "rules/money.md", "## Money\n")
    assert troubles(station) == []


def test_restored_credit_clears_when_checked_again_and_not_before(station, models):
    models.faults[models.reviewer] = NO_CREDIT
    station.review()
    check_again(station)
    assert troubles(station) == ["model reviewer"]
    models.faults.clear()
    check_again(station)
    assert troubles(station) == []
    station.review()
    assert station.states() == {"fix": "ready"}


def test_spend_is_broken_down(station, home, clock):
    ledger = Ledger(home, clock)
    ledger.reserve(Usage(usd=1), Budget(), key="forge.test/alice/shop#1", role="reviewer")
    clock.advance(days=1)
    ledger.reserve(Usage(usd=3), Budget(), key="local/abc123/web@feature/x", role="reviewer")
    ledger.reserve(Usage(usd=0.5), Budget(), key="forge.test/alice/shop#1", role="critic")
    ledger.reserve(Usage(usd=0.25), Budget(), key="reflection", role="reflection")
    spend = report(station).model_dump(mode="json")["figures"]["spend"]
    assert {heading: [(row["name"], row["usd"]) for row in rows] for heading, rows in spend.items()} == {
        "days": [("2026-03-03", 3.75), ("2026-03-02", 1)],
        "repositories": [("local/abc123/web", 3), ("forge.test/alice/shop", 1.5), ("no repository", 0.25)],
        "roles": [("reviewer", 4), ("critic", 0.5), ("reflection", 0.25)],
        "dearest": [("local/abc123/web@feature/x", 3), ("forge.test/alice/shop#1", 1.5)],
    }


@pytest.mark.parametrize(
    ("saved", "advice"),
    [
        ("", "came from the shell that started reviewd: set a new FORGE_TOKEN"),
        ("FORGE_TOKEN=new", "keys.env. Run `unset FORGE_TOKEN` in that shell"),
        ("FORGE_TOKEN=old", "keys.env: put a new value for FORGE_TOKEN there"),
    ],
)
def test_a_refused_token_is_traced_to_where_it_came_from(home, monkeypatch, saved, advice):
    monkeypatch.setenv("FORGE_TOKEN", "old")
    home.keys.write_text(saved)
    assert advice in named_token("FORGE_TOKEN").fix


def test_advice_has_the_commands_path_when_it_is_not_on_the_path(monkeypatch):
    advice = "The reviewd daemon is down. Run `reviewd up`."
    assert with_runnable_command(advice) == advice
    monkeypatch.setenv("PATH", "/nowhere")
    script = Path(sys.executable).with_name("reviewd")
    assert with_runnable_command(advice) == f"The reviewd daemon is down. Run `{script} up`."


def test_a_model_is_replaced_with_one_command_when_there_is_no_settings_file(home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    before = chosen_models(config.Settings())
    assert "are both of the" in reviewd("model", "critic", before.reviewer.model).stderr
    assert not home.settings.exists()
    assert str(home.settings) in reviewd("model", "critic", "gpt-next").stdout
    after = config.load(home.settings).models
    assert (after.reviewer, after.triage, after.critic.model) == (before.reviewer, before.triage, "gpt-next")


def test_replacing_a_model_keeps_the_rest_of_the_settings_file(home, models):
    text = f"# Mine\n{models.toml()}"
    home.settings.write_text(text)
    assert reviewd("model", "critic", "llama-next").returncode == 0
    assert home.settings.read_text() == text.replace(models.critic, "llama-next")
