"""Template filters that format times."""

from collections.abc import Callable
from datetime import datetime, timedelta

_MINUTE = timedelta(minutes=1)
_UNITS = (
    ("y", timedelta(days=365)),
    ("d", timedelta(days=1)),
    ("h", timedelta(hours=1)),
    ("min", _MINUTE),
)


def age(at: datetime, now: datetime) -> str:
    """Returns the time since `at` in its largest unit, such as `3 h`, or `now` if it is under a minute."""
    elapsed = now - at
    for unit, span in _UNITS:
        if elapsed >= span:
            return f"{elapsed // span} {unit}"
    return "now"


def ago(at: datetime, now: datetime) -> str:
    return "just now" if now - at < _MINUTE else f"{age(at, now)} ago"


def soon(at: datetime, now: datetime) -> str:
    return "within a minute" if at - now < _MINUTE else f"in {age(now, at)}"


def moment(at: datetime) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M}"


FILTERS: dict[str, Callable[..., str]] = {"age": age, "ago": ago, "soon": soon, "moment": moment}
