"""What the tool loop needs from an API. An item is one entry of a conversation, in that API's own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Protocol

from reviewd.agents.answers import Json
from reviewd.records import Record
from reviewd.records.usage import Usage


class ToolDeclaration(Record):
    """A tool as it was described to the model."""

    name: str
    description: str
    parameters: Json


class Transcript(Record):
    """A conversation. It is only appended to, as stored thinking and the prompt cache depend on all earlier items."""

    system: str
    tools: list[ToolDeclaration]
    items: list[Json] = []
    tokens: int = 0
    """How much context it fills."""
    cached_tokens: int = 0
    """How much of it the provider put in its cache."""
    cached_at: datetime | None = None


class ToolCall(Record):
    id: str
    name: str
    arguments: str
    """JSON, unless the model is at fault."""


@dataclass(frozen=True)
class ToolOutput:
    call: ToolCall
    text: str


class ReplyEnding(StrEnum):
    FINISHED = "finished"
    CUT_OFF = "cut_off"
    GARBLED = "garbled"
    DECLINED = "declined"


class ModelReply(Record):
    stop: ReplyEnding
    items: list[Json]
    text: str
    """The reply's prose. If it was declined, the provider's reason instead."""
    calls: list[ToolCall]
    usage: Usage


@dataclass
class ReplyProgress:
    """How far a reply has got. A reply that fails after it has begun is still billed."""

    has_begun: bool = False
    usage: Usage | None = None
    """The last count that the provider sent."""
    received_chars: int = 0


@dataclass(frozen=True)
class CatalogueEntry:
    """A model in its provider's catalogue."""

    retired: bool = False
    deprecated: bool = False
    retires: date | None = None


class ModelApi(Protocol):
    """One API format. `send` and `look_up` raise the errors that `faults` builds."""

    def user_items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        """Returns our turn: the outputs of the model's calls, then any text."""

    def send(
        self, transcript: Transcript, progress: ReplyProgress, *, output_tokens: int, seconds: float
    ) -> ModelReply:
        """Streams one reply, and updates `progress` as it arrives."""

    def look_up(self, *, seconds: float) -> CatalogueEntry | None:
        """Returns the model's entry, or None if there is no catalogue that these credentials can read."""


class CloudLogin(Protocol):
    """Credentials that a cloud's own library finds and renews."""

    @property
    def advice(self) -> str:
        """Says how to log in."""

    def refresh(self) -> None:
        """Makes sure that there are current credentials, or raises `Pause`."""
