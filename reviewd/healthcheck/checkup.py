"""Gathers the slow evidence for health: the providers' status of each model, the forges' counts, and lost reviews."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import ValidationError

from reviewd import agents, forges
from reviewd.artifacts import Artifacts
from reviewd.artifacts.integrity import has_record
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.outcomes import Outcomes
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.queue import Queue
from reviewd.records.change import ChangeState
from reviewd.records.health import Checkup, Probe, Recount
from reviewd.records.item import QueueItem
from reviewd.records.outcome import Fault, Outcome, SourceResult, Stage
from reviewd.storage import write_atomically


def stored(home: Home) -> Checkup | None:
    try:
        return Checkup.model_validate_json(_path(home).read_bytes())
    except (OSError, ValidationError):
        return None


def store(home: Home, checkup: Checkup) -> bool:
    """Returns whether it was stored. A full disk does not raise, because health must still be reported."""
    try:
        write_atomically(_path(home), checkup.model_dump_json(exclude_none=True))
    except OSError:
        return False
    return True


def is_current(checkup: Checkup, settings: Settings, now: datetime) -> bool:
    """Returns whether the checkup can be reused. One that found trouble cannot, so that a fix shows at once."""
    recent = timedelta(0) <= now - checkup.at < settings.discovery.every
    return recent and checkup.is_clean and checkup.settings == digest(settings)


def digest(settings: Settings) -> str:
    """Returns a digest of the settings that a checkup depends on."""
    chosen = settings.model_dump_json(include={"models", "sources", "allow_same_family"})
    return hashlib.sha256(chosen.encode()).hexdigest()[:16]


def take(home: Home, settings: Settings, clock: Clock) -> Checkup:
    """Takes a checkup. It is free, except for a few tokens to a model whose last call in this process was paused."""
    last = stored(home)
    checkup = Checkup(at=clock(), settings=digest(settings), retried_at=last.retried_at if last else None)
    try:
        checkup = checkup.but(probes=_probes(settings, clock))
    except Failure as failure:
        checkup = checkup.but(no_team=Fault.of(failure))
    discovery = Outcomes(home).summary(Stage.DISCOVERY).latest
    counts, uncounted = _counts(settings, discovery.readings if discovery else [])
    try:
        items = list(Queue(home, clock).store.read().items.values())
        lost = [item.key for item in items if item.round and not has_record(Artifacts(home)[item.key], item.round)]
    except (Failure, OSError):
        return checkup
    recounts = _recounts(counts, items, last, discovery, clock()) if discovery else ()
    return checkup.but(recounts=list(recounts), uncounted=uncounted, lost=lost)


def check_again(home: Home, settings: Settings, clock: Clock) -> None:
    """Takes a checkup now, and has the daemon retry the paused reviews and read the sources."""
    store(home, take(home, settings, clock).but(retried_at=clock()))
    queue = Queue(home, clock)
    queue.resume()
    queue.refresh()


def for_command(home: Home, settings: Settings, *, fresh: bool, clock: Clock = now) -> Checkup:
    """Returns the stored checkup if it will do, or else takes a new one.

    A running daemon's checkup is preferred and never overwritten, because this shell may not have the daemon's keys.
    """
    last = stored(home)
    daemon_running = Heartbeat(home).running()
    if last and not fresh and (daemon_running or is_current(last, settings, clock())):
        return last
    taken = take(home, settings, clock)
    if not daemon_running:
        store(home, taken)
    return taken


def _probes(settings: Settings, clock: Clock) -> list[Probe]:
    team = agents.team(settings, clock)
    triage = agents.triage(settings, clock)
    statuses = [agent.probe() for agent in (team.reviewer, team.critic, triage) if agent]
    return [
        Probe(
            model=status.model.name,
            setting=status.setting,
            fault=status.problem and Fault.of(status.problem),
            confirmed=status.confirmed,
            deprecated=status.deprecated,
            retires=status.retires,
        )
        for status in statuses
    ]


def _counts(settings: Settings, readings: list[SourceResult]) -> tuple[dict[str, int], list[Fault]]:
    """Returns each repository's number of open changes, and the faults of the forges that gave none.

    A source that discovery could not read is not asked, because there is nothing to compare its count with.
    """
    read = {reading.source for reading in readings if not reading.fault}
    counts: dict[str, int] = {}
    faults = []
    for source in settings.sources:
        with closing(forges.connect(source)) as forge:
            try:
                counts |= forge.count_open() if forge.name in read else {}
            except Exception as error:
                faults.append(Fault.of(error))
    return counts, faults


def _recounts(
    counts: dict[str, int], items: list[QueueItem], last: Checkup | None, discovery: Outcome, now: datetime
) -> Iterator[Recount]:
    """Pairs each forge's count with the queue's. A difference that has outlasted a discovery is confirmed."""
    queued = Counter(item.change.repo.key for item in items if item.change.state is ChangeState.OPEN)
    before = {(recount.repo, recount.forge, recount.board): recount for recount in (last.differences if last else ())}
    began = discovery.at - timedelta(seconds=discovery.seconds)
    for repo, count in counts.items():
        if same := before.get((repo, count, queued[repo])):
            yield same.but(confirmed=same.confirmed or began >= same.since)
        else:
            yield Recount(repo=repo, forge=count, board=queued[repo], since=now)


def _path(home: Home) -> Path:
    return home.runs / "checkup.json"
