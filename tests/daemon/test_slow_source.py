"""A source that hangs holds up no other."""

import pytest

from reviewd.daemon import Daemon, scheduler
from reviewd.errors import Cause
from reviewd.forges import connection
from reviewd.healthcheck import stages
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.records.outcome import Stage
from tests.acceptance.harness import until
from tests.standins.slow_forge import SlowForge
from tests.standins.workstation import Workstation, local, open_branch

pytestmark = pytest.mark.long


def test_branches_keep_arriving_while_a_forge_hangs(home, clock, repo, monkeypatch):
    monkeypatch.setattr(scheduler, "DISCOVERY_PATIENCE", 0.05)
    repo.commit({"README.md": "# Shop\n"})
    with SlowForge() as slow:
        station = Workstation(home, clock, slow.toml, local(repo, trigger="manual"))
        daemon = Daemon(station.context)
        for branch in ("first", "second"):
            open_branch(repo, branch)
            until(lambda branch=branch: station.context.queue.refresh() or daemon.tick() or station[branch])

        def unfinished():
            station.context.queue.refresh()
            daemon.tick()
            outcomes = station.context.outcomes.read(Stage.DISCOVERY)
            return [[result.unfinished for result in outcome.readings] for outcome in outcomes]

        # One discovery may find that another is still reading the clone too.
        assert until(lambda: [True, False] in unfinished())
    daemon.stop(30)


def test_health_names_the_source_that_hangs(home, clock, repo, monkeypatch):
    monkeypatch.setattr(connection, "DEADLINE", 0.2)
    repo.commit({"README.md": "# Shop\n"})
    with SlowForge() as slow:
        station = Workstation(home, clock, slow.toml, local(repo))
        station.discover()
    hanging, healthy = stages.sources(HealthEvidence(home, station.context.settings, clock(), None))
    assert (hanging.name, hanging.cause) == (f"source {slow.source.host}/a/one and others", Cause.TIMEOUT)
    assert healthy.status == "healthy"
