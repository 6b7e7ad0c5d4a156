"""Health, for the top of every page. It is judged in a thread of its own, so that no page waits for it."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from reviewd import healthcheck
from reviewd.records.health import HealthReport
from reviewd.records.outcome import Fault
from reviewd.stages.context import StageContext

TRUSTED = timedelta(seconds=30)
DOUBTED = timedelta(seconds=2)
EXPIRED = timedelta(minutes=2)


class HealthSummary(NamedTuple):
    status: str = "unknown"
    troubles: tuple[str, ...] = ()


class _Judgement(NamedTuple):
    vital: HealthSummary
    begun_at: datetime
    """Not when it ended: the machine may have slept in between."""


class HealthCache:
    def __init__(self, current: Callable[[], StageContext]) -> None:
        self._current = current
        self._last: _Judgement | None = None
        self._doubted = False
        self._judging = threading.Lock()

    def latest(self) -> HealthSummary:
        """The last judgement. If that is old, the next is begun: last night's is never shown as this morning's."""
        last = self._last
        age = abs(self._current().clock() - last.begun_at) if last else timedelta.max
        if age > (DOUBTED if self._doubted else TRUSTED) and self._judging.acquire(blocking=False):
            self._doubted = False
            threading.Thread(target=self._judge, name="inbox health", daemon=True).start()
        return last.vital if last and age < EXPIRED else HealthSummary()

    def note(self, report: HealthReport) -> None:
        self._last = _Judgement(_vital_of(report), report.at)

    def doubt(self) -> None:
        """Something has happened that may bear on health."""
        self._doubted = True

    def _judge(self) -> None:
        context, last = self._current(), self._last
        begun_at = context.clock()
        try:
            vital = _vital_of(healthcheck.report(context.home, context.settings, context.clock))
        except Exception as error:
            vital = HealthSummary(troubles=(f"Health could not be judged. {Fault.of(error)}",))
        if self._last is last:  # Otherwise the health screen has noted a later one.
            self._last = _Judgement(vital, begun_at)
        self._judging.release()


def _vital_of(report: HealthReport) -> HealthSummary:
    return HealthSummary(report.status, tuple(map(str, report.troubles)))
