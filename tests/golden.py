"""Compares text with a file that is kept in the repository, so that a change to a prompt shows in the diff.

To renew the files: `pytest -k golden --renew-golden`
"""

import pytest


def pytest_addoption(parser):
    parser.addoption("--renew-golden", action="store_true", help="rewrite the golden files instead of comparing")


@pytest.fixture
def golden(request):
    """Returns a function that asserts that `text` equals `golden/<name>` beside the test."""

    def compare(name, text):
        path = request.path.parent / "golden" / name
        text = text.rstrip("\n") + "\n"
        if request.config.getoption("--renew-golden"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8"), "If this is meant: pytest -k golden --renew-golden"

    return compare
