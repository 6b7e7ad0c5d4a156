"""Merges findings that make the same point, and puts the rest in order."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TypeVar

from reviewd.records.finding import Evidence, Finding, Grade, SetAside, Severity, Statement

MAX_UNFOLDED = 10

F = TypeVar("F", bound=Finding)
T = TypeVar("T")


def same_point(one: Finding, other: Finding) -> bool:
    """Returns whether two findings say the same thing. One line can have two problems, so the place is not enough."""
    if (one.path, one.side) != (other.path, other.side) or abs(one.line - other.line) > 2:
        return False
    titles = _similarity(one.title, other.title)
    if one.line != other.line:
        return titles == 1 and one.quote != other.quote and _similarity(one.body, other.body) == 1
    if _names_only_in(one, other) and _names_only_in(other, one):
        return False
    wording = _similarity(f"{one.title} {one.body}", f"{other.title} {other.body}")
    share_a_rule = one.rule is not None and one.rule == other.rule
    enough_wording = 0.25 if share_a_rule else 0.45
    return titles >= 0.6 or (titles > 0 and wording >= enough_wording)


def merged(findings: Iterable[F]) -> list[F]:
    """Returns the most severe finding for each point, with the others merged into it."""
    kept: list[F] = []
    for finding in ranked(findings):
        for index, other in enumerate(kept):
            if _reason_for(finding) == _reason_for(other) and same_point(finding, other):
                kept[index] = absorb(other, finding, independent=True)
                break
        else:
            kept.append(finding)
    return kept


def absorb(finding: F, duplicate: Finding, *, independent: bool) -> F:
    """Merges `duplicate` into `finding`, which keeps its words, its place and its evidence.

    `independent` says that the two passes came to the point without seeing each other's work.
    """
    evidence = list(duplicate.evidence)
    is_elsewhere = (duplicate.path, duplicate.line, duplicate.side) != (finding.path, finding.line, finding.side)
    if is_elsewhere and not isinstance(duplicate, SetAside):  # The quote of one that is set aside may be false.
        place = Evidence(path=duplicate.path, line=duplicate.line, side=duplicate.side, quote=duplicate.quote)
        evidence.insert(0, place)
    statements = [Statement.of(duplicate), *duplicate.merged]
    finders = [duplicate.by, *duplicate.also_found_by] if independent else []
    proofs = [proof for proof in (finding.proof, duplicate.proof) if proof]
    merged_finding = finding.but(
        proof=max(proofs, key=lambda proof: proof.reproduced, default=None),
        evidence=_joined(finding.evidence, evidence),
        empty_searches=_joined(finding.empty_searches, duplicate.empty_searches),
        merged=_joined(finding.merged, [said for said in statements if said != Statement.of(finding)]),
        also_found_by=_joined(finding.also_found_by, [name for name in finders if name != finding.by]),
        raised_by=finding.raised_by or duplicate.raised_by,
    )
    return with_claimed_severity(merged_finding, duplicate.highest_severity)


def with_claimed_severity(finding: F, claimed: Severity) -> F:
    """Notes that a model gave the finding this severity, if that is higher than any noted so far."""
    return finding.but(claimed_severity=claimed) if claimed.rank < finding.highest_severity.rank else finding


def ranked(findings: Iterable[F]) -> list[F]:
    """Sorts by severity; then what is new to the author and what is confirmed come first; then the model's order."""

    def rank(finding: Finding) -> tuple[bool, int, bool, bool]:
        is_unconfirmed = finding.grade is not Grade.CONFIRMED
        return finding.not_worth_sending, finding.severity.rank, bool(finding.raised_by), is_unconfirmed

    return sorted(findings, key=rank)


def folded(findings: Iterable[Finding]) -> list[Finding]:
    """Ranks the findings, and folds those that are not worth sending or come after the tenth. Never a blocking one."""
    result = []
    for place, finding in enumerate(ranked(findings)):
        is_minor = finding.not_worth_sending or place >= MAX_UNFOLDED
        result.append(finding.but(folded=is_minor and finding.severity is not Severity.BLOCKING))
    return result


def ids_from(first: int, prefix: str = "F") -> Iterator[str]:
    return (f"{prefix}{number}" for number in count(first))


def with_ids(findings: Iterable[F], ids: Iterator[str]) -> list[F]:
    return [finding.but(id=next(ids)) for finding in findings]


def _reason_for(finding: Finding) -> str | None:
    return finding.reason if isinstance(finding, SetAside) else None


def _names_only_in(finding: Finding, other: Finding) -> set[str]:
    """Returns the names from the code that one finding's title has, and the other's title does not."""
    in_backticks = " ".join(re.findall(r"`([^`]+)`", finding.title))
    names = _words(finding.title, r"\w+") & _words(f"{in_backticks} {finding.quote}", r"\w+")
    return names - _words(other.title, r"\w+")


def _similarity(one: str, other: str) -> float:
    """Returns the share of their words that two texts have in common."""
    ours = _words(one)
    theirs = _words(other)
    return len(ours & theirs) / len(ours | theirs) if ours | theirs else float(one == other)


def _words(text: str, pattern: str = r"\w{3,}|\d+") -> set[str]:
    return set(re.findall(pattern, text.lower()))


def _joined(first: list[T], second: Iterable[T]) -> list[T]:
    """Appends the items of `second` that are not there yet."""
    result = list(first)
    for item in second:
        if item not in result:
            result.append(item)
    return result
