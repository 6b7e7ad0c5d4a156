"""Cuts long text at a stated length."""


def shortened(text: str, limit: int) -> str:
    """Returns the text, or its first `limit` characters and a note of how many were cut."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]} … [cut at {limit:,} characters; {len(text) - limit:,} more are not shown]"
