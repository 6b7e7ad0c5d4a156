import subprocess
import sys

import pytest

from reviewd import healthcheck
from reviewd.config.started import settings_of
from reviewd.errors import Misuse
from reviewd.merging import operated_repositories
from tests.acceptance.harness import until
from tests.merging.scenario import START, OperatorScenario
from tests.standins.github_controls import ControlledProject
from tests.support import reviewd

SOURCE = '[[sources]]\nforge = "{}"\nurl = "https://{}.test"\nrepos = ["alice/shop"]\n'
GITEA = SOURCE.format("gitea", "one")


@pytest.fixture
def scenario(home, clock, models, tmp_path, monkeypatch):
    with ControlledProject(tmp_path / "clone", START) as shop:
        yield OperatorScenario(home, clock, shop.export(monkeypatch), models)


@pytest.mark.long
def test_it_merges_in_a_process_of_its_own_and_accounts_for_it(scenario):
    number = scenario.open({"note.txt": "A line.\n"})
    assert "#1: would merge" in reviewd("operate", "--dry-run").stdout
    with subprocess.Popen([sys.executable, "-m", "reviewd", "operate"], stdout=subprocess.DEVNULL) as operator:
        try:
            until(lambda: scenario.shop.said(number))
            assert "already running" in reviewd("operate", "--once").stderr
        finally:
            operator.terminate()
    assert (operator.returncode, scenario.shop.state(number)) == (0, "merged")
    assert "alice/shop #1: merged" in reviewd("operate", "log").stdout
    assert "0% (0 of 1)" in reviewd("operate", "report").stdout


def test_health_sees_an_operator_that_has_stopped(scenario, home, clock):
    def check():
        report = healthcheck.report(home, settings_of(home), clock)
        return next(check for check in report.checks if check.name == "operator")

    assert check().status == "unknown"
    scenario.operate()
    assert check().status == "healthy"
    clock.advance(hours=1)
    assert (check().status, check().fix.startswith("Run `reviewd operate`")) == ("degraded", True)


def test_without_a_write_token_it_does_not_start(home):
    home.settings.write_text(f'{GITEA}[[operate]]\nrepo = "alice/shop"\n')
    done = reviewd("operate")
    assert (done.returncode, "has no write_token_env" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("sources", "repos", "why"),
    [
        (GITEA, [], "No repository has opted in"),
        (GITEA, ["alice/till"], "and no source does"),
        (GITEA, ["alice/shop", "https://one.test/Alice/Shop.git"], "more than once"),
        (GITEA + SOURCE.format("github", "two"), ["alice/shop"], "is on one.test and two.test"),
        (SOURCE.format("gitlab", "one"), ["alice/shop"], "only with GitHub and Gitea"),
    ],
)
def test_what_cannot_be_operated_is_refused_with_its_cause(home, sources, repos, why):
    home.settings.write_text(sources + "".join(f'[[operate]]\nrepo = "{repo}"\n' for repo in repos))
    with pytest.raises(Misuse, match=why):
        operated_repositories(settings_of(home))
