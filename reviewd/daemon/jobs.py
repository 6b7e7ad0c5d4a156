"""The stages that run by the clock, and when each is due.

That is worked out from stored outcomes and the wall clock. A timer would start again with every restart and stand
still under a closed lid, and so put off a two-day job for ever.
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
from reviewd.stages import discovery, housekeeping, mapping, reflection, review, triage
from reviewd.stages.context import StageContext

SOON = timedelta(minutes=1)
LATER = timedelta(hours=1)


@dataclass
class ScheduledJob:
    stage: Stage
    work: Callable[[StageContext], object]
    every: Callable[[Settings], timedelta]
    pending: Callable[[QueueTransaction], list[str]] | None = None
    """For a stage that only runs if it has something to do. What it has not tried yet is due at once."""
    asked: bool = False
    _ran_at: datetime | None = None
    _tried: set[str] = field(default_factory=set)

    def due(self, context: StageContext, board: QueueTransaction | None) -> bool:
        if self.pending:
            keys = set(self.pending(board) if board else ())
            self._tried &= keys
            if not keys or keys - self._tried:
                return bool(keys)
        streak = context.outcomes.standing(self.stage).streak
        rest = _rest(self.every(context.settings), streak)
        # On a full disk no outcome is stored, and only this process knows of the run.
        runs = filter(None, (streak.last_run, self._ran_at))
        return self.asked or not any(Wait.of(rest, at).holds(context.clock()) for at in runs)

    def start(self, board: QueueTransaction | None) -> None:
        self.asked = False
        self._tried = set(self.pending(board) if self.pending and board else ())

    def run(self, context: StageContext) -> None:
        context.attempt(self.stage, self.work)
        self._ran_at = context.clock()


def jobs() -> list[ScheduledJob]:
    """In the order in which they run after a gap."""
    return [
        ScheduledJob(Stage.DISCOVERY, discovery.run, _every_pass, asked=True),
        ScheduledJob(Stage.MAP, mapping.run, _every_pass, mapping.pending),
        ScheduledJob(Stage.TRIAGE, triage.run, _every_pass, triage.pending),
        ScheduledJob(Stage.REVIEW, review.sweep, _every_pass),
        ScheduledJob(Stage.REFLECTION, reflect, lambda settings: settings.reflection.every),
        ScheduledJob(Stage.HOUSEKEEPING, housekeeping.run, lambda _: housekeeping.EVERY),
        ScheduledJob(Stage.HEALTH, health.HealthMonitor().run, health.every),
    ]


def reflect(context: StageContext) -> None:
    context.record(reflection.run(context.home, context.settings, context.clock))


def _every_pass(settings: Settings) -> timedelta:
    return settings.discovery.every


def _rest(every: timedelta, streak: Streak) -> timedelta:
    """A run that failed is tried again early: after a sleep, the network is often back a minute after the daemon."""
    if not streak.fault or streak.fault.cause is Cause.RATE_LIMITED:
        return every
    growth = 1 << min(streak.failures - 1, 10)
    return min(every, LATER, SOON * growth) if streak.fault.pause else min(every, LATER * growth)
