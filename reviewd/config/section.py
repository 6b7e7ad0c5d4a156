"""What every table of the settings has in common."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class SettingsTable(BaseModel):
    """One table of `config.toml`. The docstring of each field is its entry in the manual's reference."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid", str_strip_whitespace=True)

    def named_variables(self) -> Iterator[str]:
        """Yields the values of every setting that ends in `_env`, here and in the tables within."""
        for name, value in self:
            for entry in value if isinstance(value, list) else [value]:
                if isinstance(entry, SettingsTable):
                    yield from entry.named_variables()
                elif entry and name.endswith("_env"):
                    yield entry


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", str(value).strip().lower()):
        return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
    raise ValueError('write a number with its unit, such as "30s", "5m", "2h" or "1d"')


Duration = Annotated[timedelta, BeforeValidator(_duration)]

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""For a setting that takes one of a few words."""
