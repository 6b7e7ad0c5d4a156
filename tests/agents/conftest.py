import pytest

from tests.standins.models import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture(params=["anthropic", "openai", "openai-compatible"])
def provider(request):
    return request.param


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real CLI can be found."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setattr("reviewd.agents.outages._paused", set())  # Every test here names the same few models.
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"
