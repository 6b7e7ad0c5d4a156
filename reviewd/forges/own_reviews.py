"""Groups the person's comments and votes into reviews, for GitLab and Azure DevOps, which have no review objects."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from reviewd.forges.interface import OwnReview
from reviewd.forges.markers import marker_of
from reviewd.records.change import Call, Change, Comment, Thread


class TimedVote(NamedTuple):
    at: datetime
    call: Call


class Push(NamedTuple):
    at: datetime
    head: str


def has_reviewed(threads: Sequence[Thread], votes: Sequence[TimedVote]) -> bool:
    return bool(votes) or any(thread.path and thread.comments[0].by_person for thread in threads)


def gather(
    change: Change, threads: Sequence[Thread], votes: Sequence[TimedVote], pushes: Sequence[Push]
) -> list[OwnReview]:
    """Returns one review for each head: what the person did before the next push, and after their last reviewd post."""
    pushes = sorted(pushes)
    reviews = []
    for index, push in enumerate(pushes):
        end = pushes[index + 1].at if index + 1 < len(pushes) else None
        posted_at = [comment.at for thread in threads for comment in thread.comments if marker_of(comment)]
        start = max([push.at, *(at for at in posted_at if not end or at < end)])
        if review := _review(change, push.head, _Span(start, end), threads, votes):
            reviews.append(review)
    return reviews


class _Span(NamedTuple):
    start: datetime
    end: datetime | None

    def contains(self, at: datetime) -> bool:
        return self.start < at and (not self.end or at <= self.end)

    def has_own(self, comment: Comment) -> bool:
        return comment.by_person and self.contains(comment.at)


def _review(
    change: Change, head: str, span: _Span, threads: Sequence[Thread], votes: Sequence[TimedVote]
) -> OwnReview | None:
    """Returns None unless the person voted or commented on the code. A general comment alone is not a review."""
    cast = sorted(vote for vote in votes if span.contains(vote.at))
    inline = [thread for thread in threads if thread.path and span.has_own(thread.comments[0])]
    opened = [thread.but(comments=thread.comments[:1]) for thread in inline]
    if not cast and not opened:
        return None
    at = max([*(vote.at for vote in cast), *(thread.comments[0].at for thread in opened)])
    on_the_whole = [comment for thread in threads if not thread.path for comment in thread.comments]
    general = [comment.body for comment in on_the_whole if span.has_own(comment)]
    call = cast[-1].call if cast else Call.COMMENT
    return OwnReview(at.isoformat(), head, call, at, change.url, "\n\n".join(general), opened)
