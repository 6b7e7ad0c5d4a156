"""How much a conversation may still say and hear, within its budget and its model's context."""

from dataclasses import dataclass

from reviewd.agents.answers import SUBMISSION_TOKENS
from reviewd.agents.interface import Meter
from reviewd.agents.prices import priced
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage


@dataclass
class TokenBudget:
    """`tokens` is always the size of the whole request."""

    settings: ModelSettings
    meter: Meter
    cached: int = 0
    """How much of the next request the provider is expected to have in its cache."""

    @property
    def _least(self) -> int:
        return min(SUBMISSION_TOKENS, self.settings.output_tokens, self.settings.context_tokens // 8)

    def holds(self, tokens: int, *, turns: int) -> bool:
        """Whether the context has room for this many more replies."""
        return tokens + turns * self._least <= self.settings.context_tokens

    def reply_limit(self, tokens: int, *, last: bool) -> int:
        """The longest reply that fits, keeping back one more turn unless this is the last; 0 if none does."""
        limit = min(self.settings.output_tokens, self.settings.context_tokens - tokens - (0 if last else self._least))
        while limit >= self._least:
            kept_back = Usage() if last else self.estimate(tokens + limit, self._least)
            if self.meter.affords(self.estimate(tokens, limit) + kept_back):
                return limit
            limit = max(limit * 3 // 4, self._least) if limit > self._least else 0
        return 0

    def estimate(self, tokens: int, output_tokens: int) -> Usage:
        cached = min(self.cached, tokens)
        usage = Usage(
            input_tokens=tokens,
            cache_read_tokens=cached,
            cache_write_tokens=tokens - cached,
            output_tokens=output_tokens,
        )
        return priced(usage, self.settings)
