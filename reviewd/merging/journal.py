"""One repository's journal: what the operator is about to do, has done and has seen.

operator/<repository>/journal.jsonl    append-only; an entry's last line is its current state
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
    """The kind of a journal entry."""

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
    # Events that are observed after a merge.
    GREEN = "green"
    RED = "red"
    UNJUDGED = "unjudged"
    RECOVERY = "recovery"
    FIRST_RUN = "first_run"
    REVERT = "revert"


class ActionState(StrEnum):
    """How far an action has got."""

    BEGUN = "begun"
    """It may or may not have happened. The forge must be asked."""
    DONE = "done"
    FAILED = "failed"
    """It is not tried again."""
    VOID = "void"
    """It did not happen, and may be begun again."""


class JournalEntry(Record):
    """One action or observed event."""

    format: int = 1
    at: datetime
    act: OperatorAction
    about: str
    """What the entry concerns, such as a commit. `act` and `about` together are its unique key."""
    state: ActionState = ActionState.DONE
    number: int | None = None
    """The pull request's number."""
    summary: str
    reasons: list[str] = []
    alarming: bool = False

    title: str = ""
    head: str = ""
    round: int = 0
    before: str = ""
    """The target branch's tip before the action."""
    tree: str = ""
    """The tree that a merge is expected to produce."""
    commit: str = ""
    """The commit that was merged, pushed or deployed."""
    since: datetime | None = None
    """For a merge: when the pull request was opened. For `red` and `recovery`: when CI said so."""
    names: list[str] = []
    """The findings that were sent back, the checks that failed, or the workflows that a merge changed."""
    body: str = ""
    """For a fix: its pull request's description."""
    opened: int | None = None
    """For a fix: its pull request's number."""
    owes_deployment: bool = False
    """For a merge: a deployment is to follow it."""
    unanswered: bool = False
    """For a merge: an earlier request for it got no answer, so the forge may still carry that one out."""

    comment: str = ""
    """The comment to post on the pull request once the action is done."""
    commented: ActionState | None = None
    untold: list[str] = []
    """The channels that are yet to be notified."""

    @property
    def marker(self) -> Marker:
        """The hidden marker by which this entry's comment is recognised on the forge."""
        digest = hashlib.sha256(f"{self.act} {self.about}".encode()).hexdigest()
        return Marker(self.round, "operator", digest[:16])


class OperatorJournal:
    """Reads and appends to one repository's journal."""

    def __init__(self, home: Home, source: Source, *, dry: bool = False) -> None:
        """With `dry`, entries are kept in memory and never written."""
        self.folder = home.operator / slug(f"{source.host}/{source.repos[0]}".casefold())
        self._log = self.folder / "journal.jsonl"
        self._dry = dry
        self._entries: dict[tuple[OperatorAction, str], JournalEntry] = {}
        self.unanswered_merges: dict[str, JournalEntry] = {}
        """The void merges that may still land, by `about`."""
        for entry in JournalEntry.from_log(read_lines(self._log)):
            self._keep(entry)

    def __iter__(self) -> Iterator[JournalEntry]:
        """Iterates in the order in which the entries were begun, leaving out the void ones."""
        return iter(list(self._entries.values()))

    def get(self, act: OperatorAction, about: str) -> JournalEntry | None:
        return self._entries.get((act, about))

    def done(self, act: OperatorAction, number: int | None = None) -> list[JournalEntry]:
        """Returns the completed entries of one kind, optionally for one pull request."""
        found = (entry for entry in self if entry.act is act and entry.state is ActionState.DONE)
        return [entry for entry in found if number in (None, entry.number)]

    def since_last(self, act: OperatorAction) -> list[JournalEntry]:
        """Returns the entries after the last one of kind `act`, or all if there is none."""
        entries = list(self)
        last = max((index for index, entry in enumerate(entries) if entry.act is act), default=-1)
        return entries[last + 1 :]

    @property
    def pauses(self) -> list[JournalEntry]:
        """The pauses that the person has not ended."""
        return [entry for entry in self.since_last(OperatorAction.RESUME) if entry.act is OperatorAction.PAUSE]

    def write(self, entry: JournalEntry) -> JournalEntry:
        if not self._dry:
            empty_fields = {name for name, value in entry if not value}
            append_line(self._log, entry.model_dump_json(exclude=empty_fields))
        return self._keep(entry)

    def _keep(self, entry: JournalEntry) -> JournalEntry:
        if entry.act is OperatorAction.MERGE:
            self.unanswered_merges.pop(entry.about, None)
            if entry.state is ActionState.VOID and entry.unanswered:
                self.unanswered_merges[entry.about] = entry
        if entry.state is ActionState.VOID:
            self._entries.pop((entry.act, entry.about), None)
        else:
            self._entries[entry.act, entry.about] = entry
        return entry
