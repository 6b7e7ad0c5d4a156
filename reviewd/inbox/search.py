"""Finds changes by their words. The index holds no recommendation or rationale, so no search can tell of one."""

import re
import unicodedata

from reviewd.inbox.rows import InboxListing, InboxRow

_ACCENT = re.compile(r"[\u0300-\u036f]")


def matching(board: InboxListing, typed: str) -> list[InboxRow]:
    """Those that have every word, whatever its case or accents. Newest first."""
    terms = _folded(typed).split()
    pageless = [InboxRow(item.change, item, None) for key, item in board.items.items() if key not in board.entries]
    newest = sorted(board.entries.values(), key=lambda entry: entry.finished_at, reverse=True)
    rows = [*pageless, *map(board.row, newest)]
    return [row for row in rows if all(map(_folded(_text(row)).__contains__, terms))] if terms else rows


def _text(row: InboxRow) -> str:
    change, entry = row.change, row.entry
    names = f"{change.key} {change.title} {change.author} {change.branch} {change.url or ''} {change.head[:7]}"
    states = f"is:{change.state} {'is:unread' * row.unread}"
    return f"{names} {states} {entry.purpose} {entry.words}" if entry else f"{names} {states}"


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
