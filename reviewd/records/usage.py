"""Which model did a piece of work, what it cost, and the conversation that it left."""

from typing import Self

from pydantic import JsonValue

from reviewd.records.base import Record


class Model(Record):
    """A model, and the provider through which it was reached."""

    provider: str
    name: str
    family: str


class Usage(Record):
    """The tokens of one or more calls, and their cost."""

    input_tokens: int = 0
    """Including those read from or written to the cache."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    """None where the price is unknown, which is not the same as free."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            usd=None if self.usd is None or other.usd is None else self.usd + other.usd,
        )


class Conversation(Record):
    """A finished conversation with a model, which a later task can continue."""

    format: int = 1
    model: Model
    state: dict[str, JsonValue]
    """Only the agent that wrote it knows what it means."""
    tokens: int = 0
    """About how much of the model's context it fills."""
    first_tokens: int = 0
    """How much it filled after the round that began it."""
