"""Reads the code of a stored round from the mirror, where its commits are pinned. Nothing is fetched."""

from reviewd import signals
from reviewd.errors import Cause, Failure
from reviewd.git.mirror import Mirror, is_intact
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.review import Review


def round_workspace(home: Home, review: Review) -> Workspace:
    """Returns the base and the head of a round, with secrets masked. Fails if the mirror does not have them."""
    path = Mirror.path_of(home.repos, review.change.repo.url)
    mirror = Mirror(path)
    if not (is_intact(path) and mirror.commit(review.head) and mirror.commit(review.base)):
        raise Failure(
            f"Only the diff of round {review.round} is stored: reviewd's copy of the repository lacks its commits.",
            fix="Review the change again to fetch them.",
            cause=Cause.NOT_FOUND,
        )
    return Workspace(mirror, review.base, review.head, signals.redact)
