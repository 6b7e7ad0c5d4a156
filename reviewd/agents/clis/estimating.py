"""Estimates what a run is spending. The programs count only at the end, and two of them take no budget."""

from dataclasses import dataclass

from reviewd.agents.clis.interface import CliOutput
from reviewd.agents.interface import Meter
from reviewd.agents.limits import MAX_TURNS, SHORTEST_REPLY_TOKENS, tokens_in
from reviewd.agents.prices import priced
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage

OWN_PROMPT_TOKENS = 5_000
"""Tokens of a program's own instructions and tools."""
_TURN_TOKENS = 600
"""Tokens of thinking and calls in a turn that only reads."""
_NEXT_READ_TOKENS = 10_000
"""Tokens that one more turn may bring in before the program can be stopped."""


@dataclass(frozen=True)
class UsageEstimator:
    """Estimates one run's usage from the tool calls that it has printed."""

    settings: ModelSettings
    meter: Meter
    tokens: int
    """The size of the run's first request."""
    cached: int
    """How much of that an earlier run has just left in the provider's cache."""

    def context(self, output: CliOutput) -> int:
        """Returns how many tokens the conversation fills by now."""
        results = sum(tokens_in(call.result or "") for call in output.calls.values())
        return self.tokens + output.turns * _TURN_TOKENS + results

    def spent(self, output: CliOutput) -> Usage:
        """Returns the usage so far, with the call under way. Each call rereads the one before from the cache."""
        context = self.context(output)
        calls = output.turns + 1
        reread = self.cached + output.turns * (self.tokens + context) // 2
        return self._estimate(context - self.cached + reread, reread, calls * _TURN_TOKENS, calls)

    def submission(self) -> Usage:
        """Returns the usage of a run that answers at once."""
        return self._estimate(self.tokens, self.cached, SHORTEST_REPLY_TOKENS)

    def can_read_on(self, output: CliOutput) -> bool:
        """Returns whether one more turn would still leave enough for a submission, even with a cold cache."""
        context = self.context(output)
        turn = self._estimate(context + _NEXT_READ_TOKENS, context, _TURN_TOKENS)
        submission = self._estimate(turn.tokens, 0, SHORTEST_REPLY_TOKENS)
        return output.turns < MAX_TURNS and self.meter.affords(self.spent(output) + turn + submission)

    def ceiling(self) -> Usage:
        """Returns the most that a run may use: as many of its first call as leave room for a submission."""
        ceiling = call = self._estimate(self.tokens, 0, _TURN_TOKENS)
        kept_back = self._estimate(self.tokens + _NEXT_READ_TOKENS, 0, SHORTEST_REPLY_TOKENS)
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
        """Prices several calls by their average, since some prices rise with the size of one request."""
        average = Usage(**{name: count // calls for name, count in usage.model_dump(exclude={"usd"}).items()})
        usd = priced(average, self.settings).usd
        return usage.but(usd=None if usd is None else usd * calls)
