"""Matches findings to labels, and computes precision, recall and F1 with bootstrap intervals over pull requests."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from reviewd.evaluation.cases import ExpectedFinding
from reviewd.records import Record
from reviewd.records.finding import Finding

MAX_LINE_DISTANCE = 1
"""A finding is in a label's place if it is within this many lines of it."""
MIN_SIMILARITY = 0.21
"""The least cosine similarity, of words weighted by rarity, at which a finding's text matches a label's."""
RESAMPLES = 1000

Matches = Callable[[Finding, ExpectedFinding], bool]


class MatchCounts(NamedTuple):
    """The numbers of matched pairs, findings and labels in one pull request."""

    matched: int
    findings: int
    labels: int


class Estimate(Record):
    """A value, and the range that holds 95% of the values from resampling the pull requests."""

    value: float
    low: float
    high: float


def in_place(finding: Finding, label: ExpectedFinding) -> bool:
    """Returns whether a finding is at one of the label's locations."""
    return any(
        (place.path, place.side) == (finding.path, finding.side)
        and place.start - MAX_LINE_DISTANCE <= (finding.end_line or finding.line)
        and finding.line <= place.end + MAX_LINE_DISTANCE
        for place in label.places
    )


def in_place_and_words(labels: Sequence[ExpectedFinding]) -> Matches:
    """Returns a matcher that needs both the place and similar words.

    Word weights come from the set's labels alone, so that a case's score does not depend on other runs.
    """
    label_counts = Counter(word for label in labels for word in _words(label.text))

    def weights(text: str) -> dict[str, float]:
        return {word: math.log((len(labels) + 1) / (label_counts[word] + 1)) + 1 for word in _words(text)}

    def matches(finding: Finding, label: ExpectedFinding) -> bool:
        ours = weights(f"{finding.title} {finding.body}")
        theirs = weights(label.text)
        shared = sum(weight**2 for word, weight in ours.items() if word in theirs)
        threshold = MIN_SIMILARITY * math.hypot(*ours.values()) * math.hypot(*theirs.values())
        return in_place(finding, label) and shared > 0 and shared >= threshold

    return matches


def tally(findings: Sequence[Finding], labels: Sequence[ExpectedFinding], matches: Matches) -> MatchCounts:
    """Counts the largest one-to-one matching of findings to labels, found by augmenting paths."""
    options = [[index for index, label in enumerate(labels) if matches(finding, label)] for finding in findings]
    finding_of_label: dict[int, int] = {}

    def place(finding: int, tried: set[int]) -> bool:
        for label in options[finding]:
            if label not in tried:
                tried.add(label)
                if label not in finding_of_label or place(finding_of_label[label], tried):
                    finding_of_label[label] = finding
                    return True
        return False

    matched = sum(place(finding, set()) for finding in range(len(findings)))
    return MatchCounts(matched, len(findings), len(labels))


def precision(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(sum(counts.matched for counts in tallies), sum(counts.findings for counts in tallies))


def recall(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(sum(counts.matched for counts in tallies), sum(counts.labels for counts in tallies))


def f1(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(
        2 * sum(counts.matched for counts in tallies), sum(counts.findings + counts.labels for counts in tallies)
    )


def estimate(count: int, statistic: Callable[[Sequence[int]], float | None]) -> Estimate | None:
    """Returns a statistic with its bootstrap interval, or None if it is undefined.

    `statistic` takes the indexes of a sample of the `count` pull requests.
    """
    if not count or (value := statistic(range(count))) is None:
        return None
    rng = random.Random(0)
    samples = (statistic(rng.choices(range(count), k=count)) for _ in range(RESAMPLES))
    values = sorted(sample for sample in samples if sample is not None)
    tail = len(values) // 40  # 2.5% at each end.
    return Estimate(value=value, low=values[tail], high=values[-1 - tail])


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _words(text: str) -> Iterable[str]:
    return set(re.findall(r"[^\W_]{3,}", text.lower()))
