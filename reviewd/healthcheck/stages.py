"""Checks the daemon, and when each stage and each source last succeeded."""

from collections.abc import Iterator
from datetime import timedelta

from reviewd.atlas.history import branch_states
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.words import counted, when
from reviewd.outcomes.heartbeat import SHORTEST_GAP
from reviewd.records.health import HealthCheck, HealthStatus
from reviewd.records.item import ItemState
from reviewd.records.outcome import Outcome, Stage, Streak

START = "Start it with `reviewd up`."
RESTART = "Stop `reviewd up` and start it again."
LESS_OFTEN = "If you run it less often on purpose, raise discovery.every."
TOLERATED_TRIAGE_FAILURES = 2
"""Triage only adds a one-line observation, so a few failures do not matter."""

_CHECKED_SEPARATELY = {Stage.DISCOVERY, Stage.REVIEW, Stage.REFLECTION, Stage.OPERATOR, Stage.SETTINGS, Stage.QUEUE}


def daemon(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks the daemon's heartbeat. Having no daemon is healthy while the stages are run otherwise, as from cron."""
    beat = evidence.beat
    now = evidence.now
    check = HealthCheck(name="daemon", detail="Running.")
    if not evidence.daemon_running:
        last_read = evidence.summary(Stage.DISCOVERY).streak.last_run
        if beat and not beat.stopped:
            detail = f"The daemon was last seen {when(beat.at, now)}, and ended without being stopped."
            yield check.but(status=HealthStatus.FAILING, detail=detail, fix=START)
        elif not last_read:
            yield check.but(status=HealthStatus.UNKNOWN, detail="Not running, and no source has been read.", fix=START)
        elif evidence.is_overdue(last_read):
            yield check.but(
                status=HealthStatus.FAILING, detail="The daemon is not running, and nothing else is.", fix=START
            )
        else:
            yield check.but(detail="Not running. The stages are up to date without it.")
    elif not beat or beat.stopped:
        yield check.but(status=HealthStatus.UNKNOWN, detail="Starting or stopping.")
    elif now - beat.at > SHORTEST_GAP:
        detail = f"The daemon, process {beat.pid}, has given no sign of life since it did {when(beat.at, now)}."
        yield check.but(status=HealthStatus.FAILING, detail=detail, fix=f"Unless the machine has just woken: {RESTART}")
    else:
        yield check.but(detail=f"Running as process {beat.pid}, started {when(beat.started_at, now)}.")


def sources(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    summary = evidence.summary(Stage.DISCOVERY)
    readings = summary.latest.readings if summary.latest else []
    for reading in readings:
        name = f"source {reading.source}"
        streak = summary.sources[reading.source]
        if streak.fault:
            yield HealthCheck.of(name, streak.fault, _describe_streak(streak, evidence))
        elif reading.unfinished:
            detail = "An earlier discovery is still waiting for its answers."
            yield HealthCheck(name=name, status=HealthStatus.UNKNOWN, detail=detail)
        else:
            yield HealthCheck(
                name=name, detail=f"{_describe_streak(streak, evidence)} {sum(reading.open.values())} open."
            )
    if readings and (unread := len(evidence.settings.sources) - len(readings)) > 0:
        detail = f"{counted(unread, 'source')} in the settings had no part in the last discovery."
        yield HealthCheck(
            name="sources", status=HealthStatus.UNKNOWN, detail=detail, fix="Run `reviewd run discovery`."
        )


def discovery(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    yield _check_stage(evidence, Stage.DISCOVERY, evidence.settings.discovery.every)


def review(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """The stage is not overdue while a review runs, as that has no outcome yet. `claims` reports one that hangs."""
    if evidence.is_retrying:
        yield HealthCheck(name=Stage.REVIEW, status=HealthStatus.UNKNOWN, detail="Paused reviews are being retried.")
        return
    busy = evidence.in_state(ItemState.RUNNING)
    yield _check_stage(evidence, Stage.REVIEW, None if busy else evidence.settings.discovery.every)


def reflection(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reflection can be overdue only under a daemon, because nothing else is expected to run it."""
    if evidence.daemon_running or evidence.summary(Stage.REFLECTION).latest:
        every = evidence.settings.reflection.every if evidence.daemon_running else None
        yield _check_stage(evidence, Stage.REFLECTION, every, HealthStatus.DEGRADED)


def operator(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks the operator, a separate process. It is at worst degraded: failing would stop it from ever recovering."""
    if policies := evidence.settings.operate:
        check = _check_stage(evidence, Stage.OPERATOR, min(policy.every for policy in policies), HealthStatus.DEGRADED)
        stopped = check.status is not HealthStatus.HEALTHY and not evidence.summary(Stage.OPERATOR).streak.fault
        yield check.but(fix="Run `reviewd operate`, or take [[operate]] out of the settings.") if stopped else check


def others(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks the stages that run only if there is work for them, and without which reviews still arrive."""
    for stage in Stage:
        if stage not in _CHECKED_SEPARATELY and (latest := evidence.summary(stage).latest):
            check = _check_stage(evidence, stage, None, HealthStatus.DEGRADED)
            yield (
                check
                if _is_still_relevant(latest, evidence)
                else check.but(status=HealthStatus.HEALTHY, fix="", cause=None)
            )


def default_branches(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports each branch that the atlas is still trying, and failing, to fetch. A source that is down explains it."""
    latest = evidence.summary(Stage.DISCOVERY).latest
    if latest and any(reading.fault for reading in latest.readings):
        return
    for state in branch_states(evidence.home):
        if state.failure and state.tried_at and not evidence.is_overdue(state.tried_at):
            last = f" Last success {when(state.fetched_at, evidence.now)}." if state.fetched_at else ""
            yield HealthCheck(
                name=f"atlas {state.repo.title}",
                status=HealthStatus.DEGRADED,
                detail=f"Its default branch could not be fetched. {state.failure}{last}",
                fix="Once that is put right, run `reviewd run atlas`.",
            )


def _is_still_relevant(latest: Outcome, evidence: HealthEvidence) -> bool:
    """Returns whether the outcome still counts. The stage may not run for days, so a failure ends with its work."""
    if latest.ok:
        return True
    if evidence.awake_since(latest.at) > timedelta(days=1):
        return False
    if not latest.key or latest.stage not in (Stage.MAP, Stage.TRIAGE):
        return True
    if not (item := next((item for item in evidence.items if item.key == latest.key), None)):
        return False
    if latest.stage is Stage.MAP:
        return item.behind
    return not item.observation and evidence.summary(Stage.TRIAGE).streak.failures > TOLERATED_TRIAGE_FAILURES


def _check_stage(
    evidence: HealthEvidence, stage: Stage, every: timedelta | None, status_if_bad: HealthStatus = HealthStatus.FAILING
) -> HealthCheck:
    streak = evidence.summary(stage).streak
    check = HealthCheck(name=stage, detail=_describe_streak(streak, evidence))
    if streak.fault:
        return HealthCheck.of(stage, streak.fault, check.detail, status_if_bad)
    if not streak.last_success:
        return check.but(status=HealthStatus.UNKNOWN, fix="" if evidence.daemon_running else _how_to_run(stage))
    if every and evidence.is_overdue(streak.last_success, every):
        fix = RESTART if evidence.daemon_running else f"{_how_to_run(stage)} {LESS_OFTEN}"
        return check.but(status=status_if_bad, detail=f"{stage.capitalize()} is overdue. {check.detail}", fix=fix)
    return check


def _how_to_run(stage: Stage) -> str:
    return f"Run `reviewd up`, or `reviewd run {stage}`."


def _describe_streak(streak: Streak, evidence: HealthEvidence) -> str:
    failures = counted(streak.failures, "failure")
    if not streak.last_success:
        return f"No success yet, and {failures}." if streak.failures else "No run has ended yet."
    success = f"Last success {when(streak.last_success, evidence.now)}"
    return f"{success}, and {failures} since." if streak.failures else f"{success}."
