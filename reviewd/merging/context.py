"""The state of one repository's cycle, and the steps of every action: journal it, do it, announce it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from reviewd import notify
from reviewd.artifacts import Artifacts
from reviewd.clock import Clock
from reviewd.config import Settings
from reviewd.config.merging import OperatorSettings
from reviewd.errors import Cause, Failure
from reviewd.forges.client import RequestRefused
from reviewd.forges.writers.controls.interface import CiResult, RepoControls
from reviewd.home import Home
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction, OperatorJournal
from reviewd.merging.target_branch import TargetBranch
from reviewd.queue import Queue
from reviewd.records.change import CiState
from reviewd.records.outcome import Fault

SIGNATURE = "<sub>By reviewd's operator, a program, and not by the owner of this account.</sub>"
MAX_COMMENT = 60_000

_NOT_NOTIFIED = (OperatorAction.GREEN, OperatorAction.UNJUDGED, OperatorAction.RESUME)
_STOPS_ALL = (Cause.BAD_TOKEN, Cause.RATE_LIMITED, Cause.NETWORK, Cause.DISK_FULL)
_WORST_FIRST = (CiState.FAILING, CiState.PENDING, None, CiState.PASSING)
_COMMENT_REFUSED = "The forge refused the comment that says so."
_DRY_RUN_WORDING = {
    OperatorAction.MERGE: "merge",
    OperatorAction.DRAFT: "go back to draft",
    OperatorAction.SEND_BACK: "be sent back",
    OperatorAction.RESOLVE: "have the models try its conflicts",
    OperatorAction.FIX: "have the models try to fix CI",
    OperatorAction.DEPLOY: "deploy",
    OperatorAction.TO_AUTHOR: "go to its author",
    OperatorAction.TO_PERSON: "go to you",
    OperatorAction.PAUSE: "pause",
}


@dataclass
class OperatorContext:
    """The settings, forge, journal and target branch that one cycle of one repository works with."""

    home: Home
    settings: Settings
    policy: OperatorSettings
    controls: RepoControls
    journal: OperatorJournal
    target_branch: TargetBranch
    clock: Clock
    say: Callable[[str], None]
    dry: bool
    faults: list[Fault] = field(default_factory=list)
    acted: list[JournalEntry] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.artifacts = Artifacts(self.home)
        self.queue = Queue(self.home, self.clock)
        self.results = cache(self.controls.results)
        self._channels = notify.channels(self.settings.notify)
        self._failed_channels: set[str] = set()

    def label(self, number: int | None) -> str:
        return f"{self.controls.name} #{number}" if number else self.controls.name

    def new_entry(self, act: OperatorAction, about: str, summary: str, **fields: Any) -> JournalEntry:
        return JournalEntry(at=self.clock(), act=act, about=about, summary=summary, **fields)

    def begin(self, entry: JournalEntry) -> bool:
        """Journals an action before it is taken. Returns False in a dry run, where the caller must not take it."""
        if self.dry:
            self._show(self.journal.write(entry))
        else:
            self.journal.write(entry.but(state=ActionState.BEGUN))
        return not self.dry

    def finish(self, entry: JournalEntry, state: ActionState = ActionState.DONE) -> None:
        """Journals how an action ended, then posts its comment and sends its notifications."""
        quiet = state is ActionState.VOID or entry.act in _NOT_NOTIFIED
        entry = self.journal.write(entry.but(state=state, untold=[] if quiet else list(self._channels)))
        if state is not ActionState.VOID:
            self._show(entry)
            self.announce(entry)

    def record_once(self, act: OperatorAction, about: str, summary: str, **fields: Any) -> None:
        """Journals and announces an event that needs no other action, unless the journal already has it."""
        if not self.journal.get(act, about):
            self.finish(self.new_entry(act, about, summary, **fields))

    def announce(self, entry: JournalEntry) -> None:
        """Posts the entry's comment and sends its notifications, as far as they are still unsent."""
        if self.dry:
            return
        if entry.state is ActionState.DONE and entry.comment and entry.commented in (None, ActionState.BEGUN):
            with self.collecting_faults():
                self._comment(entry)
        self._notify(self.journal.get(entry.act, entry.about) or entry)

    def wake_daemon(self) -> None:
        """Asks the daemon to look at the forge at once, without waiting for the next discovery."""
        with suppress(OSError):
            self.queue.refresh()

    def is_overdue(self, entry: JournalEntry) -> bool:
        """Returns whether the entry is older than `ci_timeout`."""
        return self.clock() - entry.at > self.policy.ci_timeout

    def ci_state(self, commit: str) -> CiState | None:
        """Returns the worst state of the commit's checks: None if none has reported, or one was cancelled."""
        states = {result.state for result in self.results(commit)}
        return next((state for state in _WORST_FIRST if state in states), None)

    def failing_checks(self, commit: str) -> list[CiResult]:
        return [result for result in self.results(commit) if result.state is CiState.FAILING]

    @contextmanager
    def collecting_faults(self) -> Iterator[None]:
        """Records an error and continues, so that one change does not stop the others.

        An error that would affect every change, such as a bad token, is raised.
        """
        try:
            yield
        except Exception as error:
            if (fault := Fault.of(error)).cause in _STOPS_ALL:
                raise
            self.faults.append(fault)

    def _show(self, entry: JournalEntry) -> None:
        self.acted.append(entry)
        summary = (
            f"would {_DRY_RUN_WORDING[entry.act]}" if self.dry and entry.act in _DRY_RUN_WORDING else entry.summary
        )
        self.say("\n    ".join([f"{self.label(entry.number)}: {summary}", *entry.reasons]))

    def _comment(self, entry: JournalEntry) -> None:
        """Posts the entry's comment. After an interrupted attempt, it first checks whether the forge has it."""
        assert entry.number
        if not (entry.commented and self.controls.has_comment(entry.number, entry.marker)):
            self.journal.write(entry.but(commented=ActionState.BEGUN))
            try:
                self.controls.comment(entry.number, with_signature(entry, entry.comment))
            except RequestRefused:
                self.journal.write(entry.but(commented=ActionState.FAILED, reasons=[*entry.reasons, _COMMENT_REFUSED]))
                raise
        self.journal.write(entry.but(commented=ActionState.DONE))

    def _notify(self, entry: JournalEntry) -> None:
        """Sends the entry's unsent notifications. Only the channels that fail are tried again in the next cycle."""
        title = f"{self.label(entry.number)}: {entry.summary}"
        lines = [line for line in (entry.title, *entry.reasons) if line]
        message = notify.Notification(title, lines or [title], entry.alarming)
        pending = [name for name in entry.untold if name in self._channels and name not in self._failed_channels]
        for name in pending:
            try:
                self._channels[name](message)
            except Failure as failure:
                self._failed_channels.add(name)
                self.faults.append(Fault.of(failure))
            else:
                entry = self.journal.write(entry.but(untold=[other for other in entry.untold if other != name]))


def with_signature(entry: JournalEntry, text: str) -> str:
    """Returns a comment's text with the operator's signature and the entry's marker."""
    return entry.marker.under(f"{text[:MAX_COMMENT]}\n\n{SIGNATURE}")
