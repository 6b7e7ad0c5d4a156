"""The limits on a task that APIs and agent CLIs share, and the estimate of a text's size."""

MAX_TURNS = 100
"""Ends a model that reads for ever, where tokens are free and the context is large."""

MAX_CORRECTIONS = 2
"""How often a model may try again after an unusable reply."""

FULL_REPLY_TOKENS = 25_000
"""What is kept for a reply and the thinking before it, as OpenAI's reasoning guide recommends."""

SHORTEST_REPLY_TOKENS = 8_000
"""If the budget cannot pay for a full reply, a last one is still tried with this much."""


def tokens_in(text: str) -> int:
    """Estimates a text's tokens. It errs high for code and prose, and adds a little for the message around it."""
    return len(text.encode()) // 3 + 16
