"""What health is judged to be, and the evidence that takes a network to gather."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import Self

from reviewd.errors import Cause
from reviewd.records.base import Record
from reviewd.records.outcome import Fault


class HealthStatus(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    UNKNOWN = "unknown"
    """There is no evidence either way."""
    DEGRADED = "degraded"
    """Reviews still arrive, but something needs the person."""
    FAILING = "failing"

    @property
    def rank(self) -> int:
        return list(HealthStatus).index(self)

    @classmethod
    def worst(cls, statuses: Iterable["HealthStatus"]) -> "HealthStatus":
        return max(statuses, key=lambda status: status.rank, default=cls.UNKNOWN)


class HealthCheck(Record):
    name: str
    status: HealthStatus = HealthStatus.HEALTHY
    detail: str
    """The evidence."""
    fix: str = ""
    cause: Cause | None = None

    @classmethod
    def of(cls, name: str, fault: Fault, more: str = "", status: HealthStatus = HealthStatus.FAILING) -> Self:
        detail = f"{fault.message} ({more})" if more else fault.message
        return cls(name=name, status=status, detail=detail, fix=fault.fix, cause=fault.cause)

    def __str__(self) -> str:
        return f"{self.detail} {self.fix}".strip()


class Gap(Record):
    """A time in which no daemon ran."""

    start: datetime
    end: datetime
    asleep: bool
    """The same daemon went on afterwards. Otherwise it was stopped, or the machine was off."""


class SpotCheck(Record):
    key: str
    round: int


class WeekFigures(Record):
    """Of the last seven days."""

    reviews: int
    usd_today: float
    usd: float
    unpriced_tokens: int
    median_seconds_to_page: float | None
    """From first seeing a head to its reviewed page."""
    longest_seconds_to_page: float | None
    findings_kept: int
    findings_dropped: int
    spot_check: SpotCheck | None


class HealthReport(Record):
    format: int = 1
    status: HealthStatus
    at: datetime
    checks: list[HealthCheck]
    gaps: list[Gap] = []
    figures: WeekFigures | None = None

    @property
    def troubles(self) -> list[HealthCheck]:
        """What is wrong, worst first. A fault that several checks meet is told by the first."""
        told: dict[object, HealthCheck] = {}
        for check in sorted(self.checks, key=lambda check: -check.status.rank):
            if check.status.rank > HealthStatus.UNKNOWN.rank:
                told.setdefault((check.cause, check.fix) if check.cause else check.name, check)
        return list(told.values())


class Probe(Record):
    """What a provider said of a model."""

    model: str
    setting: str
    fault: Fault | None = None
    confirmed: bool = False
    deprecated: bool = False
    retires: date | None = None


class Recount(Record):
    """One repository's open changes, as the forge counts them and as the board did at that moment."""

    repo: str
    forge: int
    board: int
    since: datetime
    """When these two numbers were first seen together."""
    confirmed: bool = False
    """They differ, and a discovery in between has changed neither. So it is not that the forge had just moved."""


class Checkup(Record):
    """The evidence that is too slow to gather for every report: `runs/checkup.json`."""

    format: int = 1
    at: datetime
    settings: str
    """A digest of those that it depends on."""
    probes: list[Probe] = []
    no_team: Fault | None = None
    """Why there are no models to probe."""
    recounts: list[Recount] = []
    uncounted: list[Fault] = []
    lost: list[str] = []
    """The keys of the changes whose latest review cannot be read."""

    @property
    def differences(self) -> list[Recount]:
        return [each for each in self.recounts if each.forge != each.board]

    @property
    def clean(self) -> bool:
        faults = (self.no_team, self.uncounted, self.lost, self.differences)
        return not any(faults) and not any(probe.fault for probe in self.probes)
