"""One repository's journal: what the operator is about to do, has done and has seen.

operator/<repository>/journal.jsonl    append-only; the last line about an entry says where it stands
                      deploy.log       the output of the latest deployment
"""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum

from reviewd.config.sources import Source
from reviewd.forges.markers import Marker
from reviewd.home import Home
from reviewd.records import Record
from reviewd.storage import append_line, read_lines, slug


class OperatorAction(StrEnum):
    MERGE = "merge"
    DRAFT = "draft"
    SEND_BACK = "send_back"
    RESOLVE = "resolve"
    FIX = "fix"
    DEPLOY = "deploy"
    TO_AUTHOR = "to_author"
    TO_PERSON = "to_person"
    PAUSE = "pause"
    RESUME = "resume"
    # What is seen after a merge.
    GREEN = "green"
    RED = "red"
    UNJUDGED = "unjudged"
    RECOVERY = "recovery"
    FIRST_RUN = "first_run"
    REVERT = "revert"


class ActionState(StrEnum):
    BEGUN = "begun"
    """It may or may not have happened, and only the forge can say."""
    DONE = "done"
    FAILED = "failed"
    """It is not tried again."""
    VOID = "void"
    """It did not happen, and may be begun again."""


class JournalEntry(Record):
    format: int = 1
    at: datetime
    act: OperatorAction
    about: str
    """With `act`, its identity: there is never a second entry for the same two."""
    state: ActionState = ActionState.DONE
    number: int | None = None
    """The pull request's."""
    summary: str
    reasons: list[str] = []
    alarming: bool = False

    title: str = ""
    head: str = ""
    round: int = 0
    before: str = ""
    """The branch's tip."""
    tree: str = ""
    """What a merge is expected to give."""
    commit: str = ""
    """The one that landed, was pushed, or was deployed."""
    since: datetime | None = None
    """For a merge: when the pull request was opened. For `red` and `recovery`: when CI said so."""
    names: list[str] = []
    """The findings that were sent back, the checks that failed, or the workflows that a merge changed."""
    body: str = ""
    """For a fix: its pull request's description."""
    opened: int | None = None
    """And its number."""
    owes_deployment: bool = False

    comment: str = ""
    """What is said on the pull request once it is done."""
    commented: ActionState | None = None
    untold: list[str] = []
    """The channels that are yet to be notified."""

    @property
    def marker(self) -> Marker:
        return Marker(self.round, "operator", hashlib.sha256(f"{self.act} {self.about}".encode()).hexdigest()[:16])


class OperatorJournal:
    def __init__(self, home: Home, source: Source, *, dry: bool = False) -> None:
        """A dry journal remembers what it is given, and stores none of it."""
        self.folder = home.operator / slug(f"{source.host}/{source.repos[0]}".casefold())
        self._log = self.folder / "journal.jsonl"
        self._dry = dry
        self._entries: dict[tuple[OperatorAction, str], JournalEntry] = {}
        for entry in JournalEntry.from_log(read_lines(self._log)):
            self._keep(entry)

    def __iter__(self) -> Iterator[JournalEntry]:
        """In the order in which they were begun, and without the void ones."""
        return iter(list(self._entries.values()))

    def get(self, act: OperatorAction, about: str) -> JournalEntry | None:
        return self._entries.get((act, about))

    def done(self, act: OperatorAction, number: int | None = None) -> list[JournalEntry]:
        found = (entry for entry in self if entry.act is act and entry.state is ActionState.DONE)
        return [entry for entry in found if number in (None, entry.number)]

    def since_last(self, act: OperatorAction) -> list[JournalEntry]:
        entries = list(self)
        last = max((index for index, entry in enumerate(entries) if entry.act is act), default=-1)
        return entries[last + 1 :]

    @property
    def pauses(self) -> list[JournalEntry]:
        return [entry for entry in self.since_last(OperatorAction.RESUME) if entry.act is OperatorAction.PAUSE]

    def write(self, entry: JournalEntry) -> JournalEntry:
        if not self._dry:
            append_line(self._log, entry.model_dump_json(exclude={name for name, value in entry if not value}))
        return self._keep(entry)

    def _keep(self, entry: JournalEntry) -> JournalEntry:
        if entry.state is ActionState.VOID:
            self._entries.pop((entry.act, entry.about), None)
        else:
            self._entries[entry.act, entry.about] = entry
        return entry
