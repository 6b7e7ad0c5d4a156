"""Reads one source. It does not write to the queue, so the queue is never locked while a request is under way."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache

from reviewd import forges
from reviewd.config.sources import Source
from reviewd.errors import Pause
from reviewd.forges.interface import Forge, Scan
from reviewd.queue import QueueTransaction
from reviewd.records.change import Change, ChangeState, Repo
from reviewd.records.item import QueueItem
from reviewd.records.outcome import Fault, SourceResult
from reviewd.stages import tracking
from reviewd.stages.context import StageContext
from reviewd.stages.discovery.memories import remembering
from reviewd.storage import slug

MERGED_AT_FIRST_SIGHT = 5


@dataclass
class SourceUpdate:
    """One source, its items in the queue, and what `read` has learnt from it."""

    forge: Forge
    source: Source | None
    """None for the changes that the person added from outside their sources."""
    id: str
    """Names the source's lock and memory."""
    tracked: list[QueueItem] = field(default_factory=list)
    scan: Scan = field(default_factory=Scan)
    merged: list[Change] = field(default_factory=list)
    """The last few merged changes of each repository that is seen for the first time."""
    replies: dict[str, int] = field(default_factory=dict)
    """How many comments others have written, for each reviewed change whose discussion has changed."""
    faults: list[Fault] = field(default_factory=list)

    @contextmanager
    def recording_faults(self) -> Iterator[None]:
        """Records an exception as a fault, so that one source or one change cannot stop the others."""
        try:
            yield
        except Exception as error:
            self.faults.append(Fault.of(error))

    def result(self) -> SourceResult:
        """Returns the summary that is stored in the discovery's outcome."""
        counts = {repo.key: 0 for repo in self.scan.repos}
        for change in self.scan.changes:
            if change.state is ChangeState.OPEN and change.repo.key in counts:
                counts[change.repo.key] += 1
        merged = sum(change.state is ChangeState.MERGED for change in self.scan.changes)
        return SourceResult(source=self.forge.name, fault=combine_faults(self.faults), open=counts, merged=merged)


def combine_faults(faults: list[Fault]) -> Fault | None:
    """Returns the first fault, with a count of the others."""
    if len(faults) <= 1:
        return faults[0] if faults else None
    return faults[0].but(message=f"{faults[0].message} ({len(faults) - 1} more failed.)")


def plan(sources: list[Source], queue: QueueTransaction) -> list[SourceUpdate]:
    """Returns an unread update for each source, and for each other repository from which the person added a change."""
    configured: list[SourceUpdate] = []
    for source in sources:
        forge = forges.connect(source)
        earlier_namesakes = sum(update.forge.name == forge.name for update in configured)
        configured.append(SourceUpdate(forge, source, slug(f"{forge.name} {earlier_namesakes}")))
    unconfigured: dict[Repo, SourceUpdate] = {}
    source_of = cache(lambda repo: forges.source_of(repo, sources))
    for item in queue.items.values():
        repo = item.change.repo
        if owner := source_of(repo):
            configured[sources.index(owner)].tracked.append(item)
        elif item.added:
            if repo not in unconfigured:
                unconfigured[repo] = SourceUpdate(forges.serving(repo, sources), None, slug(f"added {repo.key}"))
            unconfigured[repo].tracked.append(item)
    return [*configured, *unconfigured.values()]


def read(context: StageContext, queue: QueueTransaction, update: SourceUpdate) -> None:
    """Fills `update` from its forge. Failures are recorded in it, and never raised."""
    tracked = [item.change for item in update.tracked]
    with closing(update.forge) as forge:
        with update.recording_faults():
            if update.source:
                with remembering(context.home, update.id) as memory:
                    update.scan = forge.scan(tracked, memory)
            else:
                update.scan = Scan(changes=[forge.refresh(change) for change in tracked])
        update.faults += map(Fault.of, update.scan.failures.values())
        for repo in update.scan.repos:
            if repo.key not in queue.repos:
                with update.recording_faults():
                    update.merged += _last_merged(update, repo)
        for change in list(update.scan.changes):
            item = queue.items.get(change.key)
            if item and item.reviewed and change.comments != item.counted:
                with update.recording_faults():
                    _read_discussion(context, update, change)


def _last_merged(update: SourceUpdate, repo: Repo) -> list[Change]:
    if not update.scan.has_last_merged:
        return update.forge.merged(repo, MERGED_AT_FIRST_SIGHT)
    merged = [change for change in update.scan.changes if change.repo == repo and change.state is ChangeState.MERGED]
    merged.sort(key=lambda change: (change.closed_at or change.updated_at, change.number), reverse=True)
    return merged[:MERGED_AT_FIRST_SIGHT]


def _read_discussion(context: StageContext, update: SourceUpdate, change: Change) -> None:
    """Stores the person's own reviews of a change, and counts the replies to it."""
    try:
        tracking.read_back(context, update.forge, change)
    except Pause:
        # A closed change is kept in the queue for now. Once it has left, the person's review would never be read.
        if change.state is not ChangeState.OPEN:
            update.scan.changes.remove(change)
        raise
    if change.state is ChangeState.OPEN:
        update.replies[change.key] = tracking.read_threads(context, update.forge, change)
