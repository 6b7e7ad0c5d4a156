"""The interface to the program that confines a command: bubblewrap on Linux, and sandbox-exec on macOS."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reviewd.errors import Failure

SPARE_PROCESSES = 16
"""The kernel's limit is this far above ours, so that a run which passes ours is seen, and stopped with that reason."""


class SandboxUnavailable(Failure):
    """Nothing may be run: the confining program is missing, or has failed its test."""


@dataclass(frozen=True)
class RunLimits:
    """The bounds of one command. Sizes are in bytes."""

    seconds: float
    memory: int
    disk: int
    processes: int
    output: int


@dataclass(frozen=True)
class SandboxAccess:
    """What a command may reach, besides the system's programs."""

    readable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    """Folders that stay out of reach even within a readable one, except for what is named within them."""
    placed: Mapping[str, Path] = field(default_factory=dict)
    """Folders of dependencies, by their place in the sandbox's root. The originals cannot be changed."""
    copied: Mapping[str, Path] = field(default_factory=dict)
    """Like `placed`, for build caches, which must be writable."""
    network: bool = False
    keep_in: Path | None = None
    """A folder of the host that is the sandbox's root, so that what is written there outlives the command."""


class Confiner(Protocol):
    """Builds the command line that runs a shell script confined."""

    @property
    def name(self) -> str: ...

    @property
    def root(self) -> Path:
        """The one writable folder, as the script sees it. It is the same for every run, as installers store paths."""

    @property
    def system_folders(self) -> Sequence[Path]: ...

    @property
    def host_root(self) -> Path | None:
        """Where `root` is on the host's disk, or None if it exists only while a command runs."""

    def command(self, script: str, access: SandboxAccess, limits: RunLimits) -> list[str]: ...
