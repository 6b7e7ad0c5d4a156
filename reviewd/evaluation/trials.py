"""Reviews each case once, has two critics judge the same draft, and keeps the results so that a run can resume."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

from reviewd.agents.interface import Team
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.engine import critic, ranking
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.errors import Cancelled, Cause, Failure, Pause
from reviewd.evaluation.cases import EvalCase
from reviewd.home import Home
from reviewd.outcomes.spend import Ledger
from reviewd.records import Record
from reviewd.records.finding import Finding
from reviewd.records.review import Pass, Review, ReviewStatus
from reviewd.records.usage import Usage
from reviewd.rounds import RoundCallbacks, RoundRunner
from reviewd.rounds.targets import AdHocChange
from reviewd.storage import append_line, read_lines, slug

KEY = "eval"
CRITIC_SHARE = 1 / 2
"""The same-family critic's share of the budget: about what the drafters of a round leave to its critic."""


class Arm(StrEnum):
    """A way of reviewing that is scored: the draft alone, or after one of two critics."""

    DRAFT = "draft alone"
    SAME = "same-family critic"
    OTHER = "other-family critic"


class ArmResult(Record):
    """The findings that one arm would have shown, and their cost."""

    findings: list[Finding] = []
    usage: Usage = Usage()
    seconds: float = 0


class Trial(Record):
    """The result of reviewing one case."""

    format: int = 1
    case: str
    arms: dict[Arm, ArmResult] = {}
    partial: bool = False
    error: str | None = None
    unavailable: bool = False
    """Whether the code could not be fetched. Such a case says nothing about the models, and is not scored."""


@dataclass(frozen=True)
class EvalHome(Home):
    """A home for an evaluation's rounds. It shares the person's guidance and ledger, but not their reviews."""

    owner: Home

    @property
    def guidance(self) -> Path:
        return self.owner.guidance

    @property
    def runs(self) -> Path:
        return self.owner.runs

    @property
    def repos(self) -> Path:
        return self.data.parent / "repos"


class EvalRun:
    """A named, resumable evaluation run."""

    def __init__(self, home: Home, settings: Settings, team: Team, name: str, clock: Clock = now) -> None:
        self.folder = home.data / "evaluations" / slug(name)
        self.team = team
        # Related repositories are left out: they are at their current version, which might contain the fix.
        eval_home = EvalHome(self.folder, home.config, home.cache, owner=home)
        self._rounds = RoundRunner(eval_home, settings.model_copy(update={"related": []}), clock)
        self._ledger = Ledger(home, clock)
        self._clock = clock
        self._started = clock()

    def trials(self) -> dict[str, Trial]:
        return {trial.case: trial for trial in Trial.from_log(read_lines(self.folder / "trials.jsonl"))}

    def spent(self) -> float:
        """Returns the dollars spent since this run was started or resumed."""
        first = self._started.astimezone().date()
        days = (first + timedelta(days=n) for n in range((self._ledger.today() - first).days + 1))
        charges = (charge for day in days for charge in self._ledger.charges(day) if charge.at >= self._started)
        return sum(charge.usage.usd or 0 for charge in charges if charge.key.startswith(f"{KEY}/"))

    def run_cases(
        self, cases: Iterable[EvalCase], budget: float, compare: bool, on_trial: Callable[[Trial], None]
    ) -> None:
        """Reviews the cases that have no result yet.

        Raises `Cancelled` at the budget, and `Pause` if a provider fails.
        """

        def check() -> None:
            if self.spent() >= budget:
                raise Cancelled

        done = {name for name, trial in self.trials().items() if not trial.error}
        for case in (case for case in cases if case.name not in done):
            try:
                trial = self._run_trial(case, RoundCallbacks(check=check, preview=False), compare)
            except Pause:
                raise
            except Failure as failure:
                trial = Trial(case=case.name, error=failure.message, unavailable=failure.cause is Cause.GIT)
            append_line(self.folder / "trials.jsonl", trial.model_dump_json())
            on_trial(trial)

    def _run_trial(self, case: EvalCase, watch: RoundCallbacks, compare: bool) -> Trial:
        *before, last = case.pushes(self.folder.parent / "planted" / slug(case.name))
        key = f"{KEY}/{case.name}"
        rounds_done = sum(review.reviewed for review in self._history(key))
        for target in before[rounds_done:]:
            self._review(key, target, watch)
        shown: dict[Arm, tuple[list[Finding], list[Pass]]] = {}

        def drafted(draft: DraftReview, brief: Brief) -> None:
            shown[Arm.DRAFT] = (_open_findings(draft), [])
            if compare and not self.team.same_family:
                resources = self._rounds.resources(key, watch, self._rounds.artifacts[key].steps)
                session = PassSession(critic.ROLE, self.team.reviewer, CRITIC_SHARE, brief, resources)
                shown[Arm.SAME] = (_open_findings(critic.critique(draft, session, brief)), [session.record])

        # After a crash between storing the last round and its trial, the draft is lost, so the round is repeated.
        review = self._review(key, last, replace(watch, drafted=drafted), again=rounds_done > len(before))
        *drafters, judge = review.passes
        shown[Arm.SAME if self.team.same_family else Arm.OTHER] = (review.standing, [judge])
        arms = {arm: _arm_result(findings, drafters, *judges) for arm, (findings, judges) in shown.items()}
        return Trial(case=case.name, arms=arms, partial=review.status is not ReviewStatus.COMPLETE)

    def _review(self, key: str, target: AdHocChange, watch: RoundCallbacks, again: bool = False) -> Review:
        return self._rounds.review(target.change.but(key=key), target, self.team, callbacks=watch, again=again)

    def _history(self, key: str) -> list[Review]:
        change_store = self._rounds.artifacts[key]
        return [change_store.review(round) for round in change_store.rounds()]


def _open_findings(report: DraftReview) -> list[Finding]:
    return [earlier.finding for earlier in report.earlier if earlier.standing] + ranking.folded(report.findings)


def _arm_result(findings: list[Finding], drafters: Sequence[Pass], *judges: Pass) -> ArmResult:
    """Returns an arm's result. Drafting passes run in parallel and the critic after them, which gives the time."""
    return ArmResult(
        findings=findings,
        usage=sum((model_pass.usage for model_pass in (*drafters, *judges)), Usage()),
        seconds=max(model_pass.seconds for model_pass in drafters) + sum(model_pass.seconds for model_pass in judges),
    )
