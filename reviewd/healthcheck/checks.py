"""Runs the health checks, and builds the report.

A check is a function from `HealthEvidence` to any number of `HealthCheck`s. To add one, write it in a module of this
package and add one line to `CHECKS`. A check reads only what is stored, so that it is quick. Whatever needs the
network is gathered beforehand, by `checkup`.
"""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name

from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.healthcheck import figures
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.home import Home
from reviewd.records.health import Checkup, HealthCheck, HealthReport, HealthStatus
from reviewd.records.outcome import Fault

CheckFunction = Callable[[HealthEvidence], Iterator[HealthCheck]]

CHECKS = [
    "machine:settings",
    "guidance:guidance",
    "machine:git",
    "machine:disk",
    "sandbox:sandbox",
    "stages:daemon",
    "stages:sources",
    "stages:discovery",
    "models:each_model",
    "models:budget",
    "stages:review",
    "stages:reflection",
    "stages:operator",
    "stages:others",
    "stages:default_branches",
    "queue:queue",
    "queue:snapshot",
    "queue:recount",
    "queue:emptied",
    "queue:waiting",
    "queue:claims",
    "queue:parked",
    "queue:pages",
    "queue:decisions",
    "review_quality:reading",
    "review_quality:verifying",
    "review_quality:critic",
]
"""Each check as `module:function`. Causes come before their effects, because a fault is reported by the first."""

_FUNCTIONS: list[CheckFunction] = [resolve_name(f"{__package__}.{name}") for name in CHECKS]


def report(home: Home, settings: Settings, clock: Clock = now, *, checkup: Checkup | None = None) -> HealthReport:
    """Runs every check. It uses the stored checkup, unless another is given."""
    evidence = HealthEvidence(home, settings, clock(), checkup)
    checks = [check for function in _FUNCTIONS for check in _run_check(function, evidence)]
    status = HealthStatus.worst(check.status for check in checks)
    return HealthReport(
        status=status, at=evidence.now, checks=checks, gaps=evidence.gaps_this_week, figures=figures.of(evidence)
    )


def obstacle(home: Home, settings: Settings, clock: Clock = now) -> str | None:
    """Returns why nothing may be done unattended, such as merging, or None unless health is failing."""
    health = report(home, settings, clock)
    return f"Health is failing. {health.troubles[0]}" if health.status is HealthStatus.FAILING else None


def _run_check(function: CheckFunction, evidence: HealthEvidence) -> list[HealthCheck]:
    """Runs one check. If it raises, that is reported as its failure, and the other checks still run."""
    try:
        return list(function(evidence))
    except Exception as error:
        return [HealthCheck.of(function.__name__.replace("_", " "), Fault.of(error), "So this could not be checked.")]
