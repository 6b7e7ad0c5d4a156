"""A few facts about every change in the artifacts, for lists that cannot afford to read each round.

The journal tells which dossiers to read again. At a start, the time of each folder does; so `cache/index-1.json` is
never trusted, and a folder that was moved in or out by hand is noticed then.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache

from pydantic import ValidationError

from reviewd.artifacts import journal
from reviewd.artifacts.store import ChangeStore
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.change import Call, Change
from reviewd.records.changemap import Mark
from reviewd.records.decision import Action, Channel, Decision, Stance
from reviewd.records.review import Review, ReviewStatus
from reviewd.storage import write_atomically

STORE_AFTER = 500
"""So many changed entries are worth a new cache file. Fewer are read again at the next start."""


class FirstCall(Record):
    """The call that the person made first in a round, before a recommendation that was closed could sway them."""

    at: datetime
    call: Call
    recommendation: Call | None = None
    revealed: bool = False
    """They opened the recommendation before it."""
    saw_diff: bool | None = None
    """None for a call that was not made in the inbox."""


class IndexEntry(Record):
    """A change and its latest round. It holds no recommendation on which the person has not made their call."""

    folder: str
    change: Change
    """As it closed, or else as of that round; without its description."""
    closed: bool = False
    """It has left the queue. One that was only reviewed from the terminal never does."""
    round: int
    status: ReviewStatus
    head: str
    finished_at: datetime
    carried_from: int | None = None
    files: int
    added: int
    removed: int
    components: list[str] = []
    """Those that it changes, tests aside."""
    purpose: str = ""
    words: str = ""
    """What else a search finds it by: a line for each finding's title and each path."""

    last_read: int | None = None
    """The last round that the person has opened or acted on."""
    read: bool = False
    """They have seen this round as it is now, and not only its diagrams while it was being reviewed."""
    call: Call | None = None
    """On this round, or on the one that it carries over."""
    posted: bool = False
    """That call is on the forge."""
    calls: list[FirstCall] = []


class _Read(Record):
    stamp: int
    entry: IndexEntry | None = None
    """None if it has no round, or is damaged."""


class _Stored(Record):
    change_stores: dict[str, _Read] = {}


class ChangeIndex:
    """Safe to share among threads."""

    def __init__(self, home: Home) -> None:
        self._folder = home.artifacts
        self._path = home.cache / "index-1.json"
        self._lock = threading.Lock()
        self._journal = journal.JournalReader(home.artifacts)
        self._dossiers: dict[str, _Read] = {}
        self._entries: dict[str, IndexEntry] = {}
        self._unstored = 0

    def entries(self) -> dict[str, IndexEntry]:
        """By key, for each change that has a round which can be read. The caller must not change it."""
        with self._lock:
            written = self._journal.written()
            if written is None:
                known = self._dossiers or self._load()
                self._keep(self._current((each.name for each in self._folder.glob("[!.]*")), known))
            elif written:
                others = {name: read for name, read in self._dossiers.items() if name not in written}
                self._keep(others | self._current(written, {}))
            return self._entries

    def _current(self, names: Iterable[str], known: dict[str, _Read]) -> dict[str, _Read]:
        current = {}
        for name in names:
            try:
                stamp = (folder := self._folder / name).stat().st_mtime_ns
            except OSError:
                continue
            if (read := known.get(name)) is None or read.stamp != stamp:
                read = _Read(stamp=stamp, entry=_entry(ChangeStore(folder)))
                self._unstored += 1
            current[name] = read
        return current

    def _keep(self, change_stores: dict[str, _Read]) -> None:
        self._dossiers = change_stores
        self._entries = {entry.change.key: entry for read in change_stores.values() if (entry := read.entry)}
        if self._unstored >= STORE_AFTER:
            self._store()

    def _load(self) -> dict[str, _Read]:
        try:
            return _Stored.model_validate_json(self._path.read_bytes()).change_stores
        except (OSError, ValidationError):
            return {}

    def _store(self) -> None:
        # Without the damaged ones, since mending a round's file does not touch the dossier's folder.
        sound = {name: read for name, read in self._dossiers.items() if read.entry}
        self._unstored = 0
        with suppress(OSError):
            write_atomically(self._path, _Stored(change_stores=sound).model_dump_json(exclude_defaults=True))


@cache
def index_of(home: Home) -> ChangeIndex:
    """The one that this process shares."""
    return ChangeIndex(home)


def _entry(change_store: ChangeStore) -> IndexEntry | None:
    try:
        review, closed = change_store.latest(), change_store.closed()
        return _summary(change_store.folder.name, review, closed, change_store.decisions()) if review else None
    except (Failure, OSError):
        return None


def _summary(folder: str, review: Review, closed: Change | None, decisions: list[Decision]) -> IndexEntry:
    stance = Stance.of(decisions, review.round)
    findings = stance.findings(review)
    calls = (each.round for each in decisions if each.action is Action.CALL)
    first = review.carried_from or review.round
    called = Stance.of(decisions, max((each for each in calls if each >= first), default=review.round))
    return IndexEntry(
        folder=folder,
        change=(closed or review.change).but(description=""),
        closed=closed is not None,
        round=review.round,
        status=review.status,
        head=review.head,
        finished_at=review.finished_at,
        carried_from=review.carried_from,
        files=len(review.files),
        added=sum(file.added for file in review.files),
        removed=sum(file.removed for file in review.files),
        components=[each.name for each in review.map.components if each.change is not Mark.UNCHANGED and not each.test],
        purpose=review.purpose,
        words="\n".join([*(each.title for each in findings), *(file.path for file in review.files[:100])]),
        last_read=stance.last_read,
        read=stance.has_read(review) or 0 < (review.carried_from or 0) <= (stance.last_read or 0),
        call=called.call,
        posted=called.posted,
        calls=list(_first_calls(decisions)),
    )


def _first_calls(decisions: list[Decision]) -> Iterator[FirstCall]:
    done: set[tuple[int, Action]] = set()
    for each in decisions:
        if each.action is Action.CALL and each.call and (each.round, Action.CALL) not in done:
            saw_diff = any((each.round, action) in done for action in (Action.OPEN_DIFF, Action.TICK, Action.ADD))
            yield FirstCall(
                at=each.at,
                call=each.call,
                recommendation=each.recommendation,
                revealed=(each.round, Action.REVEAL) in done,
                saw_diff=saw_diff if each.via is Channel.INBOX else None,
            )
        done.add((each.round, each.action))
