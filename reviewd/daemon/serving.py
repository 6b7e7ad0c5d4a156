"""Calls `Daemon.tick` every few seconds, and at once when the queue or the settings change.

APScheduler provides that one interval timer and its thread. Which stage is due is decided in `jobs`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, timedelta
from pathlib import Path

import watchfiles
from apscheduler.executors.debug import DebugExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler

from reviewd.clock import now
from reviewd.daemon.scheduler import Daemon
from reviewd.records.outcome import Stage

TICK = timedelta(seconds=5)
REWATCH = timedelta(seconds=30)
GRACE_SECONDS = 2.0


@contextmanager
def running(daemon: Daemon) -> Iterator[None]:
    """Keeps the daemon ticking while the block runs, and then stops it."""
    # A tick runs in the scheduler's own thread. With a pool, a wake-up during a tick would be dropped.
    scheduler = BackgroundScheduler(executors={"default": DebugExecutor()}, timezone=UTC)
    seconds = min(TICK, daemon.context.settings.discovery.every).total_seconds()
    job = scheduler.add_job(_tick, "interval", [daemon], seconds=seconds, coalesce=True, misfire_grace_time=None)

    def wake() -> None:
        with suppress(JobLookupError):
            job.modify(next_run_time=now())

    daemon.wake = wake
    watcher = threading.Thread(target=_watch, args=[daemon], name="watcher", daemon=True)
    scheduler.start()
    watcher.start()
    try:
        yield
    finally:
        daemon.stop(GRACE_SECONDS)
        scheduler.shutdown(wait=False)
        watcher.join(1)


def _tick(daemon: Daemon) -> None:
    daemon.context.attempt(Stage.DISCOVERY, lambda _: daemon.tick())


def _watch(daemon: Daemon) -> None:
    """Wakes the daemon whenever the queue or the settings change.

    The watch is set up again after each idle period, because deleting a folder removes its watch. The wake-up at each
    set-up also restarts the timer after the clock has been set back.
    """
    home = daemon.context.home
    stopping = daemon.context.stopping
    names = {home.settings.name, home.keys.name, *daemon.context.queue.WATCHED_FILES}
    while not stopping.is_set():
        daemon.wake()
        try:
            home.queue.mkdir(exist_ok=True)
            # Folders and not files, because a file that is replaced by a rename loses its watch.
            for changes in watchfiles.watch(
                home.queue,
                home.config,
                watch_filter=lambda _, path: Path(path).name in names,
                recursive=False,
                step=100,
                debounce=300,
                stop_event=stopping,
                rust_timeout=REWATCH // timedelta(milliseconds=1),
                yield_on_timeout=True,
            ):
                if not changes:
                    break
                daemon.wake()
        except (OSError, RuntimeError):  # The system has no watches left. The ticks alone are enough.
            stopping.wait(REWATCH.total_seconds())
