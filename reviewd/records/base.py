"""Typed values: what the layers hand to each other, and what is stored."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    # Validators are built on first use, so that a command pays only for the records that it reads.
    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return self.model_copy(update=changes)

    @classmethod
    def from_log(cls, lines: Iterable[bytes]) -> Iterator[Self]:
        """One record per line, passing over any line that a crash tore before it was acknowledged."""
        for line in lines:
            with suppress(ValidationError):
                yield cls.model_validate_json(line)
