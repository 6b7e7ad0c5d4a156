"""Runs `reviewd review`: prints its progress and its result, and works out its exit code."""

from dataclasses import dataclass

import typer

from reviewd import agents
from reviewd.cli.reports import OutputOptions
from reviewd.cli.terminal import complain, interactive, progress
from reviewd.clock import now
from reviewd.config import Settings
from reviewd.errors import Failure, Misuse
from reviewd.forges.clone import BranchBase
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.decision import Action, Channel, Decision
from reviewd.records.finding import Severity
from reviewd.records.review import Depth, ReviewStatus
from reviewd.rounds import RoundCallbacks, RoundRunner
from reviewd.rounds.choosing import needs_deeper_review
from reviewd.rounds.fetching import ChangeOrigin

WAITING = (
    "Another reviewd process, probably the daemon, is working on this change. Waiting for it to finish…\n"
    "If it was suspended with Ctrl-Z, continue it with `fg` or end it. `reviewd health` gives the daemon's process id."
)
PROGRESS = RoundCallbacks(
    step=lambda name: progress(f"{name.capitalize()}…"), waiting=lambda: progress(WAITING), preview=False
)


def ask_for_base(bases: list[BranchBase]) -> BranchBase:
    """Asks which of these branches the current one is based on."""
    options = [f"{base.branch.name} ({base.ahead} commit{'s' * (base.ahead != 1)})" for base in bases]
    if not interactive():
        fix = f"Name it: reviewd review {bases[0].branch.name}...HEAD"
        raise Misuse(f"This branch could be based on {' or '.join(options)}.", fix=fix)
    for number, option in enumerate(options, 1):
        progress(f"  {number}. {option}")
    while True:
        answer: int = typer.prompt("Which is this branch based on?", default=1, err=True)
        if 1 <= answer <= len(bases):
            return bases[answer - 1]
        complain(f"Choose from 1 to {len(bases)}.")


@dataclass(frozen=True)
class ReviewCommand:
    """One run of `reviewd review`. Each method returns the command's exit code."""

    home: Home
    settings: Settings
    delivery: OutputOptions

    def map(self, change: Change, origin: ChangeOrigin, again: bool) -> int:
        _announce(change)
        rounds = RoundRunner(self.home, self.settings)
        mapped = rounds.map(change, origin, "Only its map was asked for.", callbacks=PROGRESS, run=True, again=again)
        self.delivery.deliver(mapped)
        return 0

    def review(
        self, change: Change, origin: ChangeOrigin, depth: Depth | None, again: bool, fail_on: Severity | None
    ) -> int:
        team = agents.team(self.settings)
        rounds = RoundRunner(self.home, self.settings)
        change_store = rounds.artifacts[change.key]
        started = now()
        _announce(change)
        again = again or needs_deeper_review(change_store.readable_latest(), change, depth)
        try:
            review = rounds.review(change, origin, team, depth=depth, again=again, callbacks=PROGRESS)
        except Failure as failure:
            # A round that failed part of the way may have stored a page, which is still worth showing.
            left = None if isinstance(failure, Misuse) else change_store.readable_latest()
            if left and left.finished_at >= started:
                self.delivery.log_roles(left, failure.cause)
                self.delivery.deliver(left)
            raise
        if review.finished_at < started:
            progress("This head has been reviewed already, so nothing was spent. --again reviews it once more.")
        else:
            self.delivery.log_roles(review)
        state = change_store.state(review.round)
        self.delivery.deliver(review, state)
        change_store.decide(Decision(at=now(), round=review.round, action=Action.READ, via=Channel.TERMINAL))
        ranks = [finding.severity.rank for finding in state.findings]
        if fail_on and ranks and min(ranks) <= Severity(fail_on).rank:
            return 3
        return 0 if review.status is ReviewStatus.COMPLETE else 1


def _announce(change: Change) -> None:
    against = f"against {change.target}" if change.target else "as a whole"
    progress(f"Reviewing {change.label} ({change.head[:10]}) {against}.")
