"""What each run of a stage came to. Health is judged by these, and never by whether something ran."""

import errno
import traceback
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Self

from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.records.base import Record


class Stage(StrEnum):
    DISCOVERY = "discovery"
    TRIAGE = "triage"
    """The one-line observations."""
    MAP = "map"
    """The pages with diagrams and no review."""
    REVIEW = "review"
    REFLECTION = "reflection"
    HOUSEKEEPING = "housekeeping"
    HEALTH = "health"
    OPERATOR = "operator"
    """One cycle of `reviewd operate`."""
    SETTINGS = "settings"
    """A running daemon read the settings."""
    QUEUE = "queue"
    """A failure is damage that was found and mended. A success closes that report."""


class Fault(Record):
    """A failure, as it is stored."""

    cause: Cause
    message: str
    fix: str = ""
    pause: bool = False
    """The surroundings or the settings are at fault, and not the change."""

    @classmethod
    def of(cls, error: Exception) -> Self:
        if isinstance(error, Failure):
            pause = isinstance(error, Pause | Misuse)
            return cls(cause=error.cause, message=error.message, fix=error.fix, pause=pause)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return cls(cause=Cause.DISK_FULL, message="The disk is full.", fix="Free some disk space.", pause=True)
        if isinstance(error, OSError) and error.strerror:
            return cls(cause=Cause.OTHER, message=f"{error}.")
        # An unknown exception's text may quote a request, and so a token. Its place is enough to find it.
        frames = traceback.extract_tb(error.__traceback__)[:-4:-1]
        places = ", from ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames)
        message = f"Unexpected {type(error).__name__} at {places or 'an unknown place'}."
        return cls(cause=Cause.OTHER, message=message, fix="This is a bug in reviewd: please report it.")

    def __str__(self) -> str:
        return f"{self.message} {self.fix}".strip()


class SourceResult(Record):
    """What discovery got from one source."""

    source: str
    fault: Fault | None = None
    """Also set if only some of its repositories could not be read."""
    open: dict[str, int] = {}
    """How many open changes each repository has, by its key. One that could not be read is left out."""
    merged: int = 0
    """How many merged changes it told of, new or not."""


class RoundCounts(Record):
    """What the models did in one round, as far as it shows whether their success was hollow."""

    models: list[str]
    files_read: int
    """Opened by those who drafted, with their tools."""
    raised: int
    unverified: int
    graded: int
    refuted: int


class Outcome(Record):
    format: int = 1
    stage: Stage
    at: datetime
    """When the run ended."""
    seconds: float = 0
    fault: Fault | None = None
    summary: str = ""
    readings: list[SourceResult] = []
    key: str | None = None
    """The change that was worked on. A review without one is a sweep that found nothing to do."""
    round: int | None = None
    waited: float | None = None
    """For a review: the seconds from first seeing the head to its reviewed page."""
    tally: RoundCounts | None = None
    """For a review in which models were called."""

    @property
    def ok(self) -> bool:
        return self.fault is None

    def __str__(self) -> str:
        return f"{self.stage}{f' of {self.key}' if self.key else ''}: {self.fault or self.summary}"


class Streak(Record):
    """When something last worked, and how it has fared since."""

    last_run: datetime | None = None
    last_success: datetime | None = None
    failures: int = 0
    failing_since: datetime | None = None
    fault: Fault | None = None
    """That of the last run, if it failed."""

    def after(self, at: datetime, fault: Fault | None) -> "Streak":
        if fault is None:
            return Streak(last_run=at, last_success=at)
        return self.but(last_run=at, failures=self.failures + 1, failing_since=self.failing_since or at, fault=fault)


class StageSummary(Record):
    """All of a stage's outcomes, folded. It outlives the logs."""

    format: int = 1
    latest: Outcome | None = None
    streak: Streak = Streak()
    sources: dict[str, Streak] = {}
    """By name. One that has left the settings stays here, and is not in `latest.readings`."""

    def after(self, outcome: Outcome) -> "StageSummary":
        read = {
            each.source: self.sources.get(each.source, Streak()).after(outcome.at, each.fault)
            for each in outcome.readings
        }
        return StageSummary(
            latest=outcome, streak=self.streak.after(outcome.at, outcome.fault), sources=self.sources | read
        )
