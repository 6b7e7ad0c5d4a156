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
from itertools import count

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
DISCOVERY_PATIENCE = 5.0
"""The seconds after which a discovery that is waiting for a slow source holds up nothing else."""


class Daemon:
    """Decides what is due, and keeps the threads that run it."""

    def __init__(self, context: StageContext) -> None:
        self.context = context
        """Replaced whenever the settings change."""
        self.wake: Callable[[], None] = lambda: None
        """Asks for a tick. It is called when a run ends, because that may have made another due."""
        self._files = SettingsFiles(context.home)
        self._heartbeat = Heartbeat(context.home, context.clock)
        self._jobs = jobs()
        by_stage = {job.stage: job for job in self._jobs}
        self._discovery = by_stage[Stage.DISCOVERY]
        self._health = by_stage[Stage.HEALTH]
        self._threads: dict[str, threading.Thread] = {}
        self._discovery_numbers = count(1)
        self._awake: Wait | None = None
        """Renewed at every tick. If it has run out, the machine has slept."""
        self._head_start: Wait | None = None
        self._resume_paused = True
        context.begin(Stage.SETTINGS)(summary="Read at the start")

    def tick(self) -> None:
        """Starts a thread for each job that is due and for each review that can be claimed, and returns."""
        snapshot = self._prepare_tick()
        for job in self._jobs:
            if job.stage not in self._threads and self._may_run(job) and job.is_due(self.context, snapshot):
                job.start(snapshot)
                self._spawn(job.stage, self._run_discovery if job is self._discovery else partial(self._run, job))
        if snapshot and self._may_run(None):
            self._start_reviews(snapshot)

    def step(self) -> None:
        """Runs whatever is due in this thread, one stage after another."""
        for job in self._jobs:
            snapshot = self._prepare_tick()
            if job.stage is Stage.REVIEW:
                review.work(self.context)
            if job.is_due(self.context, snapshot):
                job.start(snapshot)
                self._run(job)

    def stop(self, seconds: float) -> None:
        """Waits this long for the runs to end. One that is cut off resumes at its saved step at the next start."""
        self.context.stopping.set()
        self._heartbeat.mark_stopped()
        deadline = time.monotonic() + seconds
        for thread in list(self._threads.values()):
            thread.join(max(deadline - time.monotonic(), 0))

    def _prepare_tick(self) -> QueueTransaction | None:
        """Handles a sleep, changed settings and a damaged queue. Returns the queue, or None if it cannot be read."""
        self._notice_sleep()
        with suppress(OSError):
            self._heartbeat.beat()
        if self._files.have_changed():
            self._reload()
        # Discovery runs into the same error, and reports it.
        with suppress(Exception):
            return self._read_queue()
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
            end(fault=fault.but(fix=f"{fault.fix} Until it is fixed, the last good settings hold.".strip()))
            return
        end(summary="Reloaded")
        # The new settings may have fixed whatever was paused or failing.
        self._resume_paused = True
        self._discovery.requested = True
        for job in self._jobs:
            job.requested |= bool(self.context.outcomes.summary(job.stage).streak.fault)

    def _read_queue(self) -> QueueTransaction:
        queue = self.context.queue
        try:
            snapshot = queue.store.read()
        except QueueDamaged:
            recovery.restore_if_damaged(self.context)
            snapshot = queue.store.read()
        if self._resume_paused:
            queue.resume()
            self._resume_paused = False
            snapshot = queue.store.read()
        if queue.take_refresh():
            self._discovery.requested = True
        return snapshot

    def _may_run(self, job: ScheduledJob | None) -> bool:
        """Returns whether the job, or a review if it is None, may start. After a gap, discovery goes first."""
        if job is self._discovery or not (self._head_start and self._head_start.holds(self.context.clock())):
            return True
        if job is self._health:  # It would judge by what was read before the gap.
            return not any(name.startswith(Stage.DISCOVERY) for name in list(self._threads))
        return Stage.DISCOVERY not in self._threads

    def _run(self, job: ScheduledJob) -> bool:
        job.run(self.context)
        if job is self._discovery:
            self._head_start = None
            self._health.requested = True
        return True

    def _run_discovery(self) -> bool:
        """Runs a discovery in a thread of its own, and stops waiting for it after a few seconds.

        It then goes on by itself, and later discoveries read every source but those that it is still waiting for.
        """
        name = f"discovery {next(self._discovery_numbers)}"
        if thread := self._spawn(name, partial(self._run, self._discovery)):
            thread.join(DISCOVERY_PATIENCE)
        self._discovery.restart_interval(self.context)
        return True

    def _start_reviews(self, snapshot: QueueTransaction) -> None:
        slots = [f"slot {number + 1}" for number in range(self.context.settings.review.slots)]
        free = [name for name in slots if name not in self._threads]
        running = sum(item.state is ItemState.RUNNING for item in snapshot.items.values())
        # If more items are running than this daemon has threads, another process has them, or had them and died.
        # One extra thread goes to find out.
        extra = 1 if running > len(slots) - len(free) else 0
        waiting = sum(item.claimable(snapshot.now) for item in snapshot.items.values())
        for name in free[: waiting + extra]:
            self._spawn(name, lambda: review.step(self.context))

    def _spawn(self, name: str, run: Callable[[], bool]) -> threading.Thread | None:
        """Runs the function in a thread. If it returns True, it did some work, and another tick is requested."""

        def body() -> None:
            try:
                worked = run()
            finally:
                del self._threads[name]
            if worked:
                self.wake()

        if self.context.stopping.is_set():
            return None
        thread = self._threads[name] = threading.Thread(target=body, name=name, daemon=True)
        thread.start()
        return thread
