"""The interface that systemd and launchd are used through."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from reviewd.errors import Failure


@dataclass(frozen=True)
class ServiceDefinition:
    """The command that the service runs, with its working folder and its environment.

    Its standard output is discarded, because the inbox's link, which it prints there, holds a secret.
    """

    command: list[str]
    folder: Path
    environment: dict[str, str]


class ServiceManager(Protocol):
    """The operating system's manager of a user's services."""

    @property
    def path(self) -> Path:
        """The file that describes the service."""

    @property
    def advice(self) -> str:
        """A note for the person, which says where the service's log is."""

    def render(self, definition: ServiceDefinition) -> str:
        """Returns the contents of the file at `path`."""

    def start(self) -> None:
        """Starts or restarts the service, and has it started at every login."""

    def stop(self) -> None:
        """Stops the service."""

    def is_running(self) -> bool: ...


def run_command(*command: str, check: bool = True) -> str:
    """Returns the command's output. With `check`, a non-zero exit code raises a `Failure`."""
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=60, check=False)
    except FileNotFoundError:
        fix = "Have whatever starts your programs run `reviewd up --no-open`."
        raise Failure(f"This machine has no {command[0]}.", fix=fix) from None
    except subprocess.TimeoutExpired:
        raise Failure(f"`{' '.join(command)}` gave no answer within a minute.") from None
    if check and done.returncode:
        raise Failure(f"`{' '.join(command)}` failed: {done.stderr.strip().rstrip('.')}.")
    return done.stdout.strip()
