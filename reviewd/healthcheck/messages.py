"""The text of the notifications. None holds the inbox's link, which is a secret, or reveals a recommendation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import shorten

from reviewd.healthcheck.words import counted
from reviewd.notify import Notification
from reviewd.records.health import HealthReport, HealthStatus
from reviewd.records.item import ItemState, QueueItem
from reviewd.signals import redact

MOST_LISTED = 5
TITLE_CHARS = 80


def of_health(report: HealthReport) -> Notification:
    lines = list(_trouble_lines(report)) or ["Nothing is known to be wrong."]
    return Notification(f"reviewd: health is {report.status}", lines, alarming=report.status is HealthStatus.FAILING)


def digest(
    report: HealthReport, items: list[QueueItem], atlas_lines: Sequence[str] = (), *, has_landed: bool = False
) -> Notification | None:
    """Returns the daily digest, or None if there is nothing to say. `has_landed` is whether the atlas has news."""
    states = Counter(item.state for item in items)
    ready = [item for item in items if item.state is ItemState.READY]
    coming = states[ItemState.SETTLING] + states[ItemState.WAITING] + states[ItemState.RUNNING]
    if not (ready or coming or has_landed or report.troubles):
        return None
    lines = [_item_line(item) for item in ready[:MOST_LISTED]]
    if len(ready) > MOST_LISTED:
        lines.append(f"And {len(ready) - MOST_LISTED} more.")
    if coming:
        lines.append(f"{counted(coming, 'change')} still to be reviewed.")
    lines += [f"Health is {report.status}.", *_trouble_lines(report)]
    if figures := report.figures:
        lines.append(f"${figures.usd:,.2f} spent in the last 7 days.")
        if figures.spot_check and report.at.astimezone().weekday() == 0:
            lines.append(f"This week's spot-check: {figures.spot_check.key}")
    lines += atlas_lines[:MOST_LISTED]
    return Notification(f"reviewd: {counted(len(ready), 'review')} ready for you", lines)


def _item_line(item: QueueItem) -> str:
    # Redacted before it is cut, because half of a secret is no longer recognised.
    return f"{item.change.label}: {shorten(redact('', item.change.title), TITLE_CHARS, placeholder='…')}"


def _trouble_lines(report: HealthReport) -> Iterator[str]:
    yield from (redact("", str(check)) for check in report.troubles[:MOST_LISTED])
    if len(report.troubles) > MOST_LISTED:
        yield "`reviewd health` has the rest."
