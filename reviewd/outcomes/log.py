"""The outcomes: what every run of every stage came to.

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
"""Holds two weeks of discovery over 50 repositories."""


class Outcomes:
    def __init__(self, home: Home, *, log_bytes: int = LOG_BYTES) -> None:
        self.folder = home.runs
        self._log_bytes = log_bytes

    def record(self, outcome: Outcome) -> None:
        newer, older = self._logs(outcome.stage)
        with locked(self.folder):
            standing = self.standing(outcome.stage).after(outcome)
            write_atomically(self._standing(outcome.stage), standing.model_dump_json(exclude_none=True))
            if newer.exists() and newer.stat().st_size >= self._log_bytes:
                newer.replace(older)
            append_line(newer, outcome.model_dump_json(exclude_none=True))

    def standing(self, stage: Stage) -> StageSummary:
        """One small read, however long the history. With no outcome yet, its `latest` is None."""
        try:
            return StageSummary.model_validate_json(self._standing(stage).read_bytes())
        except (FileNotFoundError, ValidationError):
            return reduce(StageSummary.after, reversed(list(self.read(stage))), StageSummary())

    def read(self, stage: Stage, since: datetime | None = None) -> Iterator[Outcome]:
        """Newest first, and parsed only as far as they are taken."""
        lines = (line for log in self._logs(stage) for line in reversed(read_lines(log)))
        return takewhile(lambda outcome: since is None or outcome.at >= since, Outcome.from_log(lines))

    def _standing(self, stage: Stage) -> Path:
        return self.folder / f"{stage}.json"

    def _logs(self, stage: Stage) -> tuple[Path, Path]:
        return self.folder / f"{stage}.jsonl", self.folder / f"{stage}.old.jsonl"
