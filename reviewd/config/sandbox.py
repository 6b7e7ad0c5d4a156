"""The tables `[[sandbox]]`: the repositories whose changes may be run, and how."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, ByteSize, Field, field_validator

from reviewd.config.section import Duration, SettingsTable


def _with_unit(value: object) -> object:
    if isinstance(value, ByteSize) or re.fullmatch(r"(?i)\d+(\.\d+)? ?[kmg]i?b", str(value).strip()):
        return value
    raise ValueError('write a number with its unit, such as "500MB" or "2GB"')


Size = Annotated[ByteSize, BeforeValidator(_with_unit), Field(ge=1_000_000)]
Command = Annotated[str, Field(min_length=1)]


class SandboxSettings(SettingsTable):
    repo: str = Field(min_length=1)
    """A clone's path, or `owner/repo`. A path also covers the pull requests of the clone's remote."""
    test: Command | None = None
    """The shell command that runs the tests. reviewd adds the tests to run, and the flags for its reports."""
    checks: list[Command] = []
    """Shell commands that build, lint or check types. They run at both commits, and only new output is shown."""
    prepare: Command | None = None
    """The shell command that installs dependencies. It has a network, and runs on the default branch only."""
    read: list[str] = []
    """More folders that the sandbox may read."""
    reports: list[Annotated[str, Field(pattern=r"^[\w*.][\w./*-]*$")]] = []
    """Where another test runner writes its JUnit XML, LCOV or Cobertura files: `target/surefire-reports/*.xml`."""
    forks: bool = False
    """Also run changes that come from forks."""
    timeout: Duration = Field(timedelta(minutes=2), gt=timedelta(0))
    """How long one command may run."""
    round_timeout: Duration = Field(timedelta(minutes=5), gt=timedelta(0))
    """How long a round may spend on its tests and checks, with `prepare` and waiting. The models' scripts get as long
    again, and so do the proofs."""
    memory: Size = Field(default="4GB", validate_default=True)
    """For all the processes of one command."""
    disk: Size = Field(default="2GB", validate_default=True)
    """For the copy of the commit, and all that one command writes."""
    processes: int = Field(1024, ge=16)
    """How many processes and threads one command may have."""
    output: Size = Field(default="20MB", validate_default=True)
    """How much one command may print."""
    at_once: int = Field(1, ge=1)
    """A command starts only while fewer sandboxes than this are running."""

    @field_validator("checks", "read", "reports", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("read")
    @classmethod
    def _whole_paths(cls, folders: list[str]) -> list[str]:
        if not all(folder.startswith(("/", "~")) for folder in folders):
            raise ValueError('write each folder\'s whole path, such as "~/.pyenv"')
        return folders
