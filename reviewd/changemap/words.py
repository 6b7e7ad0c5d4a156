"""Formats lists of names for the sentences of a map."""


def join_some(names: list[str], most: int = 5) -> str:
    """Returns the first few distinct names, and how many more there are."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
