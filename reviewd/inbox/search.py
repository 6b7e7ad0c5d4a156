"""Finds changes by their words. The index has no recommendation or rationale, so no search can give one away."""

import re
import unicodedata

from reviewd.inbox.rows import InboxListing, InboxRow

_ACCENT = re.compile(r"[\u0300-\u036f]")


def matching(listing: InboxListing, typed: str) -> list[InboxRow]:
    """Returns the changes that have every word, whatever its case or accents: those without a page, then the newest."""
    terms = _normalise(typed).split()
    without_page = [key for key in listing.items if key not in listing.entries]
    newest_first = sorted(listing.entries, key=lambda key: listing.entries[key].finished_at, reverse=True)
    rows = listing.rows(without_page + newest_first)
    return [row for row in rows if _has_all(row, terms)] if terms else rows


def _has_all(row: InboxRow, terms: list[str]) -> bool:
    change = row.change
    parts = [change.key, change.title, change.author, change.branch, change.url or "", change.head[:7]]
    parts.append(f"is:{change.state}")
    if row.unread:
        parts.append("is:unread")
    if row.entry:
        parts += [row.entry.purpose, row.entry.words]
    text = _normalise(" ".join(parts))
    return all(term in text for term in terms)


def _normalise(text: str) -> str:
    """Returns the text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
