"""Checks that the queue is undamaged, that it matches the forge, and that its items progress and have their pages."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from reviewd.artifacts import Artifacts
from reviewd.artifacts.integrity import has_page
from reviewd.errors import Cause, Failure
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.healthcheck.stages import RESTART
from reviewd.healthcheck.words import counted, lasting, some, when
from reviewd.records.health import HealthCheck, HealthStatus
from reviewd.records.item import ItemState, QueueItem
from reviewd.records.outcome import Fault, SourceResult, Stage

LONGEST_WAIT = timedelta(days=1)
LONGEST_CLAIM = timedelta(hours=3)
SUSPICIOUS_CLOSINGS = 3
"""It is suspicious if this many changes all close unmerged between two discoveries."""
REPORTED_DISCOVERIES = 48
"""For how many discoveries that is reported, within one day."""


def queue(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    try:
        contents = evidence.queue.store.read()
    except Failure as damage:
        yield HealthCheck.of("queue", Fault.of(damage))
        return
    if repaired := evidence.summary(Stage.QUEUE).streak.fault:
        yield HealthCheck.of("queue", repaired)
    elif evidence.queue.store.path.exists():
        yield HealthCheck(name="queue", detail=f"Sound, with {counted(len(contents.items), 'change')}.")


def snapshot(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    store = evidence.queue.store
    if good := store.good_snapshot():
        taken = datetime.fromtimestamp(good.stat().st_mtime, UTC)
        yield HealthCheck(name="snapshot", detail=f"The newest is sound, and was taken {when(taken, evidence.now)}.")
    elif store.path.exists():
        detail = "The newest snapshot of the queue is missing or damaged."
        fix = "Run `reviewd queue restore`, which takes another."
        yield HealthCheck(name="snapshot", status=HealthStatus.DEGRADED, detail=detail, fix=fix, cause=Cause.DAMAGED)


def recount(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Compares each forge's own count of open changes with the queue's."""
    if not (checkup := evidence.checkup):
        return
    check = HealthCheck(
        name="recount", detail=f"The queue matched the forges' own counts {when(checkup.at, evidence.now)}."
    )
    differences = [f"{count.repo} has {count.forge} open and the queue {count.board}" for count in checkup.differences]
    if any(count.confirmed for count in checkup.differences):
        fix = "See that the token may list the pull requests. If it may, this is a bug in reviewd: please report it."
        detail = f"A discovery has left the queue unlike the forge: {some(differences)}."
        yield check.but(status=HealthStatus.FAILING, detail=detail, fix=fix)
    elif checkup.uncounted:
        yield HealthCheck.of("recount", checkup.uncounted[0], status=HealthStatus.UNKNOWN)
    elif differences:
        yield check.but(detail=f"The forge has moved since the last discovery: {some(differences)}.")
    elif checkup.recounts:
        yield check


def emptied(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports a source that suddenly has no changes: a token that has lost its rights may get that, and no error."""
    latest = evidence.summary(Stage.DISCOVERY).latest
    for source in (result.source for result in (latest.readings if latest else ()) if _is_empty(result)):
        outcomes = islice(
            evidence.outcomes.read(Stage.DISCOVERY, evidence.now - timedelta(days=1)), REPORTED_DISCOVERIES
        )
        earlier = (result for outcome in outcomes for result in outcome.readings if result.source == source)
        before = next((result for result in earlier if not (_is_empty(result) or result.fault)), None)
        if before and (count := sum(before.open.values())) >= SUSPICIOUS_CLOSINGS:
            yield HealthCheck(
                name=f"emptied {source}",
                status=HealthStatus.DEGRADED,
                detail=f"{source} suddenly returns nothing. It had {count} open changes, and none of them was merged.",
                fix="See that it can still be read in full. If they were really closed, this passes within a day.",
            )


def waiting(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks each waiting item's own fault and age, because another change's success makes the stage look healthy."""
    items = evidence.in_state(ItemState.WAITING)
    stopped = [item for item in (*items, *evidence.in_state(ItemState.RUNNING)) if item.fault]
    if evidence.is_retrying:
        stopped = [item for item in stopped if item.fault and not item.fault.pause]
    if stopped and (fault := stopped[0].fault):
        status = HealthStatus.FAILING if evidence.summary(Stage.REVIEW).streak.fault else HealthStatus.DEGRADED
        yield HealthCheck.of("waiting", fault, f"Held up: {some([item.key for item in stopped])}.", status)
    elif items:
        oldest = min(items, key=lambda item: _waiting_since(item, evidence.now))
        span = evidence.awake_since(_waiting_since(oldest, evidence.now))
        check = HealthCheck(
            name="waiting", detail=f"{len(items)} waiting; the oldest, {oldest.key}, for {lasting(span)}."
        )
        fix = "Raise review.slots, or have fewer changes reviewed unasked."
        yield check.but(status=HealthStatus.DEGRADED, fix=fix) if span > LONGEST_WAIT else check
    elif evidence.items:
        yield HealthCheck(name="waiting", detail="Nothing is waiting.")


def claims(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports a review that has been running for too long."""
    if running := evidence.in_state(ItemState.RUNNING):
        span, key = max((evidence.awake_since(item.claimed_at or evidence.now), item.key) for item in running)
        if span > LONGEST_CLAIM:
            detail = f"The review of {key} has run for {lasting(span)}."
            fix = f"{RESTART} It resumes at its last step."
            yield HealthCheck(name="claims", status=HealthStatus.FAILING, detail=detail, fix=fix)
        else:
            yield HealthCheck(name="claims", detail=f"{len(running)} running; the longest, {key}, for {lasting(span)}.")


def parked(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    items = evidence.in_state(ItemState.PARKED)
    if items and (fault := items[0].fault):
        fault = fault.but(fix=f"{fault.fix} `reviewd queue retry` tries again.".strip())
        yield HealthCheck.of(
            "parked", fault, f"Parked after {items[0].attempts} tries: {some([item.key for item in items])}."
        )


def pages(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks that finished reviews can be read. It reads only the end of each page; the checkup reads the records."""
    reviewed = [item for item in evidence.items if item.round]
    damaged = evidence.checkup.lost if evidence.checkup else []
    artifacts = Artifacts(evidence.home)
    lost = [item.key for item in reviewed if item.key in damaged or not has_page(artifacts[item.key], item.round)]
    if lost:
        detail = f"The page or the record of a finished review is missing or unreadable: {some(lost)}."
        fix = "Run `reviewd queue restore`, which draws a page again, or has a lost review made again."
        yield HealthCheck(name="pages", status=HealthStatus.FAILING, detail=detail, fix=fix, cause=Cause.DAMAGED)
    elif reviewed:
        yield HealthCheck(name="pages", detail=f"Each reviewed change has its page: {len(reviewed)} in all.")


def decisions(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Reports the open changes whose log of decisions has a damaged line. Nothing is posted for those."""
    artifacts = Artifacts(evidence.home)
    damaged = [item.key for item in evidence.items if artifacts[item.key].decision_log().damaged_lines]
    if damaged:
        detail = f"A line of decisions.jsonl is damaged, so a decision of yours may be missing: {some(damaged)}."
        fix = f"Check the review, then confirm that on its page or with `reviewd decide {damaged[0]} acknowledge`."
        yield HealthCheck(name="decisions", status=HealthStatus.FAILING, detail=detail, fix=fix, cause=Cause.DAMAGED)


def _is_empty(reading: SourceResult) -> bool:
    return not (reading.fault or reading.merged or any(reading.open.values()))


def _waiting_since(item: QueueItem, now: datetime) -> datetime:
    """Estimates when the item began to wait. A draft or a skipped change may have had its head for weeks before."""
    return now if item.wanted else min(max(item.head_seen_at, item.change.updated_at), now)
