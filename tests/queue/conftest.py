import pytest

from reviewd.queue import Queue, moves
from tests.support import a_change


@pytest.fixture
def queue(home, clock):
    return Queue(home, clock)


@pytest.fixture
def add(queue):
    """Puts a change in the queue, and returns its key."""

    def add(number, change=None, **fields):
        with queue.transaction() as transaction:
            return transaction.put(moves.found(a_change(number, **(change or {})), transaction.now).but(**fields)).key

    return add
