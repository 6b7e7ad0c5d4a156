"""Precision, recall and F1, with intervals over pull requests."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from reviewd.evaluation.cases import ExpectedFinding
from reviewd.records import Record
from reviewd.records.finding import Finding

NEAR = 1
"""A finding is in a label's place if it is within this many lines of it."""
ALIKE = 0.21
"""From this cosine of rarity-weighted words on, a finding says what its label says."""
RESAMPLES = 1000

Matches = Callable[[Finding, ExpectedFinding], bool]


class MatchCounts(NamedTuple):
    """Of one pull request."""

    matched: int
    findings: int
    labels: int


class Estimate(Record):
    """A value, and the range that holds 95% of the values from resampling the pull requests."""

    value: float
    low: float
    high: float


def in_place(finding: Finding, label: ExpectedFinding) -> bool:
    return any(
        (place.path, place.side) == (finding.path, finding.side)
        and place.start - NEAR <= (finding.end_line or finding.line)
        and finding.line <= place.end + NEAR
        for place in label.places
    )


def in_place_and_words(labels: Sequence[ExpectedFinding]) -> Matches:
    """A word's weight comes from the set's labels alone, so that one case's score does not depend on other runs."""
    spread = Counter(word for label in labels for word in _words(label.text))

    def weights(text: str) -> dict[str, float]:
        return {word: math.log((len(labels) + 1) / (spread[word] + 1)) + 1 for word in _words(text)}

    def matches(finding: Finding, label: ExpectedFinding) -> bool:
        ours, theirs = weights(f"{finding.title} {finding.body}"), weights(label.text)
        shared = sum(weight**2 for word, weight in ours.items() if word in theirs)
        return in_place(finding, label) and 0 < shared >= ALIKE * math.hypot(*ours.values()) * math.hypot(
            *theirs.values()
        )

    return matches


def tally(findings: Sequence[Finding], labels: Sequence[ExpectedFinding], matches: Matches) -> MatchCounts:
    """The largest pairing in which no finding and no label counts twice."""
    options = [[index for index, label in enumerate(labels) if matches(finding, label)] for finding in findings]
    holder: dict[int, int] = {}

    def place(finding: int, tried: set[int]) -> bool:
        for label in options[finding]:
            if label not in tried:
                tried.add(label)
                if label not in holder or place(holder[label], tried):
                    holder[label] = finding
                    return True
        return False

    return MatchCounts(sum(place(finding, set()) for finding in range(len(findings))), len(findings), len(labels))


def precision(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(sum(each.matched for each in tallies), sum(each.findings for each in tallies))


def recall(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(sum(each.matched for each in tallies), sum(each.labels for each in tallies))


def f1(tallies: Sequence[MatchCounts]) -> float | None:
    return _ratio(2 * sum(each.matched for each in tallies), sum(each.findings + each.labels for each in tallies))


def estimate(count: int, statistic: Callable[[Sequence[int]], float | None]) -> Estimate | None:
    """Of a statistic over some of `count` pull requests, given by their indexes. None where it is undefined."""
    if not count or (value := statistic(range(count))) is None:
        return None
    chance = random.Random(0)
    samples = (statistic(chance.choices(range(count), k=count)) for _ in range(RESAMPLES))
    values = sorted(sample for sample in samples if sample is not None)
    tail = len(values) // 40
    return Estimate(value=value, low=values[tail], high=values[-1 - tail])


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _words(text: str) -> Iterable[str]:
    return set(re.findall(r"[^\W_]{3,}", text.lower()))
