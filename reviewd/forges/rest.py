"""The base class of the forges that are asked about one repository at a time.

A scan costs two requests for each repository: its open changes, and its last merged ones. The several requests for a
change's details are made only if its entry in those lists differs from the last scan's.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from reviewd.clock import now
from reviewd.errors import Cause, Failure
from reviewd.forges.hosted import LATELY_MERGED, REQUESTS, HostedForge, number_of
from reviewd.forges.interface import Scan
from reviewd.forges.memory import KnownChange, ScanMemory
from reviewd.records.change import Change, ChangeState, CiState, Repo

MIN_CHECKS = 2
REPOS_PER_CHECK = 5
"""A scan also checks a few unchanged changes for what no list shows: one for this many repositories."""
ACTIVE_WEIGHT = 20
"""A change whose CI is running, or that the person has reviewed, is checked this many times as often as the others."""
SETTLING_TIME = timedelta(minutes=2)
"""Lists can miss an event that closely follows another: Gitea counts in seconds, and GitLab notes one a minute."""

_AFFECTS_WHOLE_SOURCE = (Cause.BAD_TOKEN, Cause.RATE_LIMITED, Cause.NETWORK, Cause.TIMEOUT)


class ListedChange(NamedTuple):
    """One entry in a forge's list of changes."""

    repo_name: str
    number: int
    stamp: str
    """Differs whenever anything that the entry says about the change does."""
    read: Callable[[], Change]
    """Requests the details."""


class RestForge(HostedForge):
    def count_open(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for name in self.source.repos:
            with _recording_failure(Scan(), name):  # `scan` reports the repositories that cannot be read.
                repo, count = self._count(name)
                counts[repo.key] = count
        return counts

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        return [listed.read() for listed in self._list_merged(repo.name)[:limit]]

    def _list_changes(self, scan: Scan, tracked: Sequence[Change], memory: ScanMemory) -> None:
        started = now()
        others = self._wanted_elsewhere(scan, tracked, memory)
        names = [*self.source.repos, *others]
        for name in memory.in_turn(names):
            try:
                with _recording_failure(scan, name):
                    self._scan_repo(name, others.get(name), scan, tracked, memory)
            except Failure as failure:
                # After a rate limit the next scan continues here. A repository that times out must let others go first.
                if failure.cause is not Cause.RATE_LIMITED:
                    memory.end_turn(name)
                raise
            memory.end_turn(name)
        memory.keep_only({change.key for change in scan.changes})
        self._check_some(scan, memory, started, max(len(names) // REPOS_PER_CHECK, MIN_CHECKS))

    def _wanted_elsewhere(self, scan: Scan, tracked: Sequence[Change], memory: ScanMemory) -> dict[str, set[int]]:
        """Returns the numbers of the requested and tracked changes in repositories that the source does not name."""
        wanted = [(change.repo.name, number_of(change)) for change in tracked]
        if self.source.follows_requests:
            if not self.token.value:
                message = f"Without a token, {self.source.host} cannot tell who you are."
                raise Failure(message, fix=self.token.fix, cause=Cause.BAD_TOKEN)
            with _recording_failure(scan, REQUESTS):
                wanted += self._requested()
        renamed = {memory.repo_names.get(name) for name in self.source.repos}
        numbers: dict[str, set[int]] = {}
        for name, number in wanted:
            if not self.source.names(name) and name not in renamed:
                numbers.setdefault(name, set()).add(number)
        return numbers

    def _scan_repo(
        self, name: str, numbers: set[int] | None, scan: Scan, tracked: Sequence[Change], memory: ScanMemory
    ) -> None:
        """Adds one repository's changes to the scan, or only the open ones among `numbers` if those are given."""
        listed = self._list_open(name)
        if numbers is None:
            listed += self._list_merged(name)[:LATELY_MERGED]
        else:
            listed = [entry for entry in listed if entry.number in numbers]
        if listed:
            memory.repo_names[name] = listed[0].repo_name
        elif name not in memory.repo_names:
            memory.repo_names[name] = self._full_name(name)
        repo = self.repo(memory.repo_names[name])

        in_queue = {change.number: change for change in tracked if change.repo == repo}
        scan.changes += [self._reuse_or_read(entry, in_queue.get(entry.number), memory) for entry in listed]
        if numbers is None:
            scan.repos.append(repo)
        listed_numbers = {entry.number for entry in listed}
        self._look_up([change for number, change in in_queue.items() if number not in listed_numbers], scan)

    def _reuse_or_read(self, listed: ListedChange, in_queue: Change | None, memory: ScanMemory) -> Change:
        key = f"{self.repo(listed.repo_name).key}#{listed.number}"
        known = memory.changes.get(key)
        # A review slot reads its change too, so the queue may know of something that the list does not show yet.
        if known and known.stamp == listed.stamp and (not in_queue or _progress(in_queue) == _progress(known.change)):
            return known.change
        change = listed.read()
        memory.changes[key] = KnownChange(change=change, stamp=listed.stamp, read_at=now(), checked_at=now())
        return change

    def _check_some(self, scan: Scan, memory: ScanMemory, started: datetime, count: int) -> None:
        """Checks the open changes that have waited longest, and reads again any that turn out to have changed."""
        open_changes = [known for known in memory.changes.values() if known.change.state is ChangeState.OPEN]
        reused = [known for known in open_changes if known.read_at < started]
        for known in sorted(reused, key=lambda known: _urgency(known, started), reverse=True)[:count]:
            change = known.change
            memory.changes[change.key] = known.but(checked_at=started)
            with _recording_failure(scan, change.repo.name):
                if _was_read_too_soon(known, started) or not self._is_current(change):
                    change = self.refresh(change)
                    memory.changes[change.key] = known.but(change=change, read_at=started, checked_at=started)
                    scan.changes.append(change)

    def _look_up(self, changes: Sequence[Change], scan: Scan) -> None:
        for change in changes:
            with _recording_failure(scan, change.repo.name):
                try:
                    scan.changes.append(self.refresh(change))
                except Failure as failure:
                    if failure.cause is not Cause.NOT_FOUND:
                        raise
                    # "Not found" means that the change was deleted only if its repository can still be read.
                    self._full_name(change.repo.name)
                    scan.changes.append(change.but(state=ChangeState.CLOSED))

    @abstractmethod
    def _full_name(self, name: str) -> str:
        """Returns the forge's own spelling of a repository's name."""

    @abstractmethod
    def _count(self, name: str) -> tuple[Repo, int]:
        """Counts a repository's open changes, by another route than `_list_open` where there is one."""

    @abstractmethod
    def _list_open(self, name: str) -> list[ListedChange]: ...

    @abstractmethod
    def _list_merged(self, name: str) -> list[ListedChange]:
        """Returns the merged changes that one request gives, the last merged first."""

    @abstractmethod
    def _is_current(self, change: Change) -> bool:
        """Checks, with as few requests as it can, the details that can change without a trace in the list."""

    @abstractmethod
    def _requested(self) -> Iterable[tuple[str, int]]:
        """Returns the repository and number of each open change that the person or their team is asked to review."""


def _progress(change: Change) -> tuple[object, ...]:
    return change.head, change.target, change.state, change.ci, change.comments


def _was_read_too_soon(known: KnownChange, at: datetime) -> bool:
    """Whether an event could have followed unnoticed, and enough time has passed for one more reading to be final."""
    settled_at = known.change.updated_at.timestamp() + SETTLING_TIME.total_seconds()
    return known.read_at.timestamp() < settled_at <= at.timestamp()


def _urgency(known: KnownChange, at: datetime) -> timedelta:
    is_active = known.change.ci is CiState.PENDING or known.change.reviewed_by_person or _was_read_too_soon(known, at)
    return (at - known.checked_at) * (ACTIVE_WEIGHT if is_active else 1)


@contextmanager
def _recording_failure(scan: Scan, name: str) -> Iterator[None]:
    """Records the failure of one repository and goes on, unless every other would meet the same failure."""
    try:
        yield
    except Failure as failure:
        if failure.cause in _AFFECTS_WHOLE_SOURCE:
            raise
        scan.failures.setdefault(name, failure)
