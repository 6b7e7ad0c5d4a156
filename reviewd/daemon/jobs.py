"""The scheduled stages, and when each is due.

That is worked out from the stored outcomes and the wall clock. A timer would be reset by every restart and would stop
while a laptop sleeps, so a job that runs every two days might never run.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from reviewd.config import Settings
from reviewd.daemon import health
from reviewd.errors import Cause
from reviewd.queue import QueueTransaction
from reviewd.records.item import Wait
from reviewd.records.outcome import Stage, Streak
from reviewd.stages import atlas, discovery, housekeeping, mapping, reflection, review, triage
from reviewd.stages.context import StageContext

RETRY_AFTER_PAUSE = timedelta(minutes=1)
RETRY_AFTER_FAILURE = timedelta(hours=1)


@dataclass
class ScheduledJob:
    """A stage, the function that runs it, and its interval."""

    stage: Stage
    work: Callable[[StageContext], object]
    every: Callable[[Settings], timedelta]
    pending: Callable[[QueueTransaction], list[str]] | None = None
    """For a stage that runs only when it has work: returns the keys of that work. A new key makes it due at once."""
    requested: bool = False
    """Whether it should run at the next tick, whatever its interval."""
    _ran_at: datetime | None = None
    _tried_keys: set[str] = field(default_factory=set)

    def is_due(self, context: StageContext, queue: QueueTransaction | None) -> bool:
        if self.pending:
            keys = set(self.pending(queue) if queue else ())
            self._tried_keys &= keys
            if not keys or keys - self._tried_keys:
                return bool(keys)
        streak = context.outcomes.summary(self.stage).streak
        interval = _interval(self.every(context.settings), streak)
        # On a full disk no outcome is stored, and only this process knows of the run.
        runs = filter(None, (streak.last_run, self._ran_at))
        return self.requested or not any(Wait.of(interval, at).holds(context.clock()) for at in runs)

    def start(self, queue: QueueTransaction | None) -> None:
        """Notes that a run begins, and which work it will try."""
        self.requested = False
        self._tried_keys = set(self.pending(queue) if self.pending and queue else ())

    def run(self, context: StageContext) -> None:
        context.attempt(self.stage, self.work)
        self.restart_interval(context)

    def restart_interval(self, context: StageContext) -> None:
        self._ran_at = context.clock()


def jobs() -> list[ScheduledJob]:
    """Returns the jobs, in the order in which they run after a gap."""
    return [
        ScheduledJob(Stage.DISCOVERY, _discover, _discovery_interval, requested=True),
        ScheduledJob(Stage.MAP, mapping.run, _discovery_interval, mapping.pending),
        ScheduledJob(Stage.TRIAGE, triage.run, _discovery_interval, triage.pending),
        ScheduledJob(Stage.REVIEW, review.sweep, _discovery_interval),
        ScheduledJob(Stage.REFLECTION, reflect, lambda settings: settings.reflection.every),
        ScheduledJob(Stage.HOUSEKEEPING, housekeeping.run, lambda _: housekeeping.EVERY),
        ScheduledJob(Stage.HEALTH, health.HealthMonitor().run, health.every),
        ScheduledJob(Stage.ATLAS, atlas.run, _discovery_interval, requested=True),
    ]


def _discover(context: StageContext) -> None:
    discovery.run(context, wait=False)


def reflect(context: StageContext) -> None:
    context.record(reflection.run(context.home, context.settings, context.clock))


def _discovery_interval(settings: Settings) -> timedelta:
    return settings.discovery.every


def _interval(every: timedelta, streak: Streak) -> timedelta:
    """Returns the time between runs. It is shorter after a failure, as the network often returns soon after a sleep."""
    if not streak.fault or streak.fault.cause is Cause.RATE_LIMITED:
        return every
    backoff: int = 2 ** min(streak.failures - 1, 10)
    if streak.fault.pause:
        return min(every, RETRY_AFTER_PAUSE * backoff, RETRY_AFTER_FAILURE)
    return min(every, RETRY_AFTER_FAILURE * backoff)
