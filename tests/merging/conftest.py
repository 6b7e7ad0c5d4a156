import pytest

from reviewd.forges import client
from reviewd.forges.github import writer as github
from tests.merging.scenario import START, OperatorScenario
from tests.standins.github_controls import ControlledProject


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF", (0, 0))
    monkeypatch.setattr(github, "SECONDS_BETWEEN_WRITES", 0)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    with ControlledProject(tmp_path / "clone", START) as project:
        yield project.export(monkeypatch)


@pytest.fixture
def scenario(home, clock, shop, models, no_rendering):
    return OperatorScenario(home, clock, shop, models)
