"""Checks for reviews that succeed but are of little use. One review proves nothing, so each check needs a series."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.words import counted
from reviewd.records.health import HealthCheck, HealthStatus
from reviewd.records.outcome import RoundCounts

UNREAD_ROUNDS = 10
UNVERIFIED_FINDINGS = 8
UNREFUTED_FINDINGS = 75
"""A critic that refutes one finding in twenty would have such a run once in fifty times."""


def reading(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports a reviewer that never opens a file."""
    if tallies := _tallies(evidence):
        run = _latest_streak(tallies, lambda tally: not tally.files_read)
        if len(run) >= UNREAD_ROUNDS:
            fix = "See that the server passes tool calls on, or set models.reviewer.model to a stronger model."
            yield _degraded("reading", f"In the last {len(run)} reviews the reviewer opened no file.", fix)
        else:
            read = sum(bool(tally.files_read) for tally in tallies)
            yield HealthCheck(name="reading", detail=f"The reviewer opened files in {read} of {_recent(tallies)}.")


def verifying(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports a reviewer whose findings never match the code."""
    tallies = _tallies(evidence)
    if raised := sum(tally.raised for tally in tallies):
        run = sum(tally.raised for tally in _latest_streak(tallies, lambda tally: tally.unverified == tally.raised))
        if run >= UNVERIFIED_FINDINGS:
            fix = "Set models.reviewer.model to a stronger model."
            yield _degraded("verifying", f"None of the last {run} findings could be verified against the code.", fix)
        else:
            verified = raised - sum(tally.unverified for tally in tallies)
            detail = f"{verified} of {counted(raised, 'finding')} in {_recent(tallies)} could be verified."
            yield HealthCheck(name="verifying", detail=detail)


def critic(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports a critic that never refutes a finding."""
    tallies = _tallies(evidence)
    if graded := sum(tally.graded for tally in tallies):
        run = sum(tally.graded for tally in _latest_streak(tallies, lambda tally: not tally.refuted))
        if run >= UNREFUTED_FINDINGS:
            fix = "Spot-check a review. If its findings are weak, set models.critic.model to another model."
            yield _degraded("critic", f"The critic has refuted none of the last {run} findings.", fix)
        else:
            refuted = sum(tally.refuted for tally in tallies)
            yield HealthCheck(name="critic", detail=f"The critic refuted {refuted} of {counted(graded, 'finding')}.")


def _tallies(evidence: HealthEvidence) -> list[RoundCounts]:
    """Returns the counts of each round since the models were last changed, newest first."""
    tallies = [outcome.tally for outcome in evidence.reviews if outcome.tally]
    return _latest_streak(tallies, lambda tally: tally.models == tallies[0].models)


def _latest_streak(tallies: list[RoundCounts], matches: Callable[[RoundCounts], bool]) -> list[RoundCounts]:
    return list(takewhile(matches, tallies))


def _recent(tallies: list[RoundCounts]) -> str:
    return counted(len(tallies), "recent review")


def _degraded(name: str, detail: str, fix: str) -> HealthCheck:
    return HealthCheck(name=name, status=HealthStatus.DEGRADED, detail=detail, fix=fix)
