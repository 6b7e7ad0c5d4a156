"""The daemon, and when each stage and source last succeeded."""

from collections.abc import Iterator
from datetime import timedelta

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
"""A change can do without its one line."""

_JUDGED_APART = {Stage.DISCOVERY, Stage.REVIEW, Stage.REFLECTION, Stage.OPERATOR, Stage.SETTINGS, Stage.QUEUE}


def daemon(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Without one, health rests on the stages alone, which may be run from cron."""
    beat, now = evidence.beat, evidence.now
    check = HealthCheck(name="daemon", detail="Running.")
    if not evidence.daemon_running:
        last_read = evidence.standing(Stage.DISCOVERY).streak.last_run
        if beat and not beat.stopped:
            detail = f"The daemon was last seen {when(beat.at, now)}, and ended without being stopped."
            yield check.but(status=HealthStatus.FAILING, detail=detail, fix=START)
        elif not last_read:
            yield check.but(status=HealthStatus.UNKNOWN, detail="Not running, and no source has been read.", fix=START)
        elif evidence.overdue(last_read):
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
    standing = evidence.standing(Stage.DISCOVERY)
    readings = standing.latest.readings if standing.latest else []
    for reading in readings:
        name, streak = f"source {reading.source}", standing.sources[reading.source]
        if streak.fault:
            yield HealthCheck.of(name, streak.fault, _history(streak, evidence))
        else:
            yield HealthCheck(name=name, detail=f"{_history(streak, evidence)} {sum(reading.open.values())} open.")
    if readings and (unread := len(evidence.settings.sources) - len(readings)) > 0:
        detail = f"{counted(unread, 'source')} in the settings had no part in the last discovery."
        yield HealthCheck(
            name="sources", status=HealthStatus.UNKNOWN, detail=detail, fix="Run `reviewd run discovery`."
        )


def discovery(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    yield _stage(evidence, Stage.DISCOVERY, evidence.settings.discovery.every)


def review(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """A long review leaves no outcome until it ends, and `claims` sees to one that is too long."""
    busy = evidence.in_state(ItemState.RUNNING)
    yield _stage(evidence, Stage.REVIEW, None if busy else evidence.settings.discovery.every)


def reflection(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Only a daemon promises to run it."""
    if evidence.daemon_running or evidence.standing(Stage.REFLECTION).latest:
        every = evidence.settings.reflection.every if evidence.daemon_running else None
        yield _stage(evidence, Stage.REFLECTION, every, HealthStatus.DEGRADED)


def operator(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """It is a process of its own, which may stop unseen. Never `failing`, or it could not run to mend that."""
    if policies := evidence.settings.operate:
        check = _stage(evidence, Stage.OPERATOR, min(policy.every for policy in policies), HealthStatus.DEGRADED)
        stopped = check.status is not HealthStatus.HEALTHY and not evidence.standing(Stage.OPERATOR).streak.fault
        yield check.but(fix="Run `reviewd operate`, or take [[operate]] out of the settings.") if stopped else check


def others(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """The stages that run only if there is work for them, and without which reviews still arrive."""
    for stage in Stage:
        if stage not in _JUDGED_APART and (latest := evidence.standing(stage).latest):
            check = _stage(evidence, stage, None, HealthStatus.DEGRADED)
            yield check if _matters(latest, evidence) else check.but(status=HealthStatus.HEALTHY, fix="", cause=None)


def _matters(latest: Outcome, evidence: HealthEvidence) -> bool:
    """Such a stage may not run again for days, so its failure must end with the need for it."""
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
    return not item.observation and evidence.standing(Stage.TRIAGE).streak.failures > TOLERATED_TRIAGE_FAILURES


def _stage(
    evidence: HealthEvidence, stage: Stage, every: timedelta | None, bad: HealthStatus = HealthStatus.FAILING
) -> HealthCheck:
    streak = evidence.standing(stage).streak
    check = HealthCheck(name=stage, detail=_history(streak, evidence))
    if streak.fault:
        return HealthCheck.of(stage, streak.fault, check.detail, bad)
    if not streak.last_success:
        return check.but(status=HealthStatus.UNKNOWN, fix="" if evidence.daemon_running else _how_to_run(stage))
    if every and evidence.overdue(streak.last_success, every):
        fix = RESTART if evidence.daemon_running else f"{_how_to_run(stage)} {LESS_OFTEN}"
        return check.but(status=bad, detail=f"{stage.capitalize()} is overdue. {check.detail}", fix=fix)
    return check


def _how_to_run(stage: Stage) -> str:
    return f"Run `reviewd up`, or `reviewd run {stage}`."


def _history(streak: Streak, evidence: HealthEvidence) -> str:
    failures = counted(streak.failures, "failure")
    if not streak.last_success:
        return f"No success yet, and {failures}." if streak.failures else "No run has ended yet."
    success = f"Last success {when(streak.last_success, evidence.now)}"
    return f"{success}, and {failures} since." if streak.failures else f"{success}."
