"""The table `[notify]`: how the person is told about health and waiting reviews."""

import re
from datetime import time, timedelta
from typing import Annotated

from pydantic import AfterValidator, field_validator

from reviewd.config.section import Duration, SettingsTable


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError('write the name of a variable, such as "NOTIFY_URL", and put the address in that variable')
    return name


Variable = Annotated[str, AfterValidator(_variable)]


class NotifySettings(SettingsTable):
    desktop: bool = True
    """Notify on the desktop, where there is one."""
    urls_env: list[Variable] = []
    """Variables that each hold an Apprise URL, such as `ntfy://…` or `slack://…`. Those URLs contain secrets."""
    dead_man_env: Variable | None = None
    """The variable with an HTTP address that is fetched every few minutes, and only while healthy."""
    after: Duration = timedelta(minutes=5)
    """How long a change of health must last before you are told of it. `"0s"` is allowed."""
    digest: bool = True
    """Send a digest each morning, unless there is nothing to say."""
    digest_at: time = time(8)
    """The local time from which the day's digest is due."""

    @field_validator("urls_env", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("digest_at", mode="before")
    @classmethod
    def _time_of_day(cls, value: object) -> time:
        if match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip()):
            return time(int(match[1]), int(match[2]))
        raise ValueError('write a time of day, such as "08:00" or "17:30"')
