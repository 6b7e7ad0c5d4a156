import pytest


@pytest.fixture
def contracts(contracts):
    """Only the tables and columns of a change. A new model class is a public API too."""
    return lambda before, after: [each for each in contracts(before, after) if each.kind in ("table", "column")]
