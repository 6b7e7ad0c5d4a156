import pytest

from reviewd.forges import client
from reviewd.forges.github import writer as github
from tests.posting.support import BEFORE, Person
from tests.standins.forges import project


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF", (0, 0))
    monkeypatch.setattr(github, "SECONDS_BETWEEN_WRITES", 0)


@pytest.fixture
def shop(kind, tmp_path, monkeypatch):
    with project(kind, tmp_path / "clone", BEFORE) as shop:
        yield shop.export(monkeypatch)


@pytest.fixture
def person(shop, home):
    with Person(shop, home) as person:
        yield person
