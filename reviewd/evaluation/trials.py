"""Reviews each case once, has two critics judge the same draft, and keeps the results so that a run can resume."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

from reviewd.agents.interface import Team
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.engine import critic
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
CRITIC_SHARE = 3 / 8
"""As in a round without specialists."""


class Arm(StrEnum):
    DRAFT = "draft alone"
    SAME = "same-family critic"
    OTHER = "other-family critic"


class ArmResult(Record):
    """What one arm would have shown, and what it took."""

    findings: list[Finding] = []
    usage: Usage = Usage()
    seconds: float = 0


class Trial(Record):
    format: int = 1
    case: str
    arms: dict[Arm, ArmResult] = {}
    partial: bool = False
    error: str | None = None
    unavailable: bool = False
    """Its code could not be fetched, which says nothing about the models."""


@dataclass(frozen=True)
class EvalHome(Home):
    """A home for rounds that are not the person's: their guidance and their ledger, but none of their reviews."""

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
    def __init__(self, home: Home, settings: Settings, team: Team, name: str, clock: Clock = now) -> None:
        self.folder = home.data / "evaluations" / slug(name)
        self.team = team
        # A related repository is today's, and might hold the fix.
        bench = EvalHome(self.folder, home.config, home.cache, owner=home)
        self._rounds = RoundRunner(bench, settings.model_copy(update={"related": []}), clock)
        self._ledger = Ledger(home, clock)
        self._clock = clock
        self._started = clock()

    def trials(self) -> dict[str, Trial]:
        return {trial.case: trial for trial in Trial.from_log(read_lines(self.folder / "trials.jsonl"))}

    def spent(self) -> float:
        """Since this run was started or resumed."""
        first = self._started.astimezone().date()
        days = (first + timedelta(days=n) for n in range((self._ledger.today() - first).days + 1))
        charges = (each for day in days for each in self._ledger.charges(day) if each.at >= self._started)
        return sum(each.usage.usd or 0 for each in charges if each.key.startswith(f"{KEY}/"))

    def go_on(self, cases: Iterable[EvalCase], budget: float, compare: bool, tell: Callable[[Trial], None]) -> None:
        """Try what has no result yet. Raises `Cancelled` at the budget, and `Pause` if a provider is at fault."""

        def check() -> None:
            if self.spent() >= budget:
                raise Cancelled

        done = {name for name, trial in self.trials().items() if not trial.error}
        for case in (case for case in cases if case.name not in done):
            try:
                trial = self._try(case, RoundCallbacks(check=check, preview=False), compare)
            except Pause:
                raise
            except Failure as failure:
                trial = Trial(case=case.name, error=failure.message, unavailable=failure.cause is Cause.GIT)
            append_line(self.folder / "trials.jsonl", trial.model_dump_json())
            tell(trial)

    def _try(self, case: EvalCase, watch: RoundCallbacks, compare: bool) -> Trial:
        *before, last = case.pushes(self.folder.parent / "planted" / slug(case.name))
        key = f"{KEY}/{case.name}"
        filed = sum(each.reviewed for each in self._history(key))
        for target in before[filed:]:
            self._review(key, target, watch)
        shown: dict[Arm, tuple[list[Finding], list[Pass]]] = {}

        def drafted(draft: DraftReview, brief: Brief) -> None:
            shown[Arm.DRAFT] = (_standing(draft), [])
            if compare and not self.team.same_family:
                resources = self._rounds.resources(key, watch, self._rounds.artifacts[key].steps)
                session = PassSession(critic.ROLE, self.team.reviewer, CRITIC_SHARE, brief, resources)
                shown[Arm.SAME] = (_standing(critic.critique(draft, session, brief)), [session.record])

        # If a kill came between the last round and its trial, the draft is gone, and the round is made once more.
        review = self._review(key, last, replace(watch, drafted=drafted), again=filed > len(before))
        *drafters, judge = review.passes
        shown[Arm.SAME if self.team.same_family else Arm.OTHER] = (review.standing, [judge])
        arms = {arm: _showing(findings, drafters, *judges) for arm, (findings, judges) in shown.items()}
        return Trial(case=case.name, arms=arms, partial=review.status is not ReviewStatus.COMPLETE)

    def _review(self, key: str, target: AdHocChange, watch: RoundCallbacks, again: bool = False) -> Review:
        return self._rounds.review(target.change.but(key=key), target, self.team, watch=watch, again=again)

    def _history(self, key: str) -> list[Review]:
        change_store = self._rounds.artifacts[key]
        return [change_store.review(round) for round in change_store.rounds()]


def _standing(report: DraftReview) -> list[Finding]:
    return [each.finding for each in report.earlier if each.standing] + report.findings


def _showing(findings: list[Finding], drafters: Sequence[Pass], *judges: Pass) -> ArmResult:
    """Drafters work side by side, and the critic after them."""
    return ArmResult(
        findings=findings,
        usage=sum((each.usage for each in (*drafters, *judges)), Usage()),
        seconds=max(each.seconds for each in drafters) + sum(each.seconds for each in judges),
    )
