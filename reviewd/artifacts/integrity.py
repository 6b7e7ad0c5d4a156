"""Checks that a stored round is still there. Health reports one that is not, and `queue restore` repairs it."""

import os

from reviewd.artifacts.store import ChangeStore
from reviewd.errors import Cause, Failure


def has_page(change_store: ChangeStore, round: int) -> bool:
    """Returns whether the round's page is complete. To be quick, it reads only the page's end."""
    try:
        with change_store.page(round).open("rb") as page:
            page.seek(-20, os.SEEK_END)
            return b"</html>" in page.read()
    except OSError:
        return False


def has_record(change_store: ChangeStore, round: int) -> bool:
    """Returns whether the round's record and code are intact. One that a newer reviewd stored counts as intact."""
    try:
        change_store.review(round)
        change_store.stored_code(round)
    except Failure as failure:
        return failure.cause not in (Cause.DAMAGED, Cause.NOT_FOUND)
    return True
