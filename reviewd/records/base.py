"""The base class of all records."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    """An immutable value with typed fields, which can be written to JSON and read back."""

    # Validators are built on first use, so that a command pays only for the records that it reads.
    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def but(self, **changes: Any) -> Self:
        """Returns a copy with some fields changed. mypy checks their names and types (`tools/mypy_records.py`)."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return self.model_copy(update=changes)

    @classmethod
    def from_log(cls, lines: Iterable[bytes]) -> Iterator[Self]:
        """One record per line, passing over any line that a crash tore before it was acknowledged."""
        for line in lines:
            with suppress(ValidationError):
                yield cls.model_validate_json(line)
