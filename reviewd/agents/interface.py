"""The seam to models: an agent takes a task and returns an answer. Whose tool loop it runs is its own business."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel

from reviewd.errors import Failure, Pause
from reviewd.records.usage import Conversation, Model, Usage

A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """Something that a model may call to read. If `run` raises a `Failure`, the model is told its message."""

    name: str
    description: str
    arguments: type[A]
    run: Callable[[A], str]


@dataclass(frozen=True)
class SubmitTool(Generic[A]):
    """A tool by which a model ends its work."""

    name: str
    description: str
    answer: type[A]


class Meter(Protocol):
    """What a task may spend. An estimate has `usd=None` where the price is unknown."""

    def affords(self, estimate: Usage) -> bool:
        """Whether this much more fits the task's budget."""

    def charge(self, estimate: Usage) -> AbstractContextManager[Callable[[Usage], None]]:
        """Reserve the estimate around one call, and give the function that reports its real usage.

        Entering raises `Pause` at the day's cap, and `Cancelled` if the work is no longer wanted. A call that
        raises without reporting costs nothing.
        """


@dataclass(frozen=True)
class Task(Generic[A]):
    system: str
    """Ignored on a resume: a conversation keeps the system prompt and the tools that it began with."""
    prompt: str
    submit: SubmitTool[A]
    meter: Meter
    tools: Sequence[Tool[Any]] = ()
    later: Sequence[SubmitTool[Any]] = ()
    """The ways in which a resumed task may end. They are declared now, because tools cannot be added then."""
    export: Callable[[Path], None] | None = None
    """Writes the redacted code into an empty folder, for an agent that reads files with tools of its own."""
    resume: Conversation | None = None
    bookmark: Callable[[], Callable[[], None]] = lambda: lambda: None
    """Gives a function to call if what the tools answer from now on never reaches the model."""


@dataclass(frozen=True)
class TaskResult(Generic[A]):
    answer: A
    usage: Usage
    conversation: Conversation
    cut_short: bool = False
    """The budget or the context ran out, and the model submitted what it had."""
    read: Sequence[str] = ()
    """Paths in the export that the agent read, whole, with tools of its own."""
    read_in_part: Sequence[str] = ()


class CannotResume(Failure):
    """The stored conversation is too long, is another model's, or was refused by the provider."""


@dataclass(frozen=True)
class ModelStatus:
    """What is known of a model without giving it work."""

    model: Model
    setting: str
    """Where the model is chosen, such as `models.critic.model`."""
    problem: Pause | None = None
    """Why it cannot be used now. Only positive evidence counts: many servers have no catalogue."""
    confirmed: bool = False
    """The provider says that it serves this model. With neither this nor a problem, nothing is known."""
    deprecated: bool = False
    retires: date | None = None

    def require(self) -> None:
        if self.problem:
            raise self.problem


class Agent(Protocol):
    @property
    def model(self) -> Model: ...

    @property
    def context_tokens(self) -> int: ...

    def run(self, task: Task[A]) -> TaskResult[A]:
        """Raises `Pause` if the provider is at fault, and `Failure` if the model gives no valid answer."""

    def probe(self) -> ModelStatus:
        """Ask the catalogue, which is free. If this process's last call was paused, also try one of a few tokens."""


@dataclass(frozen=True)
class Team:
    """A reviewer, and the critic without which it may not draft."""

    reviewer: Agent
    critic: Agent

    @property
    def same_family(self) -> bool:
        return self.reviewer.model.family == self.critic.model.family

    def require(self) -> None:
        """Raise `Pause` unless both can be used, so that no draft is paid for while its critic is away."""
        self.critic.probe().require()
        self.reviewer.probe().require()
