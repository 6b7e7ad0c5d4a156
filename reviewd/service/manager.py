"""What the two service managers have in common."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from reviewd.errors import Failure


@dataclass(frozen=True)
class ServiceDefinition:
    """Its standard output is thrown away, because the inbox's link, which it prints there, holds a secret."""

    command: list[str]
    folder: Path
    environment: dict[str, str]


class ServiceManager(Protocol):
    @property
    def path(self) -> Path:
        """The file that describes the service."""

    @property
    def advice(self) -> str:
        """Where its log is, and what else to know."""

    def describe(self, job: ServiceDefinition) -> str: ...

    def start(self) -> None:
        """Now, and at every login. One that is running is restarted."""

    def stop(self) -> None:
        """Now, and for good."""

    def running(self) -> bool: ...


def call(*command: str, check: bool = True) -> str:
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
