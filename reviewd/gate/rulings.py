"""A local merge gate for one's own branches: a test pass and a verdict, each stored under one full commit id.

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
from reviewd.records.decision import Stance
from reviewd.records.finding import SetAsideReason, Severity
from reviewd.records.review import Review, ReviewStatus
from reviewd.rounds import RoundCallbacks, RoundRunner
from reviewd.rounds.targets import AdHocChange
from reviewd.signals import SignalName
from reviewd.storage import write_atomically


class GateTestPass(Record):
    format: int = 1
    at: datetime
    command: str


class Ruling(Record):
    format: int = 1
    at: datetime
    key: str
    round: int
    base: str
    reviewer: str
    builders: list[str]
    objections: list[str]
    """It accepts the commit if there are none."""


R = TypeVar("R", GateTestPass, Ruling)


class Gate:
    def __init__(self, home: Home, settings: Settings, clone: Clone, clock: Clock = now) -> None:
        """Refuses a dirty tree."""
        self.home = home
        self.settings = settings
        self.clone = clone
        self.clock = clock
        self.head = checkout.clean_head(clone)

    def test(self, show: Callable[[str], None]) -> None:
        command, path = testing.command_for(self.clone, self.settings.gate), self._path(GateTestPass, self.head)
        path.unlink(missing_ok=True)
        testing.run(command, self.clone, show)
        if self.clone.commit("HEAD") != self.head:
            raise Failure("HEAD moved while the tests ran, so they say nothing about either commit.")
        if left := checkout.differences(self.clone):
            raise Failure(
                f"The tests changed the tree: {checkout.listed(left)}.", fix="Ignore or commit what they write."
            )
        write_atomically(path, GateTestPass(at=self.clock(), command=command).model_dump_json())

    def review(
        self, target: AdHocChange, team: Team, built_by: Set[str], *, again: bool, watch: RoundCallbacks
    ) -> tuple[Review, Ruling]:
        """A round that the daemon has already made is used, if a family other than the builder's led it."""
        team, rounds = builders.independent(team, built_by), RoundRunner(self.home, self.settings, self.clock)
        change_store, path = rounds.artifacts[target.change.key], self._path(Ruling, self.head)
        path.unlink(missing_ok=True)
        afresh = not built_by.isdisjoint(_leads(change_store))
        review = rounds.review(target.change, target, team, again=again or afresh, watch=watch)
        ruling = Ruling(
            at=self.clock(),
            key=review.key,
            round=review.round,
            base=review.base,
            reviewer=_leads(change_store)[0],
            builders=sorted(built_by),
            objections=list(_objections(review, change_store.stance(review.round))),
        )
        write_atomically(path, ruling.model_dump_json())
        return review, ruling

    def missing(self, commit: str) -> list[str]:
        """What keeps a commit from passing, each with the command to run."""
        passed, ruling, missing = self._read(GateTestPass, commit), self._read(Ruling, commit), []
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
        return self.home.data / "gate" / commit / f"{kind.__name__.lower()}.json"

    def _read(self, kind: type[R], commit: str) -> R | None:
        try:
            return kind.model_validate_json(self._path(kind, commit).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None


def _leads(change_store: ChangeStore) -> list[str]:
    """The families that led the rounds on which the latest rests, newest first: back to one that read it all."""
    families = []
    for review in map(change_store.review, reversed(change_store.rounds())):
        if review.reviewed and not review.carried_from:
            families += [each.model.family for each in review.passes if each.role == lead.ROLE]
            if not review.delta or review.delta.whole:
                break
    return families


def _objections(review: Review, stance: Stance) -> Iterator[str]:
    if review.status is not ReviewStatus.COMPLETE:
        yield f"The review is partial. {' '.join(review.gaps)}"
    for finding in stance.findings(review):
        if finding.severity is Severity.BLOCKING and finding.id not in stance.dropped:
            yield f"{finding.id} blocks, at {finding.path}:{finding.line}."
    for each in review.set_aside:
        unsettled = (
            each.reason in (SetAsideReason.UNVERIFIED, SetAsideReason.OUTSIDE_DELTA) and each.id not in stance.dropped
        )
        if unsettled and each.severity is Severity.BLOCKING:
            yield f"{each.id} would block, and was set aside without being refuted."
    for signal in review.signals:
        if signal.check == SignalName.SECRET:
            yield f"{signal.path or 'A commit message'} holds a secret."
