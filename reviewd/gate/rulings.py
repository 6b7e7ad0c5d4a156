"""Runs the gate's tests and review, stores their results under the commit's id, and checks them.

It talks to no forge, and never merges.
"""

from collections.abc import Callable, Set

from reviewd.agents.interface import Team
from reviewd.artifacts import ChangeStore
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.engine import lead
from reviewd.errors import Failure
from reviewd.forges.clone import Clone
from reviewd.gate import builders, checkout, testing
from reviewd.gate.commits import default_target
from reviewd.gate.coverage import RulingCoverage
from reviewd.gate.objections import objections
from reviewd.gate.results import CommitResults, GateTestPass, Ruling
from reviewd.home import Home
from reviewd.records.review import Review
from reviewd.rounds import RoundCallbacks, RoundRunner
from reviewd.rounds.targets import AdHocChange, commit_of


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
        results = CommitResults(self.home, self.head)
        results.withdraw_test_pass()
        testing.run(command, self.clone, show)
        if self.clone.commit("HEAD") != self.head:
            raise Failure("HEAD moved while the tests ran, so they say nothing about either commit.")
        if left := checkout.differences(self.clone):
            raise Failure(
                f"The tests changed the tree: {checkout.describe(left)}.", fix="Ignore or commit what they write."
            )
        results.store_test_pass(GateTestPass(at=self.clock(), command=command))

    def review(
        self, target: AdHocChange, team: Team, built_by: Set[str], *, again: bool, callbacks: RoundCallbacks
    ) -> tuple[Review, Ruling]:
        """Reviews `HEAD` and stores the verdict. An existing round is reused if no builder's family led it."""
        team = builders.independent(team, built_by)
        rounds = RoundRunner(self.home, self.settings, self.clock)
        change_store = rounds.artifacts[target.change.key]
        results = CommitResults(self.home, self.head)
        results.withdraw_acceptance(target.change.key)
        led_by_builder = not built_by.isdisjoint(_lead_families(change_store))
        review = rounds.review(target.change, target, team, again=again or led_by_builder, callbacks=callbacks)
        ruling = Ruling(
            at=self.clock(),
            key=review.key,
            round=review.round,
            base=review.base,
            target=self.clone.commit(target.where.target),
            reviewer=_lead_families(change_store)[0],
            builders=sorted(built_by),
            objections=list(objections(change_store.state(review.round))),
        )
        results.store_ruling(ruling)
        return review, ruling

    def missing(self, commit: str, target: str | None = None) -> list[str]:
        """Returns the reasons why a commit may not be merged into `target`, each with the command to run."""
        passed = CommitResults(self.home, commit).test_pass()
        missing = []
        if not passed:
            missing.append("Its tests have not passed. Run: reviewd gate test")
        elif passed.command != testing.command_for(self.clone, self.settings.gate):
            missing.append(f"Its tests passed with another command, `{passed.command}`. Run: reviewd gate test")
        name = target or default_target(self.clone, commit)
        coverage = RulingCoverage(self.home, self.clone, commit_of(self.clone, name), name)
        return missing + coverage.missing(commit)


def _lead_families(change_store: ChangeStore) -> list[str]:
    """Returns the families that led the rounds, newest first, back to the last that read the whole change."""
    families = []
    for review in reversed(change_store.readable_reviews()):
        if review.reviewed and not review.carried_from:
            families += [model_pass.model.family for model_pass in review.passes if model_pass.role == lead.ROLE]
            if not review.delta or review.delta.whole:
                break
    return families
