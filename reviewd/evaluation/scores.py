"""From a run's trials to its scores."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from reviewd.evaluation import scoring
from reviewd.evaluation.cases import EvalCase
from reviewd.evaluation.scoring import Estimate, MatchCounts, Matches, estimate
from reviewd.evaluation.trials import Arm, ArmResult, Trial
from reviewd.records import Record
from reviewd.records.finding import Severity

Metric = Callable[[Sequence[MatchCounts]], float | None]


class Accuracy(Record):
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    f1_gain: Estimate | None
    """Over the draft alone, on the same pull requests."""


class Score(Record):
    arm: Arm
    cases: int
    by_place: Accuracy
    by_place_and_words: Accuracy
    usd: Estimate | None
    """For each pull request. None where a price is unknown."""
    seconds: Estimate | None


class Scores(Record):
    format: int = 1
    cases: int
    scored: int
    partial: int
    failed: dict[str, str]
    """A review that failed counts as having found nothing, unless its code could not be fetched."""
    arms: list[Score]


def scores(cases: Sequence[EvalCase], trials: Mapping[str, Trial], least: Severity) -> Scores:
    tried = [(case, trials[case.name]) for case in cases if case.name in trials]
    worded = scoring.in_place_and_words([label for case in cases for label in case.labels])
    arms = []
    for arm in (arm for arm in Arm if any(arm in trial.arms for _, trial in tried)):
        counted = [
            (case, trial) for case, trial in tried if arm in trial.arms or (trial.error and not trial.unavailable)
        ]
        shown = [trial.arms[arm] for _, trial in counted if not trial.error]
        priced = [each.usage.usd for each in shown if each.usage.usd is not None]
        score = Score(
            arm=arm,
            cases=len(counted),
            by_place=_accuracy(counted, arm, least, scoring.in_place),
            by_place_and_words=_accuracy(counted, arm, least, worded),
            usd=_mean(priced) if len(priced) == len(shown) else None,
            seconds=_mean([each.seconds for each in shown]),
        )
        arms.append(score)
    return Scores(
        cases=len(cases),
        scored=len(tried),
        partial=sum(trial.partial for _, trial in tried),
        failed={case.name: trial.error for case, trial in tried if trial.error},
        arms=arms,
    )


def _accuracy(tried: Sequence[tuple[EvalCase, Trial]], arm: Arm, least: Severity, matches: Matches) -> Accuracy:
    def tallies(arm: Arm) -> list[MatchCounts]:
        shown = [trial.arms.get(arm, ArmResult()).findings for _, trial in tried]
        counted = ([each for each in findings if each.severity.rank <= least.rank] for findings in shown)
        return [scoring.tally(each, case.labels, matches) for each, (case, _) in zip(counted, tried, strict=True)]

    ours, drafts = tallies(arm), tallies(Arm.DRAFT)

    def measure(metric: Metric) -> Estimate | None:
        return estimate(len(ours), lambda some: metric([ours[index] for index in some]))

    def gain(some: Sequence[int]) -> float | None:
        after, before = (scoring.f1([each[index] for index in some]) for each in (ours, drafts))
        return None if after is None or before is None else after - before

    return Accuracy(
        precision=measure(scoring.precision),
        recall=measure(scoring.recall),
        f1=measure(scoring.f1),
        f1_gain=None if arm is Arm.DRAFT else estimate(len(ours), gain),
    )


def _mean(values: Sequence[float]) -> Estimate | None:
    return estimate(len(values), lambda some: fmean(values[index] for index in some))
