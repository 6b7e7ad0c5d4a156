"""Checks that each model can be used, that none retires soon, and that the day's cap is not reached."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from reviewd.advice import how_to_change_model
from reviewd.errors import Cause
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.words import when
from reviewd.outcomes.spend import Ledger
from reviewd.records.health import HealthCheck, HealthStatus, Probe
from reviewd.records.item import ItemState
from reviewd.records.outcome import Fault, Stage

NOTICE = timedelta(days=30)
"""How long before a model's retirement its check becomes degraded."""

_TRIAGE = "models.triage.model"


def each_model(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    checkup = evidence.checkup
    if not checkup:
        detail = "The providers have not been asked about these models lately."
        yield HealthCheck(
            name="models", status=HealthStatus.UNKNOWN, detail=detail, fix="Run `reviewd health --fresh`."
        )
    elif checkup.no_team:
        in_use = evidence.summary(Stage.DISCOVERY).latest
        yield HealthCheck.of("models", checkup.no_team, status=HealthStatus.FAILING if in_use else HealthStatus.UNKNOWN)
    else:
        yield from (_model(evidence, probe, checkup.at) for probe in checkup.probes)


def budget(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    caps = evidence.settings.budget
    spent = Ledger(evidence.home, lambda: evidence.now).spent()
    detail = f"${spent.usd:,.2f} of today's ${caps.per_day:,.2f} is spent."
    if spent.unpriced_tokens:
        detail += f" So are {spent.unpriced_tokens:,} of {caps.tokens_per_day:,} tokens whose price is unknown."
    capped = next((fault for fault in _pauses(evidence) if fault.cause is Cause.DAY_CAP), None)
    yield HealthCheck.of("budget", capped) if capped else HealthCheck(name="budget", detail=detail)


def _model(evidence: HealthEvidence, probe: Probe, asked: datetime) -> HealthCheck:
    """Checks one model by its probe and by real calls.

    Listing a provider's models does not show whether the account has credit, so paused reviews count too. An answer
    that is newer than the probe overrides the probe's fault.
    """
    name = f"model {probe.setting.split('.')[1]}"
    answered = None if probe.confirmed else _last_answer(evidence, probe)
    fault = None if answered and answered > asked else probe.fault
    fault = fault or next((pause for pause in _pauses(evidence) if pause.setting == probe.setting), None)
    if fault:
        status = HealthStatus.DEGRADED if probe.setting == _TRIAGE else HealthStatus.FAILING
        return HealthCheck.of(name, fault, status=status)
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
        fix=how_to_change_model(probe.setting.split(".")[1]),
    )


def _last_answer(evidence: HealthEvidence, probe: Probe) -> datetime | None:
    if probe.setting == _TRIAGE:
        return evidence.summary(Stage.TRIAGE).streak.last_success
    rounds = evidence.outcomes.read(Stage.REVIEW)
    return next((outcome.at for outcome in rounds if outcome.tally and probe.model in outcome.tally.models), None)


def _pauses(evidence: HealthEvidence) -> Iterator[Fault]:
    """Yields the faults that have paused waiting changes, unless a review has succeeded since."""
    if evidence.summary(Stage.REVIEW).streak.fault and not evidence.is_retrying:
        yield from (item.fault for item in evidence.in_state(ItemState.WAITING) if item.fault and item.fault.pause)
