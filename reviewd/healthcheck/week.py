"""A week of each stage's outcomes, in cells of a few hours."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from reviewd.healthcheck.evidence import WEEK
from reviewd.outcomes import Outcomes
from reviewd.records.health import HealthReport
from reviewd.records.outcome import Fault, Stage

CELL_HOURS = 3

_ALWAYS_SHOWN = (Stage.DISCOVERY, Stage.REVIEW)


@dataclass
class Cell:
    start: datetime
    gap: bool
    future: bool
    succeeded: int = 0
    failed: int = 0
    fault: Fault | None = None
    """The last one."""

    @property
    def kind(self) -> str:
        if self.failed:
            return "mixed" if self.succeeded else "failed"
        return "succeeded" if self.succeeded else "future" if self.future else "gap" if self.gap else "idle"


def days(now: datetime) -> list[date]:
    """Local ones, ending with today."""
    return [now.astimezone().date() - timedelta(days=back) for back in reversed(range(WEEK.days))]


def strips(outcomes: Outcomes, report: HealthReport) -> dict[Stage, list[Cell]]:
    every = {stage: _strip(outcomes, stage, report) for stage in Stage if stage is not Stage.SETTINGS}
    return {
        stage: cells
        for stage, cells in every.items()
        if stage in _ALWAYS_SHOWN or any(cell.succeeded or cell.failed for cell in cells)
    }


def _strip(outcomes: Outcomes, stage: Stage, report: HealthReport) -> list[Cell]:
    hours = range(0, 24, CELL_HOURS)
    cells = {(day, hour): _cell(datetime.combine(day, time(hour)), report) for day in days(report.at) for hour in hours}
    for outcome in outcomes.read(stage, report.at - WEEK):
        local = outcome.at.astimezone()
        if cell := cells.get((local.date(), local.hour - local.hour % CELL_HOURS)):
            cell.succeeded += outcome.ok
            cell.failed += not outcome.ok
            cell.fault = cell.fault or outcome.fault
    return list(cells.values())


def _cell(local: datetime, report: HealthReport) -> Cell:
    start = local.astimezone()
    gap = any(each.start < start + timedelta(hours=CELL_HOURS) and each.end > start for each in report.gaps)
    return Cell(start, gap=gap, future=start > report.at)
