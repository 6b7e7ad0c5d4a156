"""Reckons what a run is spending. The programs count only at the end, and two of them take no budget."""

from dataclasses import dataclass

from reviewd.agents.answers import MAX_TURNS, SUBMISSION_TOKENS, tokens_in
from reviewd.agents.clis.cli import CliOutput
from reviewd.agents.interface import Meter
from reviewd.agents.prices import priced
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage

OWN_PROMPT = 5_000
"""Tokens of a program's own instructions and tools."""
_TURN = 600
"""Tokens of thinking and calls in a turn that only reads."""
_NEXT_READ = 10_000
"""Tokens that one more turn may bring in before the program can be stopped."""


@dataclass(frozen=True)
class UsageEstimator:
    settings: ModelSettings
    meter: Meter
    tokens: int
    """The size of the run's first request."""
    cached: int
    """How much of that an earlier run has just left in the provider's cache."""

    def context(self, report: CliOutput) -> int:
        return self.tokens + report.turns * _TURN + sum(tokens_in(look.output or "") for look in report.looks.values())

    def spent(self, report: CliOutput) -> Usage:
        """So far, with the call that may be under way. Each call rereads the one before from the cache."""
        context, calls = self.context(report), report.turns + 1
        reread = self.cached + report.turns * (self.tokens + context) // 2
        return self._estimate(context - self.cached + reread, reread, calls * _TURN, calls)

    def submission(self) -> Usage:
        """A run that answers at once."""
        return self._estimate(self.tokens, self.cached, SUBMISSION_TOKENS)

    def can_read_on(self, report: CliOutput) -> bool:
        """Whether one more turn would still leave enough for a submission, even with a cold cache."""
        context = self.context(report)
        turn = self._estimate(context + _NEXT_READ, context, _TURN)
        submission = self._estimate(turn.tokens, 0, SUBMISSION_TOKENS)
        return report.turns < MAX_TURNS and self.meter.affords(self.spent(report) + turn + submission)

    def ceiling(self) -> Usage:
        """What a run that reads may come to: as many of its first call as leave room for a submission."""
        ceiling = call = self._estimate(self.tokens, 0, _TURN)
        kept_back = self._estimate(self.tokens + _NEXT_READ, 0, SUBMISSION_TOKENS)
        for _ in range(MAX_TURNS):
            if self.meter.affords(ceiling + call + kept_back):
                ceiling += call
        return ceiling

    def _estimate(self, sent: int, cached: int, received: int, calls: int = 1) -> Usage:
        usage = Usage(
            input_tokens=sent, cache_read_tokens=cached, cache_write_tokens=sent - cached, output_tokens=received
        )
        return self.priced(usage, calls)

    def priced(self, usage: Usage, calls: int) -> Usage:
        """By the average call, since some prices rise with the size of one request."""
        average = Usage(**{name: count // calls for name, count in usage.model_dump(exclude={"usd"}).items()})
        usd = priced(average, self.settings).usd
        return usage.but(usd=None if usd is None else usd * calls)
