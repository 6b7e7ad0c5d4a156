"""How much a page holds. The file that works offline stays under `MAX_FILE_BYTES`."""

import sys
from typing import NamedTuple, Self

MAX_FILE_BYTES = 10_000_000


class PageLimits(NamedTuple):
    diff_bytes: int
    """For the diffs' rows, as estimated before they are rendered."""
    source_bytes: int
    """For the whole files that context is expanded from."""
    files: int
    """How many files of a diff are listed."""
    items: int
    """How many entries any other list has."""

    def reduced(self) -> Self:
        """Returns the limits to try next, if a page came out too large."""
        return type(self)(*(limit // 3 for limit in self))


OFFLINE_LIMITS = PageLimits(diff_bytes=5_000_000, source_bytes=1_500_000, files=3_000, items=500)
INBOX_LIMITS = PageLimits(diff_bytes=80_000, source_bytes=0, files=sys.maxsize, items=sys.maxsize)
"""The inbox loads the other diffs, and all context, when they are needed."""
