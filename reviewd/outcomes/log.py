"""Stores the outcome of every run of every stage.

runs/<stage>.jsonl, <stage>.old.jsonl    one outcome a line; the older file is dropped when the newer is full
     <stage>.json                        the stage's `StageSummary`, so that no last success is ever rotated away
     spend/<day>.jsonl                   see `spend`
     daemon/heartbeat.json               see `heartbeat`
"""

from collections.abc import Iterator
from datetime import datetime
from functools import reduce
from itertools import takewhile
from pathlib import Path

from pydantic import ValidationError

from reviewd.home import Home
from reviewd.records.outcome import Outcome, Stage, StageSummary
from reviewd.storage import append_line, locked, read_lines, write_atomically

LOG_BYTES = 2_000_000
"""The size at which a log is rotated. It holds two weeks of discovery over 50 repositories."""


class Outcomes:
    """The outcome logs of one home."""

    def __init__(self, home: Home, *, log_bytes: int = LOG_BYTES) -> None:
        self.folder = home.runs
        self._log_bytes = log_bytes

    def record(self, outcome: Outcome) -> None:
        """Appends the outcome to its stage's log, and updates the stage's summary."""
        newer, older = self._logs(outcome.stage)
        with locked(self.folder):
            summary = self.summary(outcome.stage).after(outcome)
            write_atomically(self._summary_path(outcome.stage), summary.model_dump_json(exclude_none=True))
            if newer.exists() and newer.stat().st_size >= self._log_bytes:
                newer.replace(older)
            append_line(newer, outcome.model_dump_json(exclude_none=True))

    def summary(self, stage: Stage) -> StageSummary:
        """Returns the stage's summary from one small file, or rebuilds it from the logs if that is missing."""
        try:
            return StageSummary.model_validate_json(self._summary_path(stage).read_bytes())
        except (FileNotFoundError, ValidationError):
            return reduce(StageSummary.after, reversed(list(self.read(stage))), StageSummary())

    def read(self, stage: Stage, since: datetime | None = None) -> Iterator[Outcome]:
        """Yields the stage's outcomes, newest first. Lines are parsed only as they are consumed."""
        lines = (line for log in self._logs(stage) for line in reversed(read_lines(log)))
        return takewhile(lambda outcome: since is None or outcome.at >= since, Outcome.from_log(lines))

    def _summary_path(self, stage: Stage) -> Path:
        return self.folder / f"{stage}.json"

    def _logs(self, stage: Stage) -> tuple[Path, Path]:
        return self.folder / f"{stage}.jsonl", self.folder / f"{stage}.old.jsonl"
