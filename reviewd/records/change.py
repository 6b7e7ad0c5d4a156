"""A change as its forge describes it. All text here is its author's or a commenter's, and is not trusted."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from reviewd.records.base import Record
from reviewd.records.diff import Side


class ForgeKind(StrEnum):
    """The kinds of source. Each value but `local` registers the package of that name in `reviewd/forges`."""

    LOCAL = "local"
    GITHUB = "github"
    GITEA = "gitea"
    GITLAB = "gitlab"
    AZURE = "azure"


class ChangeState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class RequestedFrom(StrEnum):
    """Of whom a review is requested."""

    PERSON = "person"
    TEAM = "team"


class CiState(StrEnum):
    PASSING = "passing"
    FAILING = "failing"
    PENDING = "pending"


class Call(StrEnum):
    """How a review ends: the models' recommendation, or the person's own call."""

    APPROVE = "approve"
    COMMENT = "comment"
    REQUEST_CHANGES = "request_changes"


class Repo(Record):
    """A repository on a forge, or a local clone."""

    forge: ForgeKind
    host: str
    """`github.com`, `git.example.com:3000`, or `local`."""
    name: str
    """`owner/repo`, or a local clone's name."""
    url: str
    """What git fetches from: an address without credentials, or a local clone's path."""

    @property
    def key(self) -> str:
        return f"{self.host}/{self.name}"

    @property
    def title(self) -> str:
        """Its name without the hash that keeps two local clones apart."""
        return self.name.rpartition("/")[2] if self.forge is ForgeKind.LOCAL else self.name


class Change(Record):
    """A pull request, a local branch or a range of commits."""

    key: str
    """`host/owner/repo#N`, `local/<repo>@<branch>` or `adhoc/<hash>`."""
    repo: Repo
    number: int | None = None
    url: str | None = None
    title: str
    description: str = ""
    author: str = ""
    branch: str = ""
    target: str = ""
    """The name of the branch that the change is to be merged into."""
    head: str
    fork_point: str | None = None
    """If set, the change starts at this commit's merge base with `head`, and not at the target's. That is needed
    after a merge, when the target contains the head."""
    state: ChangeState = ChangeState.OPEN
    draft: bool = False
    by_bot: bool = False
    by_person: bool = False
    """The person whom reviewd serves wrote it."""
    from_fork: bool = False
    labels: list[str] = []
    asked: RequestedFrom | None = None
    reviewed_by_person: bool = False
    ci: CiState | None = None
    comments: int = 0
    """Grows with every comment and review, so that discovery sees replies without reading them."""
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None

    @property
    def label(self) -> str:
        """A short name for lists: `shop #412`, or `shop @ fix-rounding`."""
        name = self.repo.name.rpartition("/")[2]
        return f"{name} #{self.number}" if self.number else f"{name} @ {self.branch or self.head[:7]}"


class Comment(Record):
    id: str
    author: str
    body: str
    at: datetime
    by_person: bool = False


class ThreadOrigin(Record):
    """A thread's line in one commit. For a range it is the last line."""

    commit: str
    """The head of the change, also for a line on the old side."""
    line: int
    quote: str = ""
    """The text of that line, if it is known."""

    @classmethod
    def of(cls, commit: str | None, line: int | None, hunk: str = "") -> Self | None:
        """`hunk` is a piece of a diff that ends with the line. Returns None without a commit or a line."""
        lines = [text for text in hunk.split("\n") if text.startswith(("+", "-", " "))]
        quote = lines[-1][1:].rstrip("\r") if lines else ""
        return cls(commit=commit, line=line, quote=quote) if commit and line else None


class Thread(Record):
    """A discussion on the forge: on a line, or on the change as a whole."""

    id: str
    path: str | None = None
    line: int | None = None
    side: Side = Side.NEW
    origin: ThreadOrigin | None = None
    resolved: bool = False
    is_resolvable: bool = False
    """The forge's API can resolve it, and reopen it."""
    finding: str | None = None
    """The id of the finding that opened this thread, if the person posted it through reviewd."""
    comments: list[Comment]
