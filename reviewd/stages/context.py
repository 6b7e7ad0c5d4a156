"""The stores, settings and clock that are passed to every stage."""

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
    """The stores and one version of the settings. A run keeps its context even if the settings change meanwhile."""

    home: Home
    settings: Settings
    clock: Clock = now
    report: Callable[[Outcome], None] = lambda outcome: None
    """Called with each outcome, even one that the disk has no room for."""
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
        # Imported late: it loads the parsers and templates, which `reviewd queue` and `health` do not need.
        from reviewd.rounds import RoundRunner

        return RoundRunner(self.home, self.settings, self.clock)

    def record(self, outcome: Outcome) -> Outcome:
        """Stores and reports an outcome. A failure to do either does not fail the stage."""
        with suppress(OSError):
            self.outcomes.record(outcome)
        with suppress(OSError):  # The terminal may have gone.
            self.report(outcome)
        return outcome

    def attempt(self, stage: Stage, work: "Callable[[StageContext], object]") -> None:
        """Runs a stage that records its own outcomes. If it raises, the exception is recorded as its outcome."""
        end = self.begin(stage)
        try:
            work(self)
        except Exception as error:
            end(fault=Fault.of(error))

    def begin(self, stage: Stage, key: str | None = None) -> Callable[..., Outcome]:
        """Starts timing a run. Returns a function that ends the run and records an outcome with the given fields."""
        started = time.monotonic()

        def end(**fields: Any) -> Outcome:
            seconds = round(time.monotonic() - started, 3)
            return self.record(Outcome(stage=stage, at=self.clock(), seconds=seconds, key=key, **fields))

        return end
