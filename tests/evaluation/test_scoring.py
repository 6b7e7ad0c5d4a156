import pytest

from reviewd.evaluation import scoring
from reviewd.evaluation.cases import EvalCase, ExpectedFinding, LabelLocation
from reviewd.evaluation.scores import scores
from reviewd.evaluation.trials import Arm, ArmResult, Trial
from reviewd.records.finding import Finding, Severity
from reviewd.records.usage import Usage


def label(start, end=None, text="The lock is never released"):
    return ExpectedFinding(places=[LabelLocation(path="a", start=start, end=end or start)], text=text)


def found(line, title="Is the lock released?", **fields):
    return Finding(**{"id": "F", "path": "a", "quote": "", "severity": "warning"} | fields, line=line, title=title)


@pytest.mark.parametrize(
    ("finding", "matches"),
    [
        (found(9), True),
        (found(13), True),
        (found(8), False),
        (found(14), False),
        (found(5, end_line=9), True),
        (found(10, side="old"), False),
        (found(10, path="b"), False),
    ],
)
def test_a_place_matches_within_one_line(finding, matches):
    assert scoring.in_place(finding, label(10, 12)) is matches


def test_nothing_counts_twice_and_no_match_is_lost_to_greed():
    assert scoring.tally([found(10), found(10)], [label(10)], scoring.in_place) == (1, 2, 1)
    assert scoring.tally([found(11), found(9)], [label(10), label(12)], scoring.in_place) == (2, 2, 2)


def test_the_right_place_with_other_words_is_no_match_by_words():
    labels = [label(10), label(50, text="The last page is dropped")]
    matches = scoring.in_place_and_words(labels)
    assert [
        matches(found(10, title), labels[0]) for title in ("Is the lock released?", "Could the name be shorter?", "")
    ] == [True, False, False]


def test_known_outputs_get_their_known_scores():
    cases = [
        EvalCase(name, labels, None)
        for name, labels in {
            "a": [label(1), label(20)],
            "b": [label(5)],
            "clean": [],
            "failed": [label(1)],
            "untried": [label(1)],
        }.items()
    ]

    def trial(name, draft, kept):
        arms = {
            Arm.DRAFT: ArmResult(findings=draft, usage=Usage(usd=1)),
            Arm.OTHER: ArmResult(findings=kept, usage=Usage(usd=None)),
        }
        return Trial(case=name, arms=arms)

    trials = {
        "a": trial("a", [found(1), found(40)], [found(1)]),
        "b": trial("b", [found(5), found(60, severity="suggestion")], [found(5)]),
        "clean": trial("clean", [found(3)], []),
        "failed": Trial(case="failed", error="No answer."),
    }
    result = scores(cases, trials, Severity.WARNING)
    draft, other = (each.by_place for each in result.arms)
    assert (result.cases, result.scored, list(result.failed)) == (5, 4, ["failed"])
    assert [each.value for each in (draft.precision, draft.recall, draft.f1)] == [0.5, 0.5, 0.5]
    assert [each.value for each in (other.precision, other.recall, other.f1_gain)] == pytest.approx([1, 0.5, 1 / 6])
    assert (other.precision.low, other.recall.low, other.recall.high) == (1, 0, 1)
    assert (result.arms[0].usd.value, result.arms[1].usd) == (1, None)


def test_an_interval_is_as_wide_as_theory_says():
    coin = [index % 2 for index in range(400)]
    interval = scoring.estimate(400, lambda some: sum(coin[index] for index in some) / 400)
    assert (interval.low, interval.high) == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.008)
