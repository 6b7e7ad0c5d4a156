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

    def file(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)


@dataclass(frozen=True)
class CliCommand:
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
    output: str | None = None


@dataclass
class CliOutput:
    """What a run has printed so far."""

    session: str | None = None
    looks: dict[str, CliToolCall] = field(default_factory=dict)
    turns: int = 0
    """Replies in which the model called tools."""
    answer: str = ""
    error: str = ""
    status: int | None = None
    """The HTTP status behind the error."""
    out_of_budget: bool = False
    total: Usage | None = None
    """Of the whole session, earlier runs included. Its `usd` is None unless the program gives a cost."""

    def begin(self, call: str, words: list[str]) -> None:
        """Calls that are under way together came in one reply."""
        self.turns += all(look.output is not None for look in self.looks.values())
        self.looks[call] = CliToolCall(words)


class AgentCli(ABC):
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
        """With a key or a gateway in the settings, it gets none of its own credentials."""
        replaced = settings.key_env or settings.base_url
        found = variables_like(cls.inherits).items()
        return {name: value for name, value in found if not (replaced and re.search("KEY|TOKEN|HEADERS", name))}

    @abstractmethod
    def how_to_log_in(self) -> str: ...

    @abstractmethod
    def launch(self, job: CliRequest, program: Path) -> CliCommand:
        """All of it but the prompt, which comes on standard input."""

    @abstractmethod
    def note(self, event: Json, report: CliOutput) -> None:
        """Take in one line of its output."""

    def finish(self, job: CliRequest, report: CliOutput) -> None:  # noqa: B027
        """Take in whatever else the run has left."""


def variables_like(patterns: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if any(fnmatchcase(name.upper(), p) for p in patterns)}


def words_of(arguments: object) -> list[str]:
    return [value for value in arguments.values() if isinstance(value, str)] if isinstance(arguments, dict) else []
