"""Works out how long a model's next reply may be, within the task's budget and the model's context."""

from dataclasses import dataclass
from datetime import timedelta

from reviewd.agents.api.interface import Transcript
from reviewd.agents.interface import Meter
from reviewd.agents.limits import FULL_REPLY_TOKENS, SHORTEST_REPLY_TOKENS
from reviewd.agents.prices import priced
from reviewd.clock import Clock
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage

CACHE_LIFETIME = timedelta(minutes=5)
"""Counted from the start of the request that wrote the cache."""
READING_TURN_TOKENS = 3_000
"""What a reply that only thinks and calls tools is expected to take."""


@dataclass(frozen=True)
class TokenBudget:
    """A `request` is the transcript with our next turn, whose `tokens` are the size of the whole request."""

    settings: ModelSettings
    meter: Meter
    clock: Clock

    @property
    def _full_reply(self) -> int:
        """A small model's replies must be shorter, or they would leave no context for the change."""
        return min(FULL_REPLY_TOKENS, self.settings.output_tokens, self.settings.context_tokens // 8)

    def fits_context(self, request: Transcript, *, replies: int) -> bool:
        return request.tokens + replies * self._full_reply <= self.settings.context_tokens

    def can_read_on(self, request: Transcript) -> bool:
        """Returns whether a full reply would still fit after one more turn of reading."""
        reading = min(READING_TURN_TOKENS, self._full_reply)
        following = request.but(tokens=request.tokens + reading)
        if request.cached_tokens:
            following = following.but(cached_tokens=request.tokens, cached_at=self.clock())
        both_turns = self.estimate(request, reading) + self.estimate(following, self._full_reply)
        return self.fits_context(following, replies=1) and self.meter.affords(both_turns)

    def can_reply_in_full(self, request: Transcript) -> bool:
        return self.fits_context(request, replies=1) and self.meter.affords(self.estimate(request, self._full_reply))

    def reply_limit(self, request: Transcript) -> int:
        """Returns the longest reply that fits, or 0 if not even the shortest does."""
        longest = min(self.settings.output_tokens, self.settings.context_tokens - request.tokens)
        shortest = min(SHORTEST_REPLY_TOKENS, self._full_reply)
        steps = (longest * 3 // 4, self._full_reply, self._full_reply * 3 // 4, self._full_reply // 2)
        for limit in sorted({longest, shortest, *steps}, reverse=True):
            if shortest <= limit <= longest and self.meter.affords(self.estimate(request, limit)):
                return limit
        return 0

    def estimate(self, request: Transcript, output_tokens: int) -> Usage:
        is_warm = request.cached_at and self.clock() - request.cached_at < CACHE_LIFETIME
        cached = min(request.cached_tokens, request.tokens) if is_warm else 0
        usage = Usage(
            input_tokens=request.tokens,
            cache_read_tokens=cached,
            cache_write_tokens=request.tokens - cached,
            output_tokens=output_tokens,
        )
        return priced(usage, self.settings)
