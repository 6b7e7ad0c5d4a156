"""What reviewd needs to know of one agent CLI: how to start it safely, and how to read what it prints."""

import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar

from reviewd.agents.answers import Json
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage


@dataclass(frozen=True)
class CliRequest:
    """One run of the program."""

    scratch: Path
    """A private folder, which is deleted after the task."""
    system: str
    schema: Json | None = None
    resume: str | None = None
    usd: float | None = None
    """The most that it may spend, for a program that can be told."""

    @property
    def code(self) -> Path:
        return self.scratch / "code"

    def write_file(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)


@dataclass(frozen=True)
class CliCommand:
    """How to start the program for one run."""

    arguments: list[str]
    folder: Path
    variables: dict[str, str]
    session: str | None = None
    """Its id, if the program does not print it at the start."""


@dataclass
class CliToolCall:
    """One call of one of the program's own tools."""

    words: list[str]
    """Its arguments, of which any may be a path."""
    result: str | None = None
    """None while the call is running."""


@dataclass
class CliOutput:
    """What a run has printed so far."""

    session: str | None = None
    calls: dict[str, CliToolCall] = field(default_factory=dict)
    turns: int = 0
    """Replies in which the model called tools."""
    answer: str = ""
    error: str = ""
    status: int | None = None
    """The HTTP status behind the error."""
    out_of_budget: bool = False
    total: Usage | None = None
    """Of the whole session, earlier runs included. Its `usd` is None unless the program gives a cost."""

    def begin_call(self, call_id: str, words: list[str]) -> None:
        """Records a tool call. Calls that are under way together came in one reply, and count as one turn."""
        if self.is_between_turns:
            self.turns += 1
        self.calls[call_id] = CliToolCall(words)

    @property
    def is_between_turns(self) -> bool:
        return all(call.result is not None for call in self.calls.values())


class AgentCli(ABC):
    """One agent CLI. A subclass gives its safety flags, builds its command line and reads its events."""

    command: ClassVar[str]
    help: ClassVar[tuple[str, ...]] = ("--help",)
    safeguards: ClassVar[tuple[str, ...]]
    """The arguments on which safety depends. They are given to every run, and `help` must list each flag."""
    inherits: ClassVar[tuple[str, ...]]
    """Patterns of the variables by which it logs in. It gets no others but the system's basic ones."""
    takes_system: ClassVar[bool] = False
    """Otherwise the system prompt goes in front of the first prompt."""
    login_status: ClassVar[tuple[str, ...]] = ()
    how_to_answer: ClassVar[str] = "That is not a tool here: your last message must be one JSON object and nothing else"

    def __init__(self, endpoint: ModelEndpoint) -> None:
        self.endpoint = endpoint
        self.effort = endpoint.settings.effort or "high"

    @classmethod
    def inherited(cls, settings: ModelSettings) -> dict[str, str]:
        """Returns its own variables. If the settings name a key or a gateway, its usual credentials are left out."""
        found = variables_like(cls.inherits)
        if settings.key_env or settings.base_url:
            return {name: value for name, value in found.items() if not is_secret(name)}
        return found

    def has_outside_login(self) -> bool:
        """Returns whether it is given credentials, so that its own login does not matter."""
        settings = self.endpoint.settings
        return bool(self.endpoint.key or settings.base_url or any("_KEY" in name for name in self.inherited(settings)))

    @abstractmethod
    def how_to_log_in(self) -> str: ...

    @abstractmethod
    def build_command(self, request: CliRequest, program: Path) -> CliCommand:
        """Returns the command for a run. The prompt is not in it, but goes to standard input."""

    @abstractmethod
    def read_event(self, event: Json, output: CliOutput) -> None:
        """Updates `output` from one line that the program has printed."""

    def finish(self, request: CliRequest, output: CliOutput) -> None:  # noqa: B027
        """Updates `output` from any files that the run has left."""


def is_secret(variable: str) -> bool:
    return bool(re.search("KEY|TOKEN|SECRET|HEADERS", variable))


def variables_like(patterns: tuple[str, ...]) -> dict[str, str]:
    """Returns the environment variables whose names, in capitals, match one of the patterns."""
    return {name: value for name, value in os.environ.items() if any(fnmatchcase(name.upper(), p) for p in patterns)}


def string_arguments(arguments: object) -> list[str]:
    return [value for value in arguments.values() if isinstance(value, str)] if isinstance(arguments, dict) else []
