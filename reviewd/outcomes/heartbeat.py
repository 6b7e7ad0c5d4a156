"""Records whether a daemon is running, and the gaps in which none was, so that sleep is not reported as a fault."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta

from pydantic import ValidationError

from reviewd.clock import Clock, now
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.health import Downtime
from reviewd.storage import locked, write_atomically

EVERY = timedelta(minutes=1)
SHORTEST_GAP = timedelta(minutes=5)
KEPT_GAPS = 100


class HeartbeatRecord(Record):
    """The contents of `runs/daemon/heartbeat.json`."""

    format: int = 1
    pid: int
    started_at: datetime
    at: datetime
    gaps: list[Downtime] = []
    """Oldest first."""
    stopped: bool = False
    """Whether no daemon is expected: it was stopped, or the person runs the stages without it. If not, it died."""


class Heartbeat:
    """The daemon's lock and its heartbeat file."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self._folder = home.runs / "daemon"
        self._path = self._folder / "heartbeat.json"
        self._clock = clock
        self._started_at = clock()

    def last(self) -> HeartbeatRecord | None:
        try:
            return HeartbeatRecord.model_validate_json(self._path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def running(self) -> bool:
        """Returns whether a daemon holds the lock. Unlike a stored pid, that is right after a kill or a reused pid."""
        try:
            with locked(self._folder, wait=False):
                return False
        except BlockingIOError:
            return True

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Holds the daemon's lock while the block runs. Raises if another daemon has it."""
        with ExitStack() as stack:
            self._acquire_lock(stack)
            yield

    def beat(self) -> None:
        """Records that this daemon is alive, at most once a minute. A long time since the last beat becomes a gap."""
        at = self._clock()
        last = self.last()
        same_process = last is not None and (last.pid, last.started_at) == (os.getpid(), self._started_at)
        gaps = last.gaps if last else []
        if last and same_process and (last.stopped or abs(at - last.at) < EVERY):
            return
        if last and at - last.at >= SHORTEST_GAP:
            gaps = [*gaps, Downtime(start=last.at, end=at, asleep=same_process)][-KEPT_GAPS:]
        beat = HeartbeatRecord(pid=os.getpid(), started_at=self._started_at, at=at, gaps=gaps)
        write_atomically(self._path, beat.model_dump_json())

    def mark_stopped(self) -> None:
        """Records that no daemon is expected to be running."""
        if (last := self.last()) and not last.stopped:
            with suppress(OSError):
                write_atomically(self._path, last.but(stopped=True).model_dump_json())

    def _acquire_lock(self, stack: ExitStack) -> None:
        # `running` holds the lock for an instant, which must not be mistaken for another daemon.
        for _ in range(10):
            try:
                return stack.enter_context(locked(self._folder, wait=False))
            except BlockingIOError:
                time.sleep(0.03)
        process = f" (process {last.pid})" if (last := self.last()) else ""
        fix = "Run `reviewd open` to see its inbox, or stop it first."
        raise Failure(f"reviewd is already running{process}.", fix=fix)
