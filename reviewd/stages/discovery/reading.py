"""Asks the forges. It leaves the board alone, so that the queue is never locked while a network is waited for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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

MERGED_AT_FIRST_SIGHT = 5
AT_ONCE = 8


@dataclass
class SourceUpdate:
    """What one source has to say."""

    forge: Forge
    source: Source | None
    """None for the changes that the person added from outside their sources."""
    tracked: list[QueueItem] = field(default_factory=list)
    scan: Scan = field(default_factory=Scan)
    merged: list[Change] = field(default_factory=list)
    """The last few of each repository that is seen for the first time."""
    replies: dict[str, int] = field(default_factory=dict)
    """How many comments others have written, for each reviewed change whose discussion has moved."""
    faults: list[Fault] = field(default_factory=list)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """Whatever goes wrong with one source, or one change, must not stop the others."""
        try:
            yield
        except Exception as error:
            self.faults.append(Fault.of(error))

    def reading(self) -> SourceResult:
        counts = {repo.key: 0 for repo in self.scan.repos}
        for change in self.scan.changes:
            if change.state is ChangeState.OPEN and change.repo.key in counts:
                counts[change.repo.key] += 1
        merged = sum(change.state is ChangeState.MERGED for change in self.scan.changes)
        return SourceResult(source=self.forge.name, fault=summed(self.faults), open=counts, merged=merged)


def summed(faults: list[Fault]) -> Fault | None:
    if len(faults) <= 1:
        return faults[0] if faults else None
    return faults[0].but(message=f"{faults[0].message} ({len(faults) - 1} more failed.)")


def read(context: StageContext, board: QueueTransaction) -> list[SourceUpdate]:
    """The sources are asked side by side, so that a slow one does not hold up the others."""
    everything = _shared_out(context.settings.sources, board)
    with ThreadPoolExecutor(AT_ONCE, "discovery") as pool:
        list(pool.map(lambda news: _ask(context, board, news), everything))
    return everything


def _shared_out(sources: list[Source], board: QueueTransaction) -> list[SourceUpdate]:
    """Each source with the items that it serves."""
    configured = [SourceUpdate(forges.connect(source), source) for source in sources]
    strangers: dict[Repo, SourceUpdate] = {}
    source_of = cache(lambda repo: forges.source_of(repo, sources))
    for item in board.items.values():
        repo = item.change.repo
        if source := source_of(repo):
            configured[sources.index(source)].tracked.append(item)
        elif item.added:
            strangers.setdefault(repo, SourceUpdate(forges.serving(repo, sources), None)).tracked.append(item)
    return [*configured, *strangers.values()]


def _ask(context: StageContext, board: QueueTransaction, news: SourceUpdate) -> None:
    tracked = [item.change for item in news.tracked]
    with closing(news.forge) as forge:
        with news.noting_faults():
            news.scan = forge.scan(tracked) if news.source else Scan(changes=[forge.refresh(each) for each in tracked])
        news.faults += map(Fault.of, news.scan.failures.values())
        for repo in news.scan.repos:
            if repo.key not in board.repos:
                with news.noting_faults():
                    news.merged += forge.merged(repo, MERGED_AT_FIRST_SIGHT)
        for change in list(news.scan.changes):
            if (item := board.items.get(change.key)) and item.reviewed and change.comments != item.counted:
                with news.noting_faults():
                    _follow_discussion(context, news, change)


def _follow_discussion(context: StageContext, news: SourceUpdate, change: Change) -> None:
    try:
        tracking.read_back(context, news.forge, change)
    except Pause:
        if change.state is not ChangeState.OPEN:
            news.scan.changes.remove(change)  # Once it has left the board, the person's review would never be read.
        raise
    if change.state is ChangeState.OPEN:
        news.replies[change.key] = tracking.count_replies(news.forge, change)
