"""Whether each model can be used, now and next month, and whether the day's cap leaves room."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from reviewd.errors import Cause
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.words import when
from reviewd.outcomes.spend import Ledger
from reviewd.records.health import HealthCheck, HealthStatus, Probe
from reviewd.records.item import ItemState
from reviewd.records.outcome import Fault, Stage

NOTICE = timedelta(days=30)
"""How long before its retirement a model needs the person."""

_TRIAGE = "models.triage.model"


def each_model(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    checkup = evidence.checkup
    if not checkup:
        detail = "The providers have not been asked about these models lately."
        yield HealthCheck(
            name="models", status=HealthStatus.UNKNOWN, detail=detail, fix="Run `reviewd health --fresh`."
        )
    elif checkup.no_team:
        in_use = evidence.standing(Stage.DISCOVERY).latest
        yield HealthCheck.of("models", checkup.no_team, status=HealthStatus.FAILING if in_use else HealthStatus.UNKNOWN)
    else:
        yield from (_model(evidence, probe, checkup.at) for probe in checkup.probes)


def budget(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    caps, spent = evidence.settings.budget, Ledger(evidence.home, lambda: evidence.now).spent()
    detail = f"${spent.usd:,.2f} of today's ${caps.per_day:,.2f} is spent."
    if spent.unpriced_tokens:
        detail += f" So are {spent.unpriced_tokens:,} of {caps.tokens_per_day:,} tokens whose price is unknown."
    capped = next((fault for fault in _pauses(evidence) if fault.cause is Cause.DAY_CAP), None)
    yield HealthCheck.of("budget", capped) if capped else HealthCheck(name="budget", detail=detail)


def _model(evidence: HealthEvidence, probe: Probe, asked: datetime) -> HealthCheck:
    """A catalogue knows nothing of credit, and a real answer outweighs an older probe."""
    name = f"model {probe.setting.split('.')[1]}"
    answered = None if probe.confirmed else _last_answer(evidence, probe)
    fault = None if answered and answered > asked else probe.fault
    if fault := fault or next((each for each in _pauses(evidence) if probe.setting in each.message), None):
        return HealthCheck.of(
            name, fault, status=HealthStatus.DEGRADED if probe.setting == _TRIAGE else HealthStatus.FAILING
        )
    if probe.deprecated:
        return _retiring(name, probe, evidence.now)
    if probe.confirmed:
        return HealthCheck(
            name=name, detail=f"{probe.model} was in its provider's catalogue {when(asked, evidence.now)}."
        )
    if answered:
        return HealthCheck(name=name, detail=f"{probe.model} last answered {when(answered, evidence.now)}.")
    detail = f"{probe.model} has no catalogue to ask, and has had no work yet."
    return HealthCheck(name=name, status=HealthStatus.UNKNOWN, detail=detail, fix="Its first answer will tell.")


def _retiring(name: str, probe: Probe, now: datetime) -> HealthCheck:
    fate = f"is to be retired on {probe.retires}" if probe.retires else "is deprecated, with no date yet"
    return HealthCheck(
        name=name,
        status=HealthStatus.HEALTHY if probe.retires and probe.retires - now.date() > NOTICE else HealthStatus.DEGRADED,
        detail=f"The model {probe.model} ({probe.setting}) {fate}.",
        fix=f"Set {probe.setting} to a current model.",
    )


def _last_answer(evidence: HealthEvidence, probe: Probe) -> datetime | None:
    if probe.setting == _TRIAGE:
        return evidence.standing(Stage.TRIAGE).streak.last_success
    rounds = evidence.outcomes.read(Stage.REVIEW)
    return next((each.at for each in rounds if each.tally and probe.model in each.tally.models), None)


def _pauses(evidence: HealthEvidence) -> Iterator[Fault]:
    """What the changes that wait have run into, and no later review has disproved."""
    if evidence.standing(Stage.REVIEW).streak.fault:
        yield from (item.fault for item in evidence.in_state(ItemState.WAITING) if item.fault and item.fault.pause)
