"""Computes the figures of `reviewd operate report` from the journal."""

from datetime import datetime, timedelta
from statistics import median

from reviewd.merging.journal import ActionState, OperatorAction, OperatorJournal
from reviewd.records import Record

WINDOW = timedelta(days=30)


class OperatorFigures(Record):
    """What the operator did in one repository within a period."""

    merged: int
    median_seconds_to_merge: float | None
    """Measured from the opening of the pull request."""
    longest_seconds_to_merge: float | None
    turned_red: int
    seconds_red: float
    """The time from a CI failure on one of the operator's merges until CI passed on the branch again."""
    red_now: bool
    conflicts_resolved: int
    conflicts_left: int
    sent_back: int
    fixes_opened: int
    deployed: int
    deployments_failed: int
    reverted: int
    revert_rate: float | None
    paused: list[str]


def of(journal: OperatorJournal, now: datetime, window: timedelta = WINDOW) -> OperatorFigures:
    """Returns the figures for the `window` that ends at `now`."""
    start = now - window
    done = {act: [entry for entry in journal.done(act) if entry.at >= start] for act in OperatorAction}
    merges = done[OperatorAction.MERGE]
    waits = [max((merge.at - merge.since).total_seconds(), 0) for merge in merges if merge.since]
    reverted = sum(journal.get(OperatorAction.REVERT, merge.commit) is not None for merge in merges)
    periods = _red_periods(journal)
    red_durations = [(end or now) - max(began, start) for began, end in periods]
    failed = [entry for entry in journal if entry.act is OperatorAction.DEPLOY and entry.state is ActionState.FAILED]
    return OperatorFigures(
        merged=len(merges),
        median_seconds_to_merge=median(waits) if waits else None,
        longest_seconds_to_merge=max(waits, default=None),
        turned_red=len(done[OperatorAction.RED]),
        seconds_red=sum(max(duration.total_seconds(), 0) for duration in red_durations),
        red_now=any(end is None for _, end in periods),
        conflicts_resolved=len(done[OperatorAction.RESOLVE]),
        conflicts_left=sum(entry.about.endswith("conflict") for entry in done[OperatorAction.TO_AUTHOR]),
        sent_back=len(done[OperatorAction.SEND_BACK]),
        fixes_opened=len(done[OperatorAction.FIX]),
        deployed=len(done[OperatorAction.DEPLOY]),
        deployments_failed=sum(entry.at >= start for entry in failed),
        reverted=reverted,
        revert_rate=reverted / len(merges) if merges else None,
        paused=[reason for pause in journal.pauses for reason in pause.reasons],
    )


def _red_periods(journal: OperatorJournal) -> list[tuple[datetime, datetime | None]]:
    """Returns the start and end of each period in which CI failed. The end is None if it still fails."""
    periods: list[tuple[datetime, datetime | None]] = []
    began = None
    for entry in journal:
        if entry.act is OperatorAction.RED:
            began = began or entry.since
        elif entry.act is OperatorAction.RECOVERY and began:
            periods.append((began, entry.since))
            began = None
    return [*periods, (began, None)] if began else periods
