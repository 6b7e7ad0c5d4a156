"""What the tool loop needs of an API. An item is one entry of a conversation, in that API's own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from typing import Protocol

from reviewd.agents.answers import Json
from reviewd.records import Record
from reviewd.records.usage import Usage


class ToolDeclaration(Record):
    """A tool, as the model was told of it."""

    name: str
    description: str
    parameters: Json


class Transcript(Record):
    """Only ever appended to: stored thinking is bound to all that came before it, and so is the prompt cache."""

    system: str
    tools: list[ToolDeclaration]
    items: list[Json] = []
    tokens: int = 0
    """How much context it fills."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, unless the model is at fault."""


@dataclass(frozen=True)
class ToolOutput:
    call: ToolCall
    text: str


class StopReason(Enum):
    FINISHED = auto()
    CUT_OFF = auto()
    GARBLED = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class ModelReply:
    stop: StopReason
    items: list[Json]
    text: str
    calls: list[ToolCall]
    usage: Usage


@dataclass(frozen=True)
class CatalogueEntry:
    """A model in its provider's catalogue."""

    retired: bool = False
    deprecated: bool = False
    retires: date | None = None


class ModelApi(Protocol):
    """`send` and `look_up` raise what `faults.fault` gives."""

    def items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        """Our turn: the outputs of the model's calls, then any text."""

    def send(self, transcript: Transcript, *, output_tokens: int, seconds: float) -> ModelReply: ...

    def look_up(self, *, seconds: float) -> CatalogueEntry | None: ...
