"""The health report, and the stored evidence that needs the network to gather."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import Self

from reviewd.errors import Cause
from reviewd.records.base import Record
from reviewd.records.outcome import Fault


class HealthStatus(StrEnum):
    """The result of a health check, from best to worst."""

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
    """The result of one check, with what to do if it did not pass."""

    name: str
    status: HealthStatus = HealthStatus.HEALTHY
    detail: str
    """The evidence."""
    fix: str = ""
    cause: Cause | None = None

    @classmethod
    def of(cls, name: str, fault: Fault, more: str = "", status: HealthStatus = HealthStatus.FAILING) -> Self:
        """Returns a check that reports the fault. `more` is added to its message in brackets."""
        detail = f"{fault.message} ({more})" if more else fault.message
        return cls(name=name, status=status, detail=detail, fix=fault.fix, cause=fault.cause)

    def __str__(self) -> str:
        return f"{self.detail} {self.fix}".strip()


class Downtime(Record):
    """A time in which no daemon ran."""

    start: datetime
    end: datetime
    asleep: bool
    """The same daemon went on afterwards. Otherwise it was stopped, or the machine was off."""


class SpotCheck(Record):
    """A round that was chosen at random, for the person to compare with its diff."""

    key: str
    round: int


class SpendRow(Record):
    """What was spent on one day, repository, role or change."""

    name: str
    usd: float
    unpriced_tokens: int

    @property
    def amount(self) -> str:
        money = f"${self.usd:,.2f}" if self.usd or not self.unpriced_tokens else ""
        tokens = f"{self.unpriced_tokens:,} unpriced tokens" if self.unpriced_tokens else ""
        return " and ".join(filter(None, (money, tokens)))


class SpendBreakdown(Record):
    """The week's spend. Days are newest first, and the other lists most expensive first."""

    days: list[SpendRow] = []
    repositories: list[SpendRow] = []
    roles: list[SpendRow] = []
    dearest: list[SpendRow] = []
    """By the change's key, with all its rounds of the week."""


class WeekFigures(Record):
    """Spend, speed and findings over the last seven days."""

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
    spend: SpendBreakdown = SpendBreakdown()


class HealthReport(Record):
    """The results of all checks. Its status is that of the worst."""

    format: int = 1
    status: HealthStatus
    at: datetime
    checks: list[HealthCheck]
    gaps: list[Downtime] = []
    figures: WeekFigures | None = None

    @property
    def troubles(self) -> list[HealthCheck]:
        """The degraded and failing checks, worst first. Of several checks with the same fault, only the first."""
        by_fault: dict[object, HealthCheck] = {}
        for check in sorted(self.checks, key=lambda check: -check.status.rank):
            if check.status.rank > HealthStatus.UNKNOWN.rank:
                fault = (check.cause, check.fix) if check.cause else check.name
                by_fault.setdefault(fault, check)
        return list(by_fault.values())


class Probe(Record):
    """What a provider said of a model."""

    model: str
    setting: str
    fault: Fault | None = None
    confirmed: bool = False
    deprecated: bool = False
    retires: date | None = None


class Recount(Record):
    """One repository's open changes, as the forge counts them and as the queue (`board`) did at that moment."""

    repo: str
    forge: int
    board: int
    since: datetime
    """When these two numbers were first seen together."""
    confirmed: bool = False
    """Whether a discovery has run since without changing either number, which rules out a mere delay."""


class Checkup(Record):
    """The evidence that is too slow to gather for every report: `runs/checkup.json`."""

    format: int = 1
    at: datetime
    settings: str
    """A digest of the settings that the checkup depends on."""
    probes: list[Probe] = []
    no_team: Fault | None = None
    """Why there are no models to probe."""
    recounts: list[Recount] = []
    uncounted: list[Fault] = []
    """Why some forges could not be asked for their counts."""
    lost: list[str] = []
    """The keys of the changes whose latest review cannot be read."""

    retried_at: datetime | None = None
    """When the person last asked to check again, which retries the paused reviews."""

    @property
    def differences(self) -> list[Recount]:
        return [recount for recount in self.recounts if recount.forge != recount.board]

    @property
    def is_clean(self) -> bool:
        faults = (self.no_team, self.uncounted, self.lost, self.differences)
        return not any(faults) and not any(probe.fault for probe in self.probes)
