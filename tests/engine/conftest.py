import pytest

from reviewd import pages


@pytest.fixture
def rendered():
    """Ask for this to have each round's page rendered."""


@pytest.fixture(autouse=True)
def no_rendering(request, monkeypatch):
    """The engine's tests look at the record, so by default they do not pay for drawing its page."""
    if "rendered" not in request.fixturenames:
        monkeypatch.setattr(pages, "render", lambda *arguments, **options: "")
