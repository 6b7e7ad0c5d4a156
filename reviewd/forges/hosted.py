"""The base class of every forge that runs on a server."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import ClassVar

from reviewd.config.forge_profile import profile_of
from reviewd.config.sources import Source
from reviewd.errors import Failure
from reviewd.forges.background import BackgroundReader
from reviewd.forges.client import ForgeClient
from reviewd.forges.interface import OwnReview, Scan
from reviewd.forges.markers import without_markers
from reviewd.forges.memory import ScanMemory, stamp_of
from reviewd.forges.tokens import Token, read_token
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records.background import Background
from reviewd.records.change import Change, ChangeState, Comment, Repo, Thread
from reviewd.records.threads import CONVERSATION

REQUESTS = "review requests"
REST_OF_SOURCE = "rest of the source"
"""These two take the place of a repository's name in `Scan.failures`."""
LATELY_MERGED = 10


class HostedForge(ABC):
    """Implements `Forge`. A subclass supplies the requests."""

    head_ref: ClassVar[str] = "refs/pull/{}/head"

    def __init__(self, source: Source, token: Token | None = None) -> None:
        self.source = source
        self._given_token = token

    @property
    def name(self) -> str:
        if not (repos := self.source.repos):
            return f"{self.source.host} ({REQUESTS})"
        return f"{self.source.host}/{repos[0]}{' and others' if len(repos) > 1 else ''}"

    @cached_property
    def token(self) -> Token:
        return self._given_token or read_token(self.source)

    @cached_property
    def client(self) -> ForgeClient:
        return self._client()

    def serves(self, repo: Repo) -> bool:
        return (repo.forge, repo.host) == (self.source.forge, self.source.host)

    def repo(self, name: str) -> Repo:
        """Builds the address from the settings, so that no answer of the forge can send the token elsewhere."""
        return Repo(forge=self.source.forge, host=self.source.host, name=name, url=f"{self.source.address}/{name}.git")

    def scan(self, tracked: Sequence[Change], memory: ScanMemory | None = None) -> Scan:
        """A failure that affects the whole source ends the scan, and is raised only if nothing had been read."""
        memory = memory or ScanMemory()
        memory.use_account(stamp_of(self.token.value or ""))
        tracked = [change for change in tracked if self.serves(change.repo)]
        scan = Scan(has_last_merged=True)
        try:
            self._list_changes(scan, tracked, memory)
            listed = {(change.repo, change.number) for change in scan.changes}
            self._look_up([change for change in tracked if (change.repo, change.number) not in listed], scan)
        except Failure as failure:
            if not scan.changes and not scan.repos:
                raise
            scan.failures[REST_OF_SOURCE] = failure
        scan.changes = _with_tracked_keys(scan.changes, tracked)
        return scan

    def refresh(self, change: Change) -> Change:
        return self.change(change.repo.name, number_of(change)).but(key=change.key)

    def refs(self, change: Change) -> ChangeRefs:
        # The target of a merged change may be gone by now.
        merged_at = change.fork_point if change.state is not ChangeState.OPEN else None
        target = merged_at or f"refs/heads/{change.target}"
        return ChangeRefs(self._remote(change.repo), self.head_ref.format(change.number), target)

    def default_branch(self, repo: Repo) -> tuple[Remote, str | None]:
        return self._remote(repo), "HEAD"

    def threads(self, change: Change) -> list[Thread]:
        """Returns the threads without reviewd's hidden markers."""
        return without_markers(self.marked_threads(change))

    def owner_names(self, repo: Repo) -> list[str]:
        """A forge whose profile has `lists_own_teams` overrides this."""
        return []

    def background(self, change: Change) -> Background:
        reader = profile_of(self.source.forge).background
        if not reader or change.number is None:
            return Background()
        kind: type[BackgroundReader[HostedForge]] = resolve_name(reader)
        return kind(self, change).read()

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
        """Returns the threads as they are on the forge, with their markers."""

    @abstractmethod
    def own_reviews(self, change: Change) -> list[OwnReview]: ...

    @abstractmethod
    def _client(self) -> ForgeClient: ...

    @abstractmethod
    def _list_changes(self, scan: Scan, tracked: Sequence[Change], memory: ScanMemory) -> None:
        """Adds the open and last merged changes of the named repositories, and the review requests if followed."""

    @abstractmethod
    def _look_up(self, changes: Sequence[Change], scan: Scan) -> None:
        """Adds the present state of tracked changes that no list had. Each keeps the key that it has in `changes`."""

    def _remote(self, repo: Repo) -> Remote:
        return Remote(self.repo(repo.name).url, self.token.value)


def number_of(change: Change) -> int:
    if change.number is None:
        raise Failure(f"{change.label} is not a pull request.")
    return change.number


def conversation(comments: Iterable[Comment]) -> list[Thread]:
    """Returns the comments on a change as a whole as one thread, or no thread if there are none."""
    written = sorted((comment for comment in comments if comment.body.strip()), key=lambda comment: comment.at)
    return [Thread(id=CONVERSATION, comments=written)] if written else []


def looks_like_bot(login: str) -> bool:
    """Guesses from the name, for forges that do not mark bots."""
    name = login.casefold()
    return name in ("renovate", "dependabot", "gitea-actions") or name.endswith(("[bot]", "-bot", "_bot"))


def _with_tracked_keys(changes: list[Change], tracked: Sequence[Change]) -> list[Change]:
    """Removes duplicates. A renamed repository gives its changes new keys, but tracked ones keep theirs."""
    by_number: dict[tuple[Repo, int | None], Change] = {}
    tracked_keys = {change.key for change in tracked}
    known_keys = {(change.repo, change.number): change.key for change in tracked}
    for change in changes:
        number = (change.repo, change.number)
        if change.key in tracked_keys:
            known_keys[number] = change.key
        by_number[number] = change
    return [change.but(key=known_keys.get(number, change.key)) for number, change in by_number.items()]
