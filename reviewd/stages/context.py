"""What every stage works with."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reviewd.artifacts import Artifacts
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.home import Home
from reviewd.outcomes import Outcomes
from reviewd.queue import Queue
from reviewd.records.outcome import Fault, Outcome, Stage

if TYPE_CHECKING:
    from reviewd.rounds import RoundRunner


@dataclass(frozen=True)
class StageContext:
    """The stores, under one version of the settings. A run keeps the context that it began with."""

    home: Home
    settings: Settings
    clock: Clock = now
    report: Callable[[Outcome], None] = lambda outcome: None
    """Told of each outcome, also if the disk has no room for it."""
    stopping: threading.Event = field(default_factory=threading.Event)

    @property
    def queue(self) -> Queue:
        return Queue(self.home, self.clock)

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts(self.home)

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.home)

    @cached_property
    def rounds(self) -> "RoundRunner":
        from reviewd.rounds import RoundRunner  # Parsers and templates, which discovery does not need.

        return RoundRunner(self.home, self.settings, self.clock)

    def record(self, outcome: Outcome) -> Outcome:
        with suppress(OSError):
            self.outcomes.record(outcome)
        with suppress(OSError):  # The terminal may have gone.
            self.report(outcome)
        return outcome

    def attempt(self, stage: Stage, work: "Callable[[StageContext], object]") -> None:
        """Run a stage, which records its own outcomes. An exception that it lets through is recorded for it."""
        end = self.begin(stage)
        try:
            work(self)
        except Exception as error:
            end(fault=Fault.of(error))

    def begin(self, stage: Stage, key: str | None = None) -> Callable[..., Outcome]:
        """Start timing a run. The function that is returned ends it, and records an outcome with the given fields."""
        started = time.monotonic()

        def end(**fields: Any) -> Outcome:
            seconds = round(time.monotonic() - started, 3)
            return self.record(Outcome(stage=stage, at=self.clock(), seconds=seconds, key=key, **fields))

        return end
