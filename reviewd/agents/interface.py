"""The interface to models: an agent takes a task and returns a typed answer, through an API or an agent CLI."""

import time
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
    """A function that a model may call to read. If `run` raises a `Failure`, the model is given its message."""

    name: str
    description: str
    arguments: type[A]
    run: Callable[[A], str]


@dataclass(frozen=True)
class SubmitTool(Generic[A]):
    """The tool that a model calls to end a task, with its answer as the arguments."""

    name: str
    description: str
    answer: type[A]


class Meter(Protocol):
    """Decides what a task may spend, and records what it does spend. `usd=None` means that the price is unknown."""

    def affords(self, estimate: Usage) -> bool:
        """Returns whether this much more fits the task's budget."""

    def wait_for_budget(self) -> bool:
        """Waits for other work to release budget that is held for it. Returns False if there is no such work."""

    def charge(self, estimate: Usage, *, is_soft: bool = False) -> AbstractContextManager[Callable[[Usage], None]]:
        """Reserves the estimate around one call, and yields a function that reports the call's usage so far.

        The last report counts, and a call that raises without one costs nothing. A soft estimate is a ceiling that is
        rarely reached, so other tasks need not wait for it. Entering raises `Pause` at the day's cap, `BudgetTaken` if
        other tasks have just spent the money, and `Cancelled` if the work is no longer wanted.
        """


class BudgetTaken(Exception):
    """Other tasks spent part of a shared budget between `affords` and `charge`. The call must be planned again."""


@dataclass(frozen=True)
class RetryPolicy:
    """How long a task retries after a temporary fault of the provider or the network."""

    waits: Sequence[float] = (0.5, 2)
    """Seconds before each retry."""
    wait: Callable[[float, Pause], None] = lambda seconds, reason: time.sleep(seconds)


@dataclass(frozen=True)
class Task(Generic[A]):
    """One piece of work for a model: a prompt, the tools that it may use, and the form of its answer."""

    system: str
    """Ignored on a resume: a conversation keeps the system prompt and the tools that it began with."""
    prompt: str
    submit: SubmitTool[A]
    meter: Meter
    tools: Sequence[Tool[Any]] = ()
    later: Sequence[SubmitTool[Any]] = ()
    """The submit tools of later tasks in this conversation. They are declared now, as tools cannot be added then."""
    export: Callable[[Path], None] | None = None
    """Writes the redacted code into an empty folder, for an agent that reads files with tools of its own."""
    resume: Conversation | None = None
    """The finished conversation that this task continues."""
    mark_coverage: Callable[[], Callable[[], None]] = lambda: lambda: None
    """Returns a function that un-counts whatever the tools show from now on, in case it never reaches the model."""
    progress: str | None = None
    """What `save_progress` was last given in an interrupted attempt at this same task."""
    save_progress: Callable[[str | None], None] = lambda progress: None
    """Is called after each turn that was paid for, and with None if the saved turns turn out to be unusable."""
    retries: RetryPolicy = RetryPolicy()


@dataclass(frozen=True)
class TaskResult(Generic[A]):
    """A model's answer, and the conversation that led to it."""

    answer: A
    usage: Usage
    """What this attempt at the task cost."""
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
    """What is known about a model without giving it work."""

    model: Model
    setting: str
    """Where the model is chosen, such as `models.critic.model`."""
    problem: Pause | None = None
    """Why it cannot be used now. Only positive evidence counts, because many servers have no catalogue."""
    confirmed: bool = False
    """The provider says that it serves this model. With neither this nor a problem, nothing is known."""
    deprecated: bool = False
    retires: date | None = None

    def require(self) -> None:
        """Raises the problem, if there is one."""
        if self.problem:
            raise self.problem


class Agent(Protocol):
    """A model that can be given tasks."""

    @property
    def model(self) -> Model: ...

    @property
    def context_tokens(self) -> int: ...

    def run(self, task: Task[A]) -> TaskResult[A]:
        """Raises `Pause` if the provider is at fault, and `Failure` if the model gives no valid answer."""

    def probe(self) -> ModelStatus:
        """Asks the catalogue, which is free. If this process's last call was paused, also makes a tiny call."""


@dataclass(frozen=True)
class Team:
    """A reviewer and its critic. Nothing is drafted without both."""

    reviewer: Agent
    critic: Agent

    @property
    def same_family(self) -> bool:
        return self.reviewer.model.family == self.critic.model.family

    def require(self) -> None:
        """Raises `Pause` unless both can be used, so that no draft is paid for while its critic is unavailable."""
        self.critic.probe().require()
        self.reviewer.probe().require()
