"""What reviewd reads from a forge. Writing is another object, with another token."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from reviewd.errors import Failure
from reviewd.git.mirror import ChangeRefs
from reviewd.records.change import Call, Change, Repo, Thread


@dataclass
class Scan:
    changes: list[Change] = field(default_factory=list)
    """Every open change, every tracked one in whatever state it is now, and the pull requests that were merged last
    (one may have come and gone between two scans). Absence proves nothing."""
    repos: list[Repo] = field(default_factory=list)
    """The repositories that the source names, and that were read in full."""
    failures: dict[str, Failure] = field(default_factory=dict)
    """By the name of the repository that could not be read."""


@dataclass(frozen=True)
class OwnReview:
    """A review that the person wrote on the forge, without reviewd."""

    id: str
    head: str
    call: Call
    at: datetime
    url: str | None
    body: str = ""
    threads: Sequence[Thread] = ()
    """Those that it opened, each with its first comment, at the lines that they had in `head`."""


class Forge(Protocol):
    """One source. A fault of the network, the server or the token is a `Pause`."""

    @property
    def name(self) -> str:
        """Stable, for outcomes and messages."""

    def serves(self, repo: Repo) -> bool:
        """Whether this source can read the repository, be it named in the settings or not."""

    def scan(self, tracked: Sequence[Change]) -> Scan: ...

    def count_open(self) -> dict[str, int]:
        """Open changes by the key of each named repository, counted by other means than `scan` uses."""

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        """The most recently merged changes, newest first."""

    def refresh(self, change: Change) -> Change: ...

    def refs(self, change: Change) -> ChangeRefs: ...

    def threads(self, change: Change) -> list[Thread]: ...

    def own_reviews(self, change: Change) -> list[OwnReview]:
        """Oldest first."""

    def close(self) -> None: ...
