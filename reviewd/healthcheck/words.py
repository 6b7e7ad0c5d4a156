"""Formats times and lists for the checks. A time is never "ago", because a notification may be read hours later."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from reviewd.records.health import Downtime

MOST_NAMED = 3


def when(at: datetime, now: datetime) -> str:
    """Returns `at 14:02`, or `on 3 Mar at 14:02`."""
    local = at.astimezone()
    return f"at {local:%H:%M}" if local.date() == now.astimezone().date() else f"on {local.day} {local:%b at %H:%M}"


def lasting(span: timedelta) -> str:
    """Returns a duration such as `90 s` or `3 days`."""
    seconds = max(span.total_seconds(), 0)
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def absence(gap: Downtime, now: datetime) -> str:
    """Describes a gap."""
    how = "asleep" if gap.asleep else "stopped or switched off"
    return f"{how} for {lasting(gap.end - gap.start)}, and back {when(gap.end, now)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str]) -> str:
    """Lists the first few names, and counts the rest."""
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
