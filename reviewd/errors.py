"""The ways in which work stops. Each says what failed, why, and what to do next."""

import errno
from datetime import timedelta
from enum import StrEnum

DISK_FULL_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Cause(StrEnum):
    """Why something failed, as coarsely as health needs to know."""

    NO_MODEL = "no_model"
    MODEL_RETIRED = "model_retired"
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    DAY_CAP = "day_cap"
    PROVIDER_DOWN = "provider_down"
    REQUEST_REFUSED = "request_refused"
    DECLINED = "declined"
    NO_ANSWER = "no_answer"
    BAD_TOKEN = "bad_token"
    NOT_FOUND = "not_found"
    FORGE_DOWN = "forge_down"
    RATE_LIMITED = "rate_limited"
    NETWORK = "network"
    TIMEOUT = "timeout"
    GIT = "git"
    DISK_FULL = "disk_full"
    DAMAGED = "damaged"
    SETTINGS = "settings"
    TOO_LARGE = "too_large"
    OTHER = "other"


class Failure(Exception):
    """An expected failure: shown as one message, never as a traceback."""

    def __init__(self, message: str, *, fix: str = "", cause: Cause = Cause.OTHER) -> None:
        super().__init__(f"{message} {fix}".strip())
        self.message = message
        self.fix = fix
        self.cause = cause


class Misuse(Failure):
    """Bad usage or settings, found before anything was spent."""

    def __init__(self, message: str, *, fix: str = "", cause: Cause = Cause.SETTINGS) -> None:
        super().__init__(message, fix=fix, cause=cause)


class Pause(Failure):
    """A fault of the surroundings and not of the change: the work waits, and uses up no attempt."""

    def __init__(
        self,
        message: str,
        *,
        fix: str = "",
        cause: Cause,
        retry_after: timedelta | None = None,
        setting: str | None = None,
    ) -> None:
        super().__init__(message, fix=fix, cause=cause)
        self.retry_after = retry_after
        self.setting = setting
        """The setting that names the model at fault, such as `models.critic.model`."""


class Cancelled(Exception):
    """The work is no longer wanted: its change has closed, or the daemon is stopping."""
