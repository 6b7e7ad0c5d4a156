"""What one repository's cycle works with, and the one way in which anything gets done: journal, act, tell."""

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

_QUIET = (OperatorAction.GREEN, OperatorAction.UNJUDGED, OperatorAction.RESUME)
_STOPS_ALL = (Cause.BAD_TOKEN, Cause.RATE_LIMITED, Cause.NETWORK, Cause.DISK_FULL)
_WORST_FIRST = (CiState.FAILING, CiState.PENDING, None, CiState.PASSING)
_UNSAID = "The forge refused the comment that says so."
_WOULD = {
    OperatorAction.MERGE: "merge",
    OperatorAction.DRAFT: "go back to draft",
    OperatorAction.SEND_BACK: "be sent back",
    OperatorAction.RESOLVE: "have the models try its conflicts",
    OperatorAction.FIX: "have the models try to mend CI",
    OperatorAction.DEPLOY: "deploy",
    OperatorAction.TO_AUTHOR: "go to its author",
    OperatorAction.TO_PERSON: "go to you",
    OperatorAction.PAUSE: "pause",
}


@dataclass
class OperatorContext:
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
        self._deaf: set[str] = set()

    def label(self, number: int | None) -> str:
        return f"{self.controls.name}{f' #{number}' if number else ''}"

    def entry(self, act: OperatorAction, about: str, summary: str, **fields: Any) -> JournalEntry:
        return JournalEntry(at=self.clock(), act=act, about=about, summary=summary, **fields)

    def begin(self, entry: JournalEntry) -> bool:
        """Journal what is about to be done. False in a dry run, which stops here."""
        if self.dry:
            self._show(self.journal.write(entry))
        else:
            self.journal.write(entry.but(state=ActionState.BEGUN))
        return not self.dry

    def finish(self, entry: JournalEntry, state: ActionState = ActionState.DONE) -> None:
        """Journal how it ended, with the comment and the notifications that are then owed."""
        quiet = state is ActionState.VOID or entry.act in _QUIET
        entry = self.journal.write(entry.but(state=state, untold=[] if quiet else list(self._channels)))
        if state is not ActionState.VOID:
            self._show(entry)
            self.tell(entry)

    def note(self, act: OperatorAction, about: str, summary: str, **fields: Any) -> None:
        """Journal and tell something that takes no action, unless that has been done."""
        if not self.journal.get(act, about):
            self.finish(self.entry(act, about, summary, **fields))

    def tell(self, entry: JournalEntry) -> None:
        """Whatever is still owed for an entry."""
        if self.dry:
            return
        if entry.state is ActionState.DONE and entry.comment and entry.commented in (None, ActionState.BEGUN):
            with self.noting_faults():
                self._comment(entry)
        self._notify(self.journal.get(entry.act, entry.about) or entry)

    def wake_daemon(self) -> None:
        """There is something new on the forge, which need not wait for the next discovery."""
        with suppress(OSError):
            self.queue.refresh()

    def overdue(self, entry: JournalEntry) -> bool:
        return self.clock() - entry.at > self.policy.ci_timeout

    def ci(self, commit: str) -> CiState | None:
        """None if nothing has reported, or a check was cancelled."""
        states = {result.state for result in self.results(commit)}
        return next((state for state in _WORST_FIRST if state in states), None)

    def failing(self, commit: str) -> list[CiResult]:
        return [result for result in self.results(commit) if result.state is CiState.FAILING]

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """One change's trouble must not stop the others, unless they would all meet it too."""
        try:
            yield
        except Exception as error:
            if (fault := Fault.of(error)).cause in _STOPS_ALL:
                raise
            self.faults.append(fault)

    def _show(self, entry: JournalEntry) -> None:
        self.acted.append(entry)
        summary = f"would {_WOULD[entry.act]}" if self.dry and entry.act in _WOULD else entry.summary
        self.say("\n    ".join([f"{self.label(entry.number)}: {summary}", *entry.reasons]))

    def _comment(self, entry: JournalEntry) -> None:
        assert entry.number
        if not (entry.commented and self.controls.has_said(entry.number, entry.marker)):
            self.journal.write(entry.but(commented=ActionState.BEGUN))
            try:
                self.controls.comment(entry.number, signed(entry, entry.comment))
            except RequestRefused:
                self.journal.write(entry.but(commented=ActionState.FAILED, reasons=[*entry.reasons, _UNSAID]))
                raise
        self.journal.write(entry.but(commented=ActionState.DONE))

    def _notify(self, entry: JournalEntry) -> None:
        """A channel that fails is tried again in the next cycle, and the others are not."""
        title = f"{self.label(entry.number)}: {entry.summary}"
        message = notify.Notification(
            title, list(filter(None, (entry.title, *entry.reasons))) or [title], entry.alarming
        )
        for name in [name for name in entry.untold if name in self._channels and name not in self._deaf]:
            try:
                self._channels[name](message)
            except Failure as failure:
                self._deaf.add(name)
                self.faults.append(Fault.of(failure))
            else:
                entry = self.journal.write(entry.but(untold=[other for other in entry.untold if other != name]))


def signed(entry: JournalEntry, text: str) -> str:
    return entry.marker.under(f"{text[:MAX_COMMENT]}\n\n{SIGNATURE}")
