"""The health page's chart: a week of each stage's outcomes, in cells of a few hours."""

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
    """The outcomes of one stage within `CELL_HOURS`."""

    start: datetime
    gap: bool
    future: bool
    succeeded: int = 0
    failed: int = 0
    fault: Fault | None = None
    """The latest fault in the cell."""

    @property
    def kind(self) -> str:
        if self.failed:
            return "mixed" if self.succeeded else "failed"
        if self.succeeded:
            return "succeeded"
        if self.future:
            return "future"
        return "gap" if self.gap else "idle"


def days(now: datetime) -> list[date]:
    """Returns the last seven local dates, ending with today."""
    return [now.astimezone().date() - timedelta(days=back) for back in reversed(range(WEEK.days))]


def strips(outcomes: Outcomes, report: HealthReport) -> dict[Stage, list[Cell]]:
    """Returns a row of cells for discovery, for review, and for each other stage that ran this week."""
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
    end = start + timedelta(hours=CELL_HOURS)
    in_gap = any(gap.start < end and gap.end > start for gap in report.gaps)
    return Cell(start, gap=in_gap, future=start > report.at)
