"""The health job: builds the report, and sends the notifications that are due."""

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
from reviewd.stages import atlas
from reviewd.stages.context import StageContext
from reviewd.storage import locked, write_atomically

EVERY = timedelta(minutes=5)

Troubles = dict[str, HealthStatus]
"""The status of each trouble, by cause. A fault is then one trouble, however many checks report it."""


class ChannelHistory(Record):
    """What one channel has been sent."""

    troubles: Troubles = {}
    digest: date | None = None


class SentNotifications(Record):
    """What has been sent, and what waits to be sent: `runs/told.json`."""

    format: int = 1
    troubles: Troubles = {}
    """The troubles that have lasted long enough to be notified."""
    turning: dict[str, datetime] = {}
    """When each trouble appeared, changed or ended, for as long as that is too recent to be notified."""
    channels: dict[str, ChannelHistory] = {}

    def after(self, report: HealthReport, delay: timedelta) -> "SentNotifications":
        """Returns this state updated with a report. A change counts once it has lasted for `delay`.

        Each trouble has its own timer, so that one which comes and goes cannot hold back one that stays.
        """
        present = {check.cause or check.name: check.status for check in reversed(report.troubles)}
        changed = {name for name, _ in present.items() ^ self.troubles.items()}
        since = {name: min(self.turning.get(name, report.at), report.at) for name in changed}
        turning = {name: at for name, at in since.items() if report.at - at < delay}
        troubles = {name: status for name, status in present.items() if name not in turning}
        troubles |= {name: status for name, status in self.troubles.items() if name in turning}
        return self.but(troubles=troubles, turning=turning)

    def has_news_for(self, history: ChannelHistory) -> bool:
        """Returns whether there is a trouble that the channel was not sent, or the overall status has changed."""
        status_changed = HealthStatus.worst(self.troubles.values()) is not HealthStatus.worst(history.troubles.values())
        return status_changed or bool(self.troubles.keys() - history.troubles.keys())


def every(settings: Settings) -> timedelta:
    return min(EVERY, settings.discovery.every)


class HealthMonitor:
    """Runs the health stage: the report, the notifications and the dead-man's ping."""

    def __init__(self) -> None:
        self._unstored: SentNotifications | None = None
        """The state that could not be written. Without it, a full disk would be notified at every run."""

    def run(self, context: StageContext) -> None:
        end = context.begin(Stage.HEALTH)
        with locked(context.home.runs / "health"):
            report = healthcheck.report(context.home, context.settings, context.clock, checkup=_checkup(context))
            faults = list(self._notify(context, report))
        # This job's own last fault is left out, or one missed ping would hold back the next.
        healthy = all(check.status is HealthStatus.HEALTHY for check in report.checks if check.name != Stage.HEALTH)
        if (variable := context.settings.notify.dead_man_env) and healthy and not faults:
            notify.ping(variable)
        end(fault=next(iter(faults), None), summary=f"Judged {report.status}")

    def _notify(self, context: StageContext, report: HealthReport) -> Iterator[Fault]:
        """Sends each channel what it has not had yet, and yields the faults. A failed send is repeated next time."""
        before = self._load(context)
        state = before.after(report, context.settings.notify.after)
        day = _digest_day(context)
        histories = dict(state.channels)
        for name, send in notify.channels(context.settings.notify).items():
            history = histories.get(name, ChannelHistory(digest=day))
            try:
                send(messages.of_health(report) if state.has_news_for(history) else None)
                history = history.but(troubles=state.troubles)
                if history.digest != day:
                    send(_digest(context, report))
                    history = history.but(digest=day)
            except Failure as failure:
                yield Fault.of(failure)
            histories[name] = history
        state = state.but(channels=histories)
        if state != before or self._unstored:
            self._store(context, state)

    def _load(self, context: StageContext) -> SentNotifications:
        if self._unstored:
            return self._unstored
        try:
            return SentNotifications.model_validate_json((context.home.runs / "told.json").read_bytes())
        except (OSError, ValidationError):
            return SentNotifications()

    def _store(self, context: StageContext, state: SentNotifications) -> None:
        self._unstored = state
        with suppress(OSError):
            write_atomically(context.home.runs / "told.json", state.model_dump_json())
            self._unstored = None


def _checkup(context: StageContext) -> Checkup:
    """Returns the stored checkup, or takes a new one. One is due after each discovery, when the counts should match."""
    last = checkup.stored(context.home)
    discovered_at = context.outcomes.summary(Stage.DISCOVERY).streak.last_run
    if (
        last
        and checkup.is_current(last, context.settings, context.clock())
        and not (discovered_at and discovered_at >= last.at)
    ):
        return last
    taken = checkup.take(context.home, context.settings, context.clock)
    # Only another discovery can show whether the queue is wrong or the forge has just changed.
    has_new_difference = any(recount.since >= taken.at for recount in taken.differences)
    if checkup.store(context.home, taken) and has_new_difference:
        context.queue.refresh()
    return taken


def _digest_day(context: StageContext) -> date:
    """Returns the latest day whose digest is due."""
    local = context.clock().astimezone()
    if local.time() < context.settings.notify.digest_at:
        return local.date() - timedelta(days=1)
    return local.date()


def _digest(context: StageContext, report: HealthReport) -> notify.Notification | None:
    if not context.settings.notify.digest:
        return None
    try:
        items = context.queue.items()
    except Failure:
        items = []
    atlas_lines, has_landed = atlas.digest_lines(context)
    return messages.digest(report, items, atlas_lines, has_landed=has_landed)
