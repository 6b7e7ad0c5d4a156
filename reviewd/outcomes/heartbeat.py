"""Whether a daemon is running, and when none was: time asleep or switched off is a gap, and not a fault."""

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
from reviewd.records.health import Gap
from reviewd.storage import locked, write_atomically

EVERY = timedelta(minutes=1)
SHORTEST_GAP = timedelta(minutes=5)
KEPT_GAPS = 100


class HeartbeatRecord(Record):
    format: int = 1
    pid: int
    started_at: datetime
    at: datetime
    gaps: list[Gap] = []
    """Oldest first."""
    stopped: bool = False
    """It was asked to stop, or the person has gone on without it. Otherwise a daemon that is not running has died."""


class Heartbeat:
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
        """Asks the OS, so that neither a kill nor a reused pid can fool it."""
        try:
            with locked(self._folder, wait=False):
                return False
        except BlockingIOError:
            return True

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Be this home's one daemon."""
        with ExitStack() as stack:
            self._take(stack)
            yield

    def beat(self) -> None:
        at, last = self._clock(), self.last()
        ours = last is not None and (last.pid, last.started_at) == (os.getpid(), self._started_at)
        gaps = last.gaps if last else []
        if last and ours and (last.stopped or abs(at - last.at) < EVERY):
            return
        if last and at - last.at >= SHORTEST_GAP:
            gaps = [*gaps, Gap(start=last.at, end=at, asleep=ours)][-KEPT_GAPS:]
        beat = HeartbeatRecord(pid=os.getpid(), started_at=self._started_at, at=at, gaps=gaps)
        write_atomically(self._path, beat.model_dump_json())

    def mark_stopped(self) -> None:
        """Note that no daemon is expected to be running."""
        if (last := self.last()) and not last.stopped:
            with suppress(OSError):
                write_atomically(self._path, last.but(stopped=True).model_dump_json())

    def _take(self, stack: ExitStack) -> None:
        # `running` holds the lock for an instant, which must not pass for another daemon.
        for _ in range(10):
            try:
                return stack.enter_context(locked(self._folder, wait=False))
            except BlockingIOError:
                time.sleep(0.03)
        process = f" (process {last.pid})" if (last := self.last()) else ""
        fix = "Run `reviewd open` to see its inbox, or stop it first."
        raise Failure(f"reviewd is already running{process}.", fix=fix)
