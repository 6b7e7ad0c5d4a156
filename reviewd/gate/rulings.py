"""Runs the gate's tests and review, stores their results under the commit's id, and checks them.

It talks to no forge, and never merges.
"""

from collections.abc import Callable, Iterator, Set
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from reviewd.agents.interface import Team
from reviewd.artifacts import ChangeStore
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.engine import lead
from reviewd.errors import Failure
from reviewd.forges.clone import Clone
from reviewd.gate import builders, checkout, testing
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.finding import SetAsideReason, Severity
from reviewd.records.review import Review, ReviewStatus
from reviewd.records.state import ReviewState
from reviewd.rounds import RoundCallbacks, RoundRunner
from reviewd.rounds.targets import AdHocChange
from reviewd.signals import SignalName
from reviewd.storage import write_atomically


class GateTestPass(Record):
    """The record that a commit's tests passed, and with which command."""

    format: int = 1
    at: datetime
    command: str


class Ruling(Record):
    """The gate's verdict on the review of a commit."""

    format: int = 1
    at: datetime
    key: str
    round: int
    base: str
    reviewer: str
    builders: list[str]
    objections: list[str]
    """The reasons for rejecting the commit. It is accepted if there are none."""


R = TypeVar("R", GateTestPass, Ruling)
_FILE_NAMES = {GateTestPass: "passed.json", Ruling: "ruling.json"}


class Gate:
    """The merge gate of one clone."""

    def __init__(self, home: Home, settings: Settings, clone: Clone, clock: Clock = now) -> None:
        """Raises if the working tree is dirty."""
        self.home = home
        self.settings = settings
        self.clone = clone
        self.clock = clock
        self.head = checkout.clean_head(clone)

    def test(self, show: Callable[[str], None]) -> None:
        """Runs the tests and records a pass for `HEAD`. An earlier pass is removed first, so a failure withdraws it."""
        command = testing.command_for(self.clone, self.settings.gate)
        path = self._path(GateTestPass, self.head)
        path.unlink(missing_ok=True)
        testing.run(command, self.clone, show)
        if self.clone.commit("HEAD") != self.head:
            raise Failure("HEAD moved while the tests ran, so they say nothing about either commit.")
        if left := checkout.differences(self.clone):
            raise Failure(
                f"The tests changed the tree: {checkout.describe(left)}.", fix="Ignore or commit what they write."
            )
        write_atomically(path, GateTestPass(at=self.clock(), command=command).model_dump_json())

    def review(
        self, target: AdHocChange, team: Team, built_by: Set[str], *, again: bool, watch: RoundCallbacks
    ) -> tuple[Review, Ruling]:
        """Reviews `HEAD` and stores the verdict. An existing round is reused if no builder's family led it."""
        team = builders.independent(team, built_by)
        rounds = RoundRunner(self.home, self.settings, self.clock)
        change_store = rounds.artifacts[target.change.key]
        path = self._path(Ruling, self.head)
        path.unlink(missing_ok=True)
        led_by_builder = not built_by.isdisjoint(_lead_families(change_store))
        review = rounds.review(target.change, target, team, again=again or led_by_builder, watch=watch)
        ruling = Ruling(
            at=self.clock(),
            key=review.key,
            round=review.round,
            base=review.base,
            reviewer=_lead_families(change_store)[0],
            builders=sorted(built_by),
            objections=list(_objections(review, change_store.state(review.round))),
        )
        write_atomically(path, ruling.model_dump_json())
        return review, ruling

    def missing(self, commit: str) -> list[str]:
        """Returns the reasons why a commit does not pass, each with the command to run."""
        passed = self._read(GateTestPass, commit)
        ruling = self._read(Ruling, commit)
        missing = []
        if not passed:
            missing.append("Its tests have not passed. Run: reviewd gate test")
        elif passed.command != testing.command_for(self.clone, self.settings.gate):
            missing.append(f"Its tests passed with another command, `{passed.command}`. Run: reviewd gate test")
        if not ruling:
            missing.append("It has no verdict. Run: reviewd gate review")
        elif ruling.objections:
            missing.append(
                f"It was rejected. {' '.join(ruling.objections)} Commit a fix, then run: reviewd gate review"
            )
        return missing

    def _path(self, kind: type[R], commit: str) -> Path:
        return self.home.data / "gate" / commit / _FILE_NAMES[kind]

    def _read(self, kind: type[R], commit: str) -> R | None:
        try:
            return kind.model_validate_json(self._path(kind, commit).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None


def _lead_families(change_store: ChangeStore) -> list[str]:
    """Returns the families that led the rounds, newest first, back to the last that read the whole change."""
    families = []
    for review in reversed(change_store.readable_reviews()):
        if review.reviewed and not review.carried_from:
            families += [model_pass.model.family for model_pass in review.passes if model_pass.role == lead.ROLE]
            if not review.delta or review.delta.whole:
                break
    return families


def _objections(review: Review, state: ReviewState) -> Iterator[str]:
    if review.status is not ReviewStatus.COMPLETE:
        yield f"The review is partial. {' '.join(review.gaps)}"
    for finding in state.findings:
        if finding.severity is Severity.BLOCKING:
            yield f"{finding.id} blocks, at {finding.path}:{finding.line}."
    for each in review.set_aside:
        unsettled = each.reason in (SetAsideReason.UNVERIFIED, SetAsideReason.OUTSIDE_DELTA) and not state.is_dropped(
            each.id
        )
        if unsettled and each.severity is Severity.BLOCKING:
            yield f"{each.id} would block, and was set aside without being refuted."
    for signal in review.signals:
        if signal.check == SignalName.SECRET:
            yield f"{signal.path or 'A commit message'} holds a secret."
