"""Caches the health status shown on every page. It is computed in a background thread, so no page waits for it."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from reviewd import healthcheck
from reviewd.records.health import HealthReport, HealthStatus
from reviewd.records.outcome import Fault
from reviewd.stages.context import StageContext

REFRESH_AFTER = timedelta(seconds=30)
REFRESH_INVALIDATED_AFTER = timedelta(seconds=2)
EXPIRES_AFTER = timedelta(minutes=2)
"""An older status is shown as unknown, so that last night's is never taken for this morning's."""


class HealthSummary(NamedTuple):
    """The overall status, and one sentence for each thing that is wrong."""

    status: HealthStatus = HealthStatus.UNKNOWN
    troubles: tuple[str, ...] = ()


class _CacheEntry(NamedTuple):
    summary: HealthSummary
    begun_at: datetime
    """Age is counted from the start of the computation, because the machine may have slept before its end."""


class HealthCache:
    """Holds the latest health summary, and refreshes it in the background when it is asked for and old."""

    def __init__(self, current_context: Callable[[], StageContext]) -> None:
        self._current_context = current_context
        self._entry: _CacheEntry | None = None
        self._invalidated = False
        self._refreshing = threading.Lock()

    def latest(self) -> HealthSummary:
        """Returns the cached summary at once, and starts a refresh if it is old."""
        entry = self._entry
        age = abs(self._current_context().clock() - entry.begun_at) if entry else timedelta.max
        max_age = REFRESH_INVALIDATED_AFTER if self._invalidated else REFRESH_AFTER
        if age > max_age and self._refreshing.acquire(blocking=False):
            self._invalidated = False
            threading.Thread(target=self._refresh, name="inbox health", daemon=True).start()
        return entry.summary if entry and age < EXPIRES_AFTER else HealthSummary()

    def store(self, report: HealthReport) -> None:
        """Caches a report that was computed elsewhere."""
        self._entry = _CacheEntry(_summarise(report), report.at)

    def invalidate(self) -> None:
        """Brings the next refresh forward, because something has happened that may affect health."""
        self._invalidated = True

    def _refresh(self) -> None:
        context = self._current_context()
        previous = self._entry
        begun_at = context.clock()
        try:
            summary = _summarise(healthcheck.report(context.home, context.settings, context.clock))
        except Exception as error:
            summary = HealthSummary(troubles=(f"Health could not be judged. {Fault.of(error)}",))
        if self._entry is previous:  # Otherwise the health page has stored a newer report meanwhile.
            self._entry = _CacheEntry(summary, begun_at)
        self._refreshing.release()


def _summarise(report: HealthReport) -> HealthSummary:
    return HealthSummary(report.status, tuple(map(str, report.troubles)))
