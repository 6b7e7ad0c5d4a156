import threading

import pytest

from reviewd import healthcheck
from reviewd.config import Settings
from reviewd.inbox.health_cache import HealthCache
from reviewd.records.health import HealthStatus
from reviewd.stages.context import StageContext


class Slow:
    """A health cache whose refresh has begun, and waits for `finish`."""

    def __init__(self, context, monkeypatch):
        self.report = healthcheck.report(context.home, context.settings, context.clock).but(status=HealthStatus.FAILING)
        self._begun, self._go_on = threading.Event(), threading.Event()
        monkeypatch.setattr(healthcheck, "report", self._judge)
        self.health_cache = HealthCache(lambda: context)
        self.health_cache.latest()
        assert self._begun.wait(60)

    def _judge(self, *_):
        self._thread = threading.current_thread()
        self._begun.set()
        self._go_on.wait(60)
        return self.report

    def finish(self):
        self._go_on.set()
        self._thread.join()


@pytest.fixture
def slow(home, clock, monkeypatch):
    return Slow(StageContext(home, Settings(), clock), monkeypatch)


def test_health_is_unknown_until_it_is_judged(slow):
    assert slow.health_cache.latest().status == "unknown"
    slow.finish()
    assert slow.health_cache.latest().status == "failing"


def test_a_judgement_that_the_machine_slept_through_is_old(slow, clock):
    clock.advance(hours=12)
    slow.finish()
    assert slow.health_cache.latest().status == "unknown"


def test_a_slow_judgement_does_not_replace_a_later_one(slow):
    slow.health_cache.store(slow.report.but(status=HealthStatus.DEGRADED))
    slow.finish()
    assert slow.health_cache.latest().status == "degraded"
