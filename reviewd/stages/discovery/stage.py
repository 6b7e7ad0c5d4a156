"""Discovery: brings the board up to date with the forges. It is code, so that no model can freeze the board."""

from collections import Counter

from reviewd.errors import Cause, Misuse
from reviewd.queue import QueueTransaction, moves
from reviewd.records.change import Change, ChangeState, Repo
from reviewd.records.item import Revision
from reviewd.records.outcome import Fault, Outcome, Stage
from reviewd.stages import recovery, tracking
from reviewd.stages.context import StageContext
from reviewd.stages.discovery import skips
from reviewd.stages.discovery.reading import SourceUpdate, read, summed
from reviewd.storage import locked

MENDED_BY_READING = frozenset({Cause.BAD_TOKEN, Cause.FORGE_DOWN, Cause.NETWORK})
"""A source that answers again may have ended these pauses."""


def run(context: StageContext) -> Outcome:
    """One pass over every source."""
    end = context.begin(Stage.DISCOVERY)
    try:
        # One pass at a time, or an older answer from the forge could overwrite a newer one.
        with locked(context.home.runs / "discovery"):
            everything, tally = _discover(context)
    except Exception as error:
        return end(fault=Fault.of(error))
    readings = [news.reading() for news in everything]
    fault = summed([reading.fault for reading in readings if reading.fault])
    summary = ", ".join(f"{count} {word}" for word, count in tally.items() if count or word == "open")
    return end(readings=readings, fault=fault, summary=summary)


def _discover(context: StageContext) -> tuple[list[SourceUpdate], Counter[str]]:
    recovery.restore_if_damaged(context)
    everything = read(context, earlier := context.queue.store.read())
    if not everything:
        raise Misuse(
            "No repository is being watched.", fix="Run `reviewd up` in a clone, or `reviewd add PATH_OR_URL`."
        )
    recovery.restore_if_damaged(context)
    with context.queue.transaction() as board:
        tally = _Update(context, earlier, board).apply(everything)
    if not any(news.faults for news in everything):
        recovery.close_report(context)
    return everything, tally


class _Update:
    """One pass's changes to the board."""

    def __init__(self, context: StageContext, earlier: QueueTransaction, board: QueueTransaction) -> None:
        self._context = context
        self._earlier = earlier
        self._board = board
        self._settings = context.settings.discovery
        self._tally = Counter[str](open=0)

    def apply(self, everything: list[SourceUpdate]) -> Counter[str]:
        named = {repo.key: news for news in reversed(everything) for repo in news.scan.repos}
        for news in everything:
            for change in news.scan.changes:
                if named.get(change.repo.key, news) is news and not self._overtaken(change):
                    self._take_in(change, news)
            for repo in news.scan.repos:
                if repo.key not in self._board.repos:
                    self._first_sight(repo, news)
        if self._context.settings.sources and not any(news.faults for news in everything):
            self._forget_unwatched(everything, set(named))
        self._tally["open"] = len(self._board.items)
        return self._tally

    def _overtaken(self, change: Change) -> bool:
        """While the forge was being asked, a slot heard something else from it, which may well be newer."""
        then, now = self._earlier.items.get(change.key), self._board.items.get(change.key)
        return then is not None and (now is None or now.revision not in (then.revision, Revision.of(change)))

    def _take_in(self, change: Change, news: SourceUpdate) -> None:
        if before := self._board.items.get(change.key):
            self._tally["pushed"] += change.state is ChangeState.OPEN and change.head != before.change.head
        elif not self._arrives(change, news):
            return
        if not (item := tracking.take_in(self._context, self._board, change)):
            self._tally[change.state] += 1
            return
        change_store = self._context.artifacts[change.key]
        if change.state is ChangeState.OPEN:
            change_store.reopen()
        if change.key in news.replies:
            item = moves.replied(item, news.replies[change.key], change.comments)
        if item.fault and item.fault.cause in MENDED_BY_READING:
            item = moves.resumed(item)
        self._board.put(skips.judged(recovery.with_call(item, change_store), news.source, self._settings))

    def _arrives(self, change: Change, news: SourceUpdate) -> bool:
        watched_since = self._board.repos.get(change.repo.key)
        if change.state is not ChangeState.OPEN:
            if watched_since and change.closed_at and change.closed_at >= watched_since.replace(microsecond=0):
                self._tally["merged"] += self._merged_unseen(change)
            return False
        # Half of a repository would slip past the backlog.
        if not watched_since and change.repo.name in news.scan.failures and not change.asked:
            return False
        tracking.admit(self._context, self._board, change)
        self._tally["new"] += 1
        return True

    def _first_sight(self, repo: Repo, news: SourceUpdate) -> None:
        self._board.repos[repo.key] = self._board.now
        items = (item for item in self._board.items.values() if item.change.repo.key == repo.key)
        for item in skips.beyond_backlog(items, self._settings):
            self._board.put(skips.judged(item.but(backlog=True), news.source, self._settings))
        for change in news.merged:
            if change.repo.key == repo.key and change.key not in self._board.items:
                self._merged_unseen(change)

    def _merged_unseen(self, change: Change) -> bool:
        """File a change that merged without ever being on the board."""
        if change.state is not ChangeState.MERGED:
            return False
        filed = recovery.closed(self._context.artifacts[change.key])
        if filed and filed.state is ChangeState.MERGED:
            return False
        tracking.file(self._context, self._board, change, owe_page=True)
        return True

    def _forget_unwatched(self, everything: list[SourceUpdate], named: set[str]) -> None:
        """What belongs to a repository that has left the settings is filed, and returns if the repository does."""
        served = {item.key for news in everything for item in news.tracked}
        served |= {change.key for news in everything for change in news.scan.changes}
        for item in list(self._board.items.values()):
            personal = item.key in served and (item.asked or item.change.reviewed_by_person)
            if not (item.change.repo.key in named or item.added or personal):
                tracking.leave(self._context, self._board, item.change)
                self._tally["no longer watched"] += 1
        for repo in self._board.repos.keys() - named:
            del self._board.repos[repo]
            self._board.unmapped = [key for key in self._board.unmapped if not key.startswith((f"{repo}#", f"{repo}@"))]
