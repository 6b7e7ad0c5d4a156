"""How the `ModelServer` counts tokens: with a prompt cache that behaves as the providers document theirs."""

import hashlib
import json
import time
from dataclasses import dataclass
from itertools import accumulate

CACHE_SECONDS = 300
CLAUDE_LOOKBACK_BLOCKS = 20


@dataclass(frozen=True)
class Counts:
    sent: int
    cache_read: int
    cache_write: int
    text: int
    thinking: int

    @property
    def received(self):
        return self.text + self.thinking


class Billing:
    """Claude caches only up to the blocks that a request marks, on any wire. Other models cache every request."""

    def __init__(self):
        self.chars_per_token = 4
        self.clock = time.monotonic
        self._used_at = {}

    def tokens(self, chars):
        return int(chars / self.chars_per_token)

    def count(self, request, output, thinking):
        blocks = [json.dumps(request.tools) + request.system, *(turn.text for turn in request.transcript)]
        sizes = list(accumulate(map(len, blocks)))
        prefixes = list(accumulate(blocks, _digest, initial=request.model))[1:]
        if "claude" in request.model:
            marks = [request.system_is_marked, *(turn.is_marked for turn in request.transcript)]
            marks[-1] |= "cache_control" in request.body
            written = [index for index, is_marked in enumerate(marks) if is_marked]
            readable = {index for mark in written for index in range(max(mark - CLAUDE_LOOKBACK_BLOCKS, 0), mark + 1)}
        else:
            written = [0, len(blocks) - 1]
            readable = range(len(blocks))
        now = self.clock()
        hits = [i for i in readable if now - self._used_at.get(prefixes[i], float("-inf")) < CACHE_SECONDS]
        self._used_at |= {prefixes[index]: now for index in written}
        read = self.tokens(max((sizes[index] for index in hits), default=0))
        cached = self.tokens(max((sizes[index] for index in written), default=0))
        text = self.tokens(len(json.dumps(output)))
        return Counts(self.tokens(sizes[-1]), read, max(cached - read, 0), text, thinking)


def _digest(before, block):
    return hashlib.sha256(f"{before} {block}".encode(errors="replace")).hexdigest()
