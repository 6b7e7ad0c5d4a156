"""What `reviewd review` does between its arguments and its report."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from reviewd import agents, forges
from reviewd.cli.reports import OutputOptions
from reviewd.cli.terminal import complain, interactive, progress
from reviewd.clock import now
from reviewd.config import Settings
from reviewd.errors import Cause, Failure, Misuse
from reviewd.forges.clone import BranchBase, Clone
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.decision import Action, Channel, Decision
from reviewd.records.finding import Severity
from reviewd.records.review import Depth, Review, ReviewStatus
from reviewd.rounds import RoundCallbacks, RoundRunner, targets
from reviewd.rounds.analysis import is_of
from reviewd.rounds.fetching import ChangeOrigin

PROGRESS = RoundCallbacks(step=lambda name: progress(f"{name.capitalize()}…"), preview=False)


@contextmanager
def chosen(
    home: Home, settings: Settings, name: str | None, repo: Path, *, everything: bool, uncommitted: bool
) -> Iterator[tuple[Change, ChangeOrigin]]:
    """The change that the arguments name, and where it is fetched from."""
    if name and name.startswith(("http://", "https://")):
        if everything or uncommitted:
            raise Misuse("--all and --uncommitted are for a clone, not for a pull request's address.")
        forge, change = forges.locate(name, settings.sources)
        with closing(forge):
            yield change, forge
        return
    clone = Clone.at(repo)
    target = targets.everything(clone, name or "HEAD") if everything else in_clone(clone, name, uncommitted)
    if uncommitted:
        if target.change.head != clone.commit("HEAD"):
            raise Misuse("--uncommitted goes on top of the commit that is checked out.", fix="Name only the base.")
        target = targets.with_uncommitted(target, clone, home)
    yield target.change, target


def in_clone(clone: Clone, name: str | None, uncommitted: bool = False) -> targets.AdHocChange:
    if name := name or targets.ci_target():
        base, _, head = name.replace("...", "..", 1).partition("..")
        return targets.between(clone, base or "HEAD", head or "HEAD")
    if bases := clone.bases(targets.commit_of(clone, "HEAD"), clone.current_branch()):
        return targets.branch(clone, _choose_base(bases))
    if uncommitted:
        return targets.between(clone, "HEAD~0", "HEAD")
    if targets.is_shallow(clone):
        return targets.from_origin(clone, "HEAD", "HEAD")
    fix = "Name a base, such as HEAD~1, or use --uncommitted or --all."
    raise Misuse("There is nothing to review: no branch is behind this one.", fix=fix, cause=Cause.GIT)


def _choose_base(bases: list[BranchBase]) -> BranchBase:
    if len(bases) == 1:
        return bases[0]
    options = [f"{base.branch.name} ({base.ahead} commit{'s' * (base.ahead != 1)})" for base in bases]
    if not interactive():
        fix = f"Name it: reviewd review {bases[0].branch.name}...HEAD"
        raise Misuse(f"This branch could be based on {' or '.join(options)}.", fix=fix)
    for number, option in enumerate(options, 1):
        progress(f"  {number}. {option}")
    while (number := typer.prompt("Which is this branch based on?", default=1, err=True)) not in range(
        1, len(bases) + 1
    ):
        complain(f"Choose from 1 to {len(bases)}.")
    return bases[int(number) - 1]


@dataclass(frozen=True)
class ReviewCommand:
    """Each method gives the command's exit code."""

    home: Home
    settings: Settings
    delivery: OutputOptions

    def map(self, change: Change, origin: ChangeOrigin) -> int:
        _announce(change)
        self.delivery.deliver(RoundRunner(self.home, self.settings).map(change, origin, "Only its map was asked for."))
        return 0

    def review(self, change: Change, origin: ChangeOrigin, depth: str | None, again: bool, fail_on: str | None) -> int:
        team, rounds = agents.team(self.settings), RoundRunner(self.home, self.settings)
        change_store, started, wanted = rounds.artifacts[change.key], now(), Depth(depth) if depth else None
        _announce(change)
        again = again or _too_shallow(change_store.latest(), change, wanted)
        try:
            review = rounds.review(change, origin, team, depth=wanted, again=again, watch=PROGRESS)
        except Failure as failure:
            if not isinstance(failure, Misuse) and (left := change_store.latest()) and left.finished_at >= started:
                self.delivery.account(left, failure.cause)
                self.delivery.deliver(left)
            raise
        if review.finished_at < started:
            progress("This head has been reviewed already, so nothing was spent. --again reviews it once more.")
        else:
            self.delivery.account(review)
        stance = change_store.stance(review.round)
        self.delivery.deliver(review, stance)
        change_store.decide(Decision(at=now(), round=review.round, action=Action.READ, via=Channel.TERMINAL))
        ranks = [finding.severity.rank for finding in stance.findings(review) if finding.id not in stance.dropped]
        if fail_on and ranks and min(ranks) <= Severity(fail_on).rank:
            return 3
        return 0 if review.status is ReviewStatus.COMPLETE else 1


def _announce(change: Change) -> None:
    against = f"against {change.target}" if change.target else "as a whole"
    progress(f"Reviewing {change.label} ({change.head[:10]}) {against}.")


def _too_shallow(latest: Review | None, change: Change, wanted: Depth | None) -> bool:
    if not (wanted and latest and latest.reviewed and is_of(latest, change)):
        return False
    return list(Depth).index(latest.depth) < list(Depth).index(wanted)
