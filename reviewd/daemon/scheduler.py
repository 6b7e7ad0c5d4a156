"""The daemon: starts each stage when it is due, in a thread of its own, so that none can delay another.

`tick` starts what is due and returns; `step` does the same work in the caller's thread, for a clock moved by hand.
`serving.running` ticks for as long as the daemon lives.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from reviewd.daemon.jobs import ScheduledJob, jobs
from reviewd.daemon.reloading import SettingsFiles
from reviewd.outcomes.heartbeat import SHORTEST_GAP, Heartbeat
from reviewd.queue import QueueDamaged, QueueTransaction
from reviewd.records.item import ItemState, Wait
from reviewd.records.outcome import Fault, Stage
from reviewd.stages import recovery, review
from reviewd.stages.context import StageContext

HEAD_START = timedelta(minutes=1)
"""How long the other stages wait for the first discovery after a start or a sleep."""


class Daemon:
    def __init__(self, context: StageContext) -> None:
        self.context = context
        """Replaced whenever the settings change."""
        self.wake: Callable[[], None] = lambda: None
        """Asks for a tick. It is called when a run ends, because that may have made another due."""
        self._files = SettingsFiles(context.home)
        self._heartbeat = Heartbeat(context.home, context.clock)
        self._jobs = jobs()
        self._discovery, self._health = self._jobs[0], self._jobs[-1]
        self._threads: dict[str, threading.Thread] = {}
        self._awake: Wait | None = None
        self._head_start: Wait | None = None
        self._resume = True
        context.begin(Stage.SETTINGS)(summary="Read at the start")

    def tick(self) -> None:
        board = self._look_around()
        for job in self._jobs:
            if job.stage not in self._threads and self._may_run(job) and job.due(self.context, board):
                job.start(board)
                self._spawn(job.stage, partial(self._run, job))
        if board and self._may_run(None):
            self._fill_slots(board)

    def step(self) -> None:
        """Run whatever is due, one stage after another, with reviews once the diagrams are there."""
        for job in self._jobs:
            board = self._look_around()
            if job.stage is Stage.REVIEW:
                review.work(self.context)
            if job.due(self.context, board):
                job.start(board)
                self._run(job)

    def stop(self, seconds: float) -> None:
        """Give the runs this long to end. Whatever is cut off afterwards resumes at its saved step."""
        self.context.stopping.set()
        self._heartbeat.mark_stopped()
        deadline = time.monotonic() + seconds
        for thread in list(self._threads.values()):
            thread.join(max(deadline - time.monotonic(), 0))

    def _look_around(self) -> QueueTransaction | None:
        """Take note of sleep, of new settings and of damage. None if the queue cannot be used just now."""
        self._notice_sleep()
        with suppress(OSError):
            self._heartbeat.beat()
        if self._files.changed():
            self._reload()
        # Discovery meets the same trouble, and reports it.
        with suppress(Exception):
            return self._board()
        return None

    def _notice_sleep(self) -> None:
        now = self.context.clock()
        if not (self._awake and self._awake.holds(now)):
            self._head_start = Wait.of(HEAD_START, now)
        self._awake = Wait.of(SHORTEST_GAP, now)

    def _reload(self) -> None:
        end = self.context.begin(Stage.SETTINGS)
        try:
            self.context = replace(self.context, settings=self._files.load())
        except Exception as error:
            fault = Fault.of(error)
            end(fault=fault.but(fix=f"{fault.fix} Until it is mended, the last good settings hold.".strip()))
            return
        end(summary="Reloaded")
        self._resume = self._discovery.asked = True
        for job in self._jobs:
            job.asked |= bool(self.context.outcomes.standing(job.stage).streak.fault)

    def _board(self) -> QueueTransaction:
        queue = self.context.queue
        try:
            board = queue.store.read()
        except QueueDamaged:
            recovery.restore_if_damaged(self.context)
            board = queue.store.read()
        if self._resume:
            queue.resume()
            self._resume = False
            board = queue.store.read()
        if queue.take_refresh():
            self._discovery.asked = True
        return board

    def _may_run(self, job: ScheduledJob | None) -> bool:
        """After a gap the board is stale, so discovery goes first."""
        if job is self._discovery or not (self._head_start and self._head_start.holds(self.context.clock())):
            return True
        return Stage.DISCOVERY not in self._threads

    def _run(self, job: ScheduledJob) -> bool:
        job.run(self.context)
        if job is self._discovery:
            self._head_start = None
            self._health.asked = True
        return True

    def _fill_slots(self, board: QueueTransaction) -> None:
        slots = [f"slot {number + 1}" for number in range(self.context.settings.review.slots)]
        free = [name for name in slots if name not in self._threads]
        # More items are running than this daemon has in hand if another process has them, or had them and died.
        strays = sum(item.state is ItemState.RUNNING for item in board.items.values()) > len(slots) - len(free)
        waiting = sum(item.claimable(board.now) for item in board.items.values())
        for name in free[: waiting + strays]:
            self._spawn(name, lambda: review.step(self.context))

    def _spawn(self, name: str, run: Callable[[], bool]) -> None:
        def body() -> None:
            try:
                worked = run()
            finally:
                del self._threads[name]
            if worked:
                self.wake()

        if not self.context.stopping.is_set():
            thread = self._threads[name] = threading.Thread(target=body, name=name, daemon=True)
            thread.start()
