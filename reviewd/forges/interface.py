"""The interface through which reviewd reads a source. Writing goes through another object, with another token."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from reviewd.errors import Failure
from reviewd.forges.memory import ScanMemory
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records.background import Background
from reviewd.records.change import Call, Change, Repo, Thread


@dataclass
class Scan:
    """The result of listing a source once."""

    changes: list[Change] = field(default_factory=list)
    """Every open change, every tracked one in whatever state it is now, and the pull requests that were merged last
    (one may have come and gone between two scans). That a change is missing does not mean that it has closed."""
    repos: list[Repo] = field(default_factory=list)
    """The repositories that the source names, and that were read in full."""
    failures: dict[str, Failure] = field(default_factory=dict)
    """By the name of the repository that could not be read."""
    has_last_merged: bool = False
    """Whether `changes` has the last merged changes of each of `repos`, so that `Forge.merged` need not be asked."""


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
        """A name for outcomes and messages. It stays the same from one run to the next."""

    def serves(self, repo: Repo) -> bool:
        """Whether this source can read the repository, be it named in the settings or not."""

    def scan(self, tracked: Sequence[Change], memory: ScanMemory | None = None) -> Scan:
        """Lists the source's changes. `tracked` are those in the queue, whose present state is always included."""

    def count_open(self) -> dict[str, int]:
        """Counts the open changes of each named repository, by its key. Health compares this with what `scan` found."""

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        """Returns the most recently merged changes, newest first."""

    def refresh(self, change: Change) -> Change:
        """Reads one change again."""

    def refs(self, change: Change) -> ChangeRefs:
        """Returns where git can fetch the change."""

    def default_branch(self, repo: Repo) -> tuple[Remote, str | None]:
        """Returns where git finds the repository, and the ref or commit of its default branch if it has one."""

    def threads(self, change: Change) -> list[Thread]: ...

    def background(self, change: Change) -> Background:
        """Returns the change's linked issues and failing CI checks. It never raises: a failure becomes a note."""

    def own_reviews(self, change: Change) -> list[OwnReview]:
        """Returns the reviews that the person wrote on the forge, oldest first."""

    def owner_names(self, repo: Repo) -> list[str]:
        """Returns the names by which CODEOWNERS may refer to the person: `@login`, and `@org/team` for each team."""

    def close(self) -> None: ...
