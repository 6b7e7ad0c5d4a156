"""What all forges on a server have in common. Each adds its own requests."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import ClassVar

from reviewd.config.sources import Source
from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeClient
from reviewd.forges.interface import OwnReview, Scan
from reviewd.forges.markers import REVIEW, marker_of, unmarked
from reviewd.forges.tokens import Token, read_token
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records.change import Change, ChangeState, Comment, Repo, Thread

REQUESTS = "review requests"
"""Stands for a repository's name in `Scan.failures`."""
CONVERSATION = "conversation"
LATELY_MERGED = 10

_AFFECTS_ALL = (Cause.BAD_TOKEN, Cause.RATE_LIMITED, Cause.NETWORK)


class HostedForge(ABC):
    head_ref: ClassVar[str] = "refs/pull/{}/head"

    def __init__(self, source: Source, token: Token | None = None) -> None:
        self.source = source
        self._given = token

    @property
    def name(self) -> str:
        if not (repos := self.source.repos):
            return f"{self.source.host} ({REQUESTS})"
        return f"{self.source.host}/{repos[0]}{' and others' if len(repos) > 1 else ''}"

    @cached_property
    def token(self) -> Token:
        return self._given or read_token(self.source)

    @cached_property
    def client(self) -> ForgeClient:
        return self._client()

    def serves(self, repo: Repo) -> bool:
        return (repo.forge, repo.host) == (self.source.forge, self.source.host)

    def repo(self, name: str) -> Repo:
        """Its address is built from the settings, so that no answer of the forge can send the token elsewhere."""
        return Repo(forge=self.source.forge, host=self.source.host, name=name, url=f"{self.source.address}/{name}.git")

    def scan(self, tracked: Sequence[Change]) -> Scan:
        scan = Scan()
        self._list_open(scan)
        found = {change.key: change for change in scan.changes}
        missing = [change for change in tracked if change.key not in found and self.serves(change.repo)]
        for before, now in self._look_up(missing, scan):
            # A renamed repository gives its changes new keys. Those that we track keep theirs, and their history.
            found[now.key] = now.but(key=before.key)
        scan.changes = list(found.values())
        return scan

    def refresh(self, change: Change) -> Change:
        return self.change(change.repo.name, number_of(change)).but(key=change.key)

    def refs(self, change: Change) -> ChangeRefs:
        # The target of a merged change may be gone by now.
        landed = change.fork_point if change.state is not ChangeState.OPEN else None
        return ChangeRefs(
            self._remote(change.repo), self.head_ref.format(change.number), landed or f"refs/heads/{change.target}"
        )

    def threads(self, change: Change) -> list[Thread]:
        return [plain for thread in self.marked_threads(change) if (plain := _unmarked(thread)).comments]

    def close(self) -> None:
        if client := vars(self).pop("client", None):
            client.close()

    @abstractmethod
    def change(self, name: str, number: int) -> Change: ...

    @abstractmethod
    def count_open(self) -> dict[str, int]: ...

    @abstractmethod
    def merged(self, repo: Repo, limit: int) -> list[Change]: ...

    @abstractmethod
    def marked_threads(self, change: Change) -> list[Thread]:
        """The threads as they are on the forge, markers and all."""

    @abstractmethod
    def own_reviews(self, change: Change) -> list[OwnReview]: ...

    @abstractmethod
    def _client(self) -> ForgeClient: ...

    @abstractmethod
    def _list_open(self, scan: Scan) -> None:
        """Add the open changes of the named repositories and, if the source follows them, the review requests."""

    @abstractmethod
    def _look_up(self, changes: Sequence[Change], scan: Scan) -> Iterable[tuple[Change, Change]]:
        """Each tracked change that no list had, with what has become of it."""

    def _remote(self, repo: Repo) -> Remote:
        return Remote(self.repo(repo.name).url, self.token.value)


class RestForge(HostedForge):
    """A forge that is asked about one repository at a time."""

    def count_open(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for name in self.source.repos:
            with noting_failure(Scan(), name):  # `scan` reports the repositories that cannot be read.
                repo, count = self._count(name)
                counts[repo.key] = count
        return counts

    def _look_up(self, changes: Sequence[Change], scan: Scan) -> Iterator[tuple[Change, Change]]:
        for before in changes:
            with noting_failure(scan, before.repo.name):
                try:
                    now = self.change(before.repo.name, number_of(before))
                except Failure as failure:
                    if failure.cause is not Cause.NOT_FOUND:
                        raise
                    # Only in a repository that can still be read does "not found" mean that the change was deleted.
                    self._count(before.repo.name)
                    now = before.but(state=ChangeState.CLOSED)
                yield before, now

    def _list_open(self, scan: Scan) -> None:
        for name in self.source.repos:
            with noting_failure(scan, name):
                repo, changes = self._open(name)
                scan.changes += changes + self.merged(repo, LATELY_MERGED)
                scan.repos.append(repo)
        if self.source.follows_requests:
            with noting_failure(scan, REQUESTS):
                self._list_requested(scan)

    def _list_requested(self, scan: Scan) -> None:
        if not self.token.value:
            raise Failure(
                f"Without a token, {self.source.host} cannot tell who you are.",
                fix=self.token.fix,
                cause=Cause.BAD_TOKEN,
            )
        for name, number in self._requested():
            if self.repo(name) not in scan.repos:
                with noting_failure(scan, name):
                    scan.changes.append(self.change(name, number))

    @abstractmethod
    def _count(self, name: str) -> tuple[Repo, int]: ...

    @abstractmethod
    def _open(self, name: str) -> tuple[Repo, list[Change]]: ...

    @abstractmethod
    def _requested(self) -> Iterable[tuple[str, int]]:
        """The repository and number of each open change that the person or a team of theirs is asked to review."""


@contextmanager
def noting_failure(scan: Scan, name: str) -> Iterator[None]:
    """One repository's failure does not stop the rest, unless they would all meet it too."""
    try:
        yield
    except Failure as failure:
        if failure.cause in _AFFECTS_ALL:
            raise
        scan.failures.setdefault(name, failure)


def number_of(change: Change) -> int:
    if change.number is None:
        raise Failure(f"{change.label} is not a pull request.")
    return change.number


def conversation(comments: Iterable[Comment]) -> list[Thread]:
    """Whatever is said about a change as a whole, as one thread."""
    said = sorted((comment for comment in comments if comment.body.strip()), key=lambda comment: comment.at)
    return [Thread(id=CONVERSATION, comments=said)] if said else []


def looks_like_bot(login: str) -> bool:
    """For forges that do not say."""
    name = login.casefold()
    return name in ("renovate", "dependabot", "gitea-actions") or name.endswith(("[bot]", "-bot", "_bot"))


def _unmarked(thread: Thread) -> Thread:
    marker = marker_of(thread.comments[0]) if thread.comments else None
    comments = [comment.but(body=body) for comment in thread.comments if (body := unmarked(comment.body))]
    return thread.but(
        finding=marker.name if marker and marker.kind not in (REVIEW, "operator") else None, comments=comments
    )
