"""The stored data that the health checks read."""

from datetime import datetime, timedelta
from functools import cached_property

from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.healthcheck import checkup as checkups
from reviewd.home import Home
from reviewd.outcomes import Outcomes
from reviewd.outcomes.heartbeat import SHORTEST_GAP, Heartbeat, HeartbeatRecord
from reviewd.queue import Queue
from reviewd.records.health import Checkup, Downtime
from reviewd.records.item import ItemState, QueueItem
from reviewd.records.outcome import Outcome, Stage, StageSummary

WEEK = timedelta(days=7)
MISSED_RUNS = 3
"""A stage is overdue once it has missed this many runs."""


class HealthEvidence:
    """Reads each store at most once per report, and only if a check asks for it."""

    def __init__(self, home: Home, settings: Settings, now: datetime, checkup: Checkup | None = None) -> None:
        self.home = home
        self.settings = settings
        self.now = now
        self.outcomes = Outcomes(home)
        self.queue = Queue(home, lambda: now)
        self._checkup = checkup
        self._summaries: dict[Stage, StageSummary] = {}

    def summary(self, stage: Stage) -> StageSummary:
        if stage not in self._summaries:
            self._summaries[stage] = self.outcomes.summary(stage)
        return self._summaries[stage]

    @cached_property
    def checkup(self) -> Checkup | None:
        """The checkup, or None if there is none, it is too old, or it is of other models or sources."""
        checkup = self._checkup or checkups.stored(self.home)
        valid = checkup and checkup.settings == checkups.digest(self.settings) and not self.is_overdue(checkup.at)
        return checkup if valid else None

    @cached_property
    def items(self) -> list[QueueItem]:
        """The queue's items, or none while the queue is damaged, which has a check of its own."""
        try:
            return self.queue.items()
        except (Failure, OSError):
            return []

    @cached_property
    def is_retrying(self) -> bool:
        """Whether reviews were paused, and the person has since asked to check again, with no outcome yet.

        The pause's cause may be gone, so until that attempt ends, it is neither a trouble nor known to be over.
        """
        streak = self.summary(Stage.REVIEW).streak
        retried_at = self.checkup.retried_at if self.checkup else None
        if not (retried_at and streak.fault and streak.fault.pause and streak.last_run):
            return False
        return streak.last_run <= retried_at and not self.is_overdue(retried_at)

    def in_state(self, state: ItemState) -> list[QueueItem]:
        return [item for item in self.items if item.state is state]

    @cached_property
    def reviews(self) -> list[Outcome]:
        """The outcomes of the rounds that were finished in the last two weeks, newest first."""
        outcomes = self.outcomes.read(Stage.REVIEW, self.now - 2 * WEEK)
        return [outcome for outcome in outcomes if outcome.ok and outcome.round]

    @cached_property
    def daemon_running(self) -> bool:
        return Heartbeat(self.home).running()

    @cached_property
    def beat(self) -> HeartbeatRecord | None:
        return Heartbeat(self.home).last()

    @property
    def gaps_this_week(self) -> list[Downtime]:
        return [gap for gap in (self.beat.gaps if self.beat else ()) if gap.end > self.now - WEEK]

    def awake_since(self, start: datetime) -> timedelta:
        """Returns the time since `start` without the gaps, because nothing can be late while the machine sleeps."""
        gaps = self.beat.gaps if self.beat else []
        overlaps = (min(gap.end, self.now) - max(gap.start, start) for gap in gaps)
        return self.now - start - sum((span for span in overlaps if span > timedelta(0)), timedelta(0))

    def is_overdue(self, last: datetime, every: timedelta | None = None) -> bool:
        """Returns whether something that last happened at `last` is overdue. `every` defaults to discovery's."""
        return self.awake_since(last) > MISSED_RUNS * (every or self.settings.discovery.every) + SHORTEST_GAP
