"""The result of each run of a stage. Health is judged by these results, and never by whether something ran."""

import traceback
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Self

from reviewd.errors import DISK_FULL_CODES, Cause, Failure, Misuse, Pause
from reviewd.records.base import Record


class Stage(StrEnum):
    """A kind of work whose outcomes are recorded."""

    DISCOVERY = "discovery"
    TRIAGE = "triage"
    """The one-line observations."""
    MAP = "map"
    """The pages with diagrams and no review."""
    REVIEW = "review"
    REFLECTION = "reflection"
    ATLAS = "atlas"
    """Following the default branches."""
    HOUSEKEEPING = "housekeeping"
    HEALTH = "health"
    OPERATOR = "operator"
    """One cycle of `reviewd operate`."""
    SETTINGS = "settings"
    """A running daemon read the settings."""
    QUEUE = "queue"
    """A failure reports damage that was found and repaired. A success records that the person has seen the report."""


class Fault(Record):
    """A failure, as it is stored."""

    cause: Cause
    message: str
    fix: str = ""
    pause: bool = False
    """The surroundings or the settings are at fault, and not the change."""
    setting: str | None = None
    """The setting that names the model at fault, if a model is."""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Returns the fault that describes an exception."""
        if isinstance(error, Failure):
            pause = isinstance(error, Pause | Misuse)
            setting = error.setting if isinstance(error, Pause) else None
            return cls(cause=error.cause, message=error.message, fix=error.fix, pause=pause, setting=setting)
        if isinstance(error, OSError) and error.errno in DISK_FULL_CODES:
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
    """How many merged changes it listed, new or not."""
    unfinished: bool = False
    """An earlier discovery was still reading the source. The other fields then repeat its last result."""


class RoundCounts(Record):
    """Counts of what the models did in one round. They show if reviews succeed and yet are of little use."""

    models: list[str]
    files_read: int
    """How many files the reviewer and the specialists opened with their tools."""
    raised: int
    unverified: int
    graded: int
    refuted: int


class Outcome(Record):
    """The result of one run of a stage."""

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
        subject = f"{self.stage} of {self.key}" if self.key else self.stage
        return f"{subject}: {self.fault or self.summary}"


class Streak(Record):
    """When a stage or a source last succeeded, and its failures since."""

    last_run: datetime | None = None
    last_success: datetime | None = None
    failures: int = 0
    failing_since: datetime | None = None
    fault: Fault | None = None
    """The fault of the last run, if it failed."""

    def after(self, at: datetime, fault: Fault | None) -> "Streak":
        if fault is None:
            return Streak(last_run=at, last_success=at)
        return self.but(last_run=at, failures=self.failures + 1, failing_since=self.failing_since or at, fault=fault)


class StageSummary(Record):
    """A summary of all of a stage's outcomes. It is kept when the logs are rotated."""

    format: int = 1
    latest: Outcome | None = None
    streak: Streak = Streak()
    sources: dict[str, Streak] = {}
    """By name. A source that was removed from the settings stays here, and is not in `latest.readings`."""

    def after(self, outcome: Outcome) -> "StageSummary":
        read = {}
        for result in outcome.readings:
            streak = self.sources.get(result.source, Streak())
            read[result.source] = streak if result.unfinished else streak.after(outcome.at, result.fault)
        return StageSummary(
            latest=outcome, streak=self.streak.after(outcome.at, outcome.fault), sources=self.sources | read
        )
