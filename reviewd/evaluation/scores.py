"""Computes a run's scores from its trials."""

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
    """Precision, recall and F1 under one way of matching findings to labels."""

    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    f1_gain: Estimate | None
    """The gain over the draft alone, on the same pull requests."""


class Score(Record):
    """The accuracy and cost of one arm."""

    arm: Arm
    cases: int
    by_place: Accuracy
    by_place_and_words: Accuracy
    usd: Estimate | None
    """The mean cost of a pull request. None if a price is unknown."""
    seconds: Estimate | None
    folded: Estimate | None = None
    """The share of its findings that were folded: not worth sending, or ranked past the tenth."""


class Scores(Record):
    """The result of an evaluation run."""

    format: int = 1
    cases: int
    scored: int
    partial: int
    failed: dict[str, str]
    """A review that failed counts as having found nothing, unless its code could not be fetched."""
    arms: list[Score]


def scores(cases: Sequence[EvalCase], trials: Mapping[str, Trial], least: Severity) -> Scores:
    """Scores each arm, counting the findings that are at least as severe as `least`."""
    tried = [(case, trials[case.name]) for case in cases if case.name in trials]
    by_words = scoring.in_place_and_words([label for case in cases for label in case.labels])
    arms = []
    for arm in (arm for arm in Arm if any(arm in trial.arms for _, trial in tried)):
        counted = [
            (case, trial) for case, trial in tried if arm in trial.arms or (trial.error and not trial.unavailable)
        ]
        results = [trial.arms[arm] for _, trial in counted if not trial.error]
        priced = [result.usage.usd for result in results if result.usage.usd is not None]
        score = Score(
            arm=arm,
            cases=len(counted),
            by_place=_accuracy(counted, arm, least, scoring.in_place),
            by_place_and_words=_accuracy(counted, arm, least, by_words),
            usd=_mean(priced) if len(priced) == len(results) else None,
            seconds=_mean([result.seconds for result in results]),
            folded=_folded_share(results),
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
        counts = []
        for case, trial in tried:
            findings = trial.arms.get(arm, ArmResult()).findings
            worth_sending = [finding for finding in findings if not finding.not_worth_sending]
            severe_enough = [finding for finding in worth_sending if finding.severity.rank <= least.rank]
            counts.append(scoring.tally(severe_enough, case.labels, matches))
        return counts

    ours = tallies(arm)
    drafts = tallies(Arm.DRAFT)

    def measure(metric: Metric) -> Estimate | None:
        return estimate(len(ours), lambda sample: metric([ours[index] for index in sample]))

    def gain(sample: Sequence[int]) -> float | None:
        after = scoring.f1([ours[index] for index in sample])
        before = scoring.f1([drafts[index] for index in sample])
        return None if after is None or before is None else after - before

    return Accuracy(
        precision=measure(scoring.precision),
        recall=measure(scoring.recall),
        f1=measure(scoring.f1),
        f1_gain=None if arm is Arm.DRAFT else estimate(len(ours), gain),
    )


def _folded_share(results: Sequence[ArmResult]) -> Estimate | None:
    def share(sample: Sequence[int]) -> float | None:
        folded = [finding.folded for index in sample for finding in results[index].findings]
        return fmean(folded) if folded else None

    return estimate(len(results), share)


def _mean(values: Sequence[float]) -> Estimate | None:
    return estimate(len(values), lambda sample: fmean(values[index] for index in sample))
