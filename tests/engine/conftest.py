import pytest


@pytest.fixture(autouse=True)
def without_pages(no_rendering):
    """The engine's tests look at the record."""
