"""The health job: takes a checkup, judges, and tells the person what they have not yet been told."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta

from pydantic import ValidationError

from reviewd import healthcheck, notify
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.healthcheck import checkup, messages
from reviewd.records import Record
from reviewd.records.health import Checkup, HealthReport, HealthStatus
from reviewd.records.outcome import Fault, Stage
from reviewd.stages.context import StageContext
from reviewd.storage import locked, write_atomically

EVERY = timedelta(minutes=5)

Troubles = dict[str, HealthStatus]
"""By cause, so that a fault is the same one however many checks meet it, and however its words change."""


class ChannelHistory(Record):
    """What one channel has been sent."""

    troubles: Troubles = {}
    digest: date | None = None


class SentNotifications(Record):
    """`runs/told.json`."""

    format: int = 1
    troubles: Troubles = {}
    """Those that have lasted long enough to be told."""
    turning: dict[str, datetime] = {}
    """Since when each of the others has been there, or one of those has been gone."""
    channels: dict[str, ChannelHistory] = {}

    def after(self, report: HealthReport, patience: timedelta) -> "SentNotifications":
        """Each trouble has its own wait, so that one which comes and goes cannot hush one that stays."""
        present = {check.cause or check.name: check.status for check in reversed(report.troubles)}
        changed = {name for name, _ in present.items() ^ self.troubles.items()}
        since = {name: min(self.turning.get(name, report.at), report.at) for name in changed}
        turning = {name: at for name, at in since.items() if report.at - at < patience}
        troubles = {name: status for name, status in present.items() if name not in turning}
        troubles |= {name: status for name, status in self.troubles.items() if name in turning}
        return self.but(troubles=troubles, turning=turning)

    def is_news(self, heard: ChannelHistory) -> bool:
        """A new trouble is news, and so is a better or worse state of the whole."""
        moved = HealthStatus.worst(self.troubles.values()) is not HealthStatus.worst(heard.troubles.values())
        return moved or bool(self.troubles.keys() - heard.troubles.keys())


def every(settings: Settings) -> timedelta:
    return min(EVERY, settings.discovery.every)


class HealthMonitor:
    def __init__(self) -> None:
        self._unstored: SentNotifications | None = None
        """A full disk is worth telling once, and not at every run."""

    def run(self, context: StageContext) -> None:
        end = context.begin(Stage.HEALTH)
        with locked(context.home.runs / "health"):
            report = healthcheck.report(context.home, context.settings, context.clock, checkup=_checkup(context))
            faults = list(self._tell(context, report))
        # This job's own last fault is left out, or one missed ping would hold back the next.
        well = all(check.status is HealthStatus.HEALTHY for check in report.checks if check.name != Stage.HEALTH)
        if (variable := context.settings.notify.dead_man_env) and well and not faults:
            notify.ping(variable)
        end(fault=next(iter(faults), None), summary=f"Judged {report.status}")

    def _tell(self, context: StageContext, report: HealthReport) -> Iterator[Fault]:
        """A channel that fails is sent the same again next time, and the others are not."""
        before = self._load(context)
        told, channels = before.after(report, context.settings.notify.after), {}
        for name, send in notify.channels(context.settings.notify).items():
            channels[name] = told.channels.get(name, ChannelHistory(digest=_digest_day(context)))
            try:
                send(messages.of_health(report) if told.is_news(channels[name]) else None)
                channels[name] = channels[name].but(troubles=told.troubles)
                if channels[name].digest != (day := _digest_day(context)):
                    send(_digest(context, report))
                    channels[name] = channels[name].but(digest=day)
            except Failure as failure:
                yield Fault.of(failure)
        if (told := told.but(channels=told.channels | channels)) != before or self._unstored:
            self._store(context, told)

    def _load(self, context: StageContext) -> SentNotifications:
        try:
            return self._unstored or SentNotifications.model_validate_json(
                (context.home.runs / "told.json").read_bytes()
            )
        except (OSError, ValidationError):
            return SentNotifications()

    def _store(self, context: StageContext, told: SentNotifications) -> None:
        self._unstored = told
        with suppress(OSError):
            write_atomically(context.home.runs / "told.json", told.model_dump_json())
            self._unstored = None


def _checkup(context: StageContext) -> Checkup:
    """One after each discovery, when the board should match the forge."""
    last, read = checkup.stored(context.home), context.outcomes.standing(Stage.DISCOVERY).streak.last_run
    if last and checkup.holds(last, context.settings, context.clock()) and not (read and read >= last.at):
        return last
    taken = checkup.take(context.home, context.settings, context.clock)
    # Only another discovery can tell a board that is wrong from a forge that has just moved.
    if checkup.store(context.home, taken) and any(each.since >= taken.at for each in taken.differences):
        context.queue.refresh()
    return taken


def _digest_day(context: StageContext) -> date:
    """The last day whose digest has fallen due."""
    local = context.clock().astimezone()
    return local.date() - timedelta(days=local.time() < context.settings.notify.digest_at)


def _digest(context: StageContext, report: HealthReport) -> notify.Notification | None:
    if not context.settings.notify.digest:
        return None
    try:
        return messages.digest(report, context.queue.items())
    except Failure:
        return messages.digest(report, [])
