"""A few facts about every change in the artifacts, for lists that cannot afford to read each round.

The journal tells which changes to read again. At a start, each folder's modification time is compared with the one in
`cache/index-3.json`, so a stale cache does no harm, and a folder that was moved in or out by hand is noticed then.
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
from reviewd.records.decision import Action, Decision
from reviewd.records.review import ReviewStatus
from reviewd.records.state import MadeCall, ReviewState
from reviewd.storage import write_atomically

STORE_AFTER = 500
"""The cache file is rewritten once this many entries have changed. Fewer are read again at the next start."""


class IndexEntry(Record):
    """A copy of what lists show of a change's state. It has no recommendation that is still hidden."""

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
    """What else a search finds it by: its paths, its findings' titles, and all that the person wrote."""

    last_read: int | None = None
    """The last round that the person has opened or acted on."""
    read: bool = False
    """They have seen this round as it is now, and not only its diagrams while it was being reviewed."""
    call: Call | None = None
    """On this round, or on the one that it carries over."""
    posted: bool = False
    """That call is on the forge."""
    unsent: int = 0
    """How many comments and other texts still have to be posted."""
    unsent_replies: int = 0
    """In how many threads a reply or a resolution still has to be posted."""
    new_replies: int | None = None
    """How many comments have not been on the person's screen. None if its threads are not stored."""
    superseded_call: MadeCall | None = None
    """The last call on earlier code, if this round has none."""
    is_superseded_call_posted: bool = False
    first_calls: list[MadeCall] = []
    """The first call in each round, without its summary."""


class _IndexedFolder(Record):
    modified_ns: int
    entry: IndexEntry | None = None
    """None if the change has no round, or is damaged."""


class _CacheFile(Record):
    folders: dict[str, _IndexedFolder] = {}


class ChangeIndex:
    """Keeps an `IndexEntry` for each change up to date. It is safe to share among threads."""

    def __init__(self, home: Home) -> None:
        self._artifacts = home.artifacts
        self._cache_path = home.cache / "index-3.json"
        self._lock = threading.Lock()
        self._journal = journal.JournalReader(home.artifacts)
        self._folders: dict[str, _IndexedFolder] = {}
        self._entries: dict[str, IndexEntry] = {}
        self._changed_since_cached = 0

    def entries(self) -> dict[str, IndexEntry]:
        """Returns the entry of each change whose latest round can be read, by key. The caller must not change it."""
        with self._lock:
            written = self._journal.written_folders()
            if written is None:
                names = (folder.name for folder in self._artifacts.glob("[!.]*"))
                self._replace(self._read_folders(names, known=self._folders or self._load_cache()))
            elif written:
                others = {name: folder for name, folder in self._folders.items() if name not in written}
                self._replace(others | self._read_folders(written, known={}))
            return self._entries

    def _read_folders(self, names: Iterable[str], known: dict[str, _IndexedFolder]) -> dict[str, _IndexedFolder]:
        """Reads each folder that exists, unless `known` has it with the same modification time."""
        folders = {}
        for name in names:
            path = self._artifacts / name
            try:
                modified_ns = path.stat().st_mtime_ns
            except OSError:
                continue
            folder = known.get(name)
            if folder is None or folder.modified_ns != modified_ns:
                folder = _IndexedFolder(modified_ns=modified_ns, entry=_read_entry(ChangeStore(path)))
                self._changed_since_cached += 1
            folders[name] = folder
        return folders

    def _replace(self, folders: dict[str, _IndexedFolder]) -> None:
        self._folders = folders
        self._entries = {folder.entry.change.key: folder.entry for folder in folders.values() if folder.entry}
        if self._changed_since_cached >= STORE_AFTER:
            self._store_cache()

    def _load_cache(self) -> dict[str, _IndexedFolder]:
        try:
            return _CacheFile.model_validate_json(self._cache_path.read_bytes()).folders
        except (OSError, ValidationError):
            return {}

    def _store_cache(self) -> None:
        # Damaged changes are left out, because repairing a round's file does not change the folder's time.
        intact = {name: folder for name, folder in self._folders.items() if folder.entry}
        self._changed_since_cached = 0
        with suppress(OSError):
            write_atomically(self._cache_path, _CacheFile(folders=intact).model_dump_json(exclude_defaults=True))


@cache
def index_of(home: Home) -> ChangeIndex:
    """Returns the index that the threads of this process share."""
    return ChangeIndex(home)


def _read_entry(change_store: ChangeStore) -> IndexEntry | None:
    try:
        entry = _entry(change_store.folder.name, change_store.state(), change_store.closed())
        own_words = dict.fromkeys(_own_words(change_store.decisions()))
        return entry.but(words="\n".join([entry.words, *own_words]))
    except (Failure, OSError):
        return None


def _own_words(decisions: Iterable[Decision]) -> Iterator[str]:
    """Yields all that the person has typed in any round: summaries, comments, edits, replies, notes and questions."""
    for decision in decisions:
        if decision.text:
            yield decision.text
        if decision.after and decision.action in (Action.ADD, Action.EDIT):
            yield from (decision.after.title, decision.after.body, decision.after.fix)


def _entry(folder: str, state: ReviewState, closed: Change | None) -> IndexEntry:
    review = state.review
    changed = [component for component in review.map.components if component.change is not Mark.UNCHANGED]
    titles = [finding.title for finding in state.standing]
    paths = [path for file in review.files for path in (file.path, file.old_path) if path]
    superseded = state.superseded_call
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
        components=[component.name for component in changed if not component.test],
        purpose=review.purpose,
        words="\n".join(titles + paths),
        last_read=state.last_read,
        read=state.has_read_review,
        call=state.call,
        posted=state.is_call_posted,
        unsent=len(state.unsent),
        unsent_replies=sum(bool(thread.due) for thread in state.threads),
        new_replies=state.new_replies if state.has_read_threads else None,
        superseded_call=superseded.but(summary="") if superseded else None,
        is_superseded_call_posted=superseded is not None and state.was_posted(superseded),
        first_calls=[made.but(summary="") for made in state.calls if made.is_first],
    )
