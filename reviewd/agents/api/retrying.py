"""Repeats a call that met a temporary fault."""

from collections.abc import Callable
from typing import TypeVar

from reviewd.agents.interface import RetryPolicy
from reviewd.errors import Cause, Pause

T = TypeVar("T")

_TEMPORARY = {Cause.RATE_LIMITED, Cause.PROVIDER_DOWN, Cause.NETWORK}
_LONGEST_WAIT = 90
"""Seconds. If a provider asks for more, the pause is left to the queue, which frees the slot."""


def with_retries(call: Callable[[], T], policy: RetryPolicy) -> T:
    for backoff in policy.waits:
        try:
            return call()
        except Pause as pause:
            seconds = _seconds_to_wait(pause, backoff)
            if pause.cause not in _TEMPORARY or seconds > _LONGEST_WAIT:
                raise
            policy.wait(seconds, pause)
    return call()


def _seconds_to_wait(pause: Pause, backoff: float) -> float:
    if pause.retry_after is None:
        return backoff
    requested = pause.retry_after.total_seconds()
    # Zero asks for a retry at once. Any other wait is only a minimum, as short ones would soon use up the retries.
    return max(requested, backoff) if requested else 0
