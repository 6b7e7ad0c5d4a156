"""Health: outcomes in, a report out. That something ran recently proves nothing, and no evidence is `unknown`.

A check is a function from `HealthEvidence` to any number of `HealthCheck`s, and one entry in `CHECKS`.
It reads only what is stored, and so is quick; what needs a network is gathered beforehand, by `checkup`.
"""

from collections.abc import Callable, Iterator

from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.healthcheck import figures, machine, models, queue, review_quality, stages
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.home import Home
from reviewd.records.health import Checkup, HealthCheck, HealthReport, HealthStatus
from reviewd.records.outcome import Fault

Judge = Callable[[HealthEvidence], Iterator[HealthCheck]]

CHECKS: list[Judge] = [
    machine.settings,
    machine.git,
    machine.disk,
    stages.daemon,
    stages.sources,
    stages.discovery,
    models.each_model,
    models.budget,
    stages.review,
    stages.reflection,
    stages.operator,
    stages.others,
    queue.queue,
    queue.snapshot,
    queue.recount,
    queue.emptied,
    queue.waiting,
    queue.claims,
    queue.parked,
    queue.pages,
    review_quality.reading,
    review_quality.verifying,
    review_quality.critic,
]
"""Causes come before their effects."""


def report(home: Home, settings: Settings, clock: Clock = now, *, checkup: Checkup | None = None) -> HealthReport:
    """By the stored checkup, unless another is given."""
    evidence = HealthEvidence(home, settings, clock(), checkup)
    checks = [check for judge in CHECKS for check in _judged(judge, evidence)]
    status = HealthStatus.worst(check.status for check in checks)
    return HealthReport(
        status=status, at=evidence.now, checks=checks, gaps=evidence.gaps_this_week, figures=figures.of(evidence)
    )


def obstacle(home: Home, settings: Settings, clock: Clock = now) -> str | None:
    """Why nothing may be done unattended, such as merging. None unless health is failing."""
    judged = report(home, settings, clock)
    return f"Health is failing. {judged.troubles[0]}" if judged.status is HealthStatus.FAILING else None


def _judged(judge: Judge, evidence: HealthEvidence) -> list[HealthCheck]:
    """A check that cannot read its evidence must not silence the others."""
    try:
        return list(judge(evidence))
    except Exception as error:
        return [HealthCheck.of(judge.__name__.replace("_", " "), Fault.of(error), "So this could not be checked.")]
