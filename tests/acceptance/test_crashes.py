import json
import subprocess
import sys

import pytest

from reviewd.queue import moves
from reviewd.records.change import ForgeKind, Repo
from tests.standins.models import ModelServer
from tests.standins.workstation import Workstation
from tests.support import a_change

pytestmark = pytest.mark.long

WHOLE = {"states": {"ready": 100}, "filed once": 100, "faults": [], "damage": 0}


@pytest.fixture
def race(home, clock, repo):
    """100 changes that their forge reports as they are. The models are named, and never called."""
    clone = Repo(forge=ForgeKind.LOCAL, host="local", name="shop", url=str(repo.path))
    with ModelServer() as models:
        station = Workstation(home, clock, models.toml())
    with station.context.queue.transaction() as transaction:
        for number in range(1, 101):
            transaction.put(moves.found(a_change(number, repo=clone), transaction.now))

    def race(*options):
        command = [sys.executable, "-m", "tests.acceptance.crashes", *options]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    return race


def test_eight_processes_racing_for_100_items_review_each_exactly_once(race):
    assert race("--processes", "8") == WHOLE | {"kills": 0, "worked twice": 0}


def test_100_kills_lose_nothing_file_nothing_twice_and_leave_nothing_stuck(race):
    assert race("--processes", "2", "--kills", "100").items() >= (WHOLE | {"kills": 100}).items()
