"""GitLab and Azure DevOps know no reviews, only comments and votes. This gathers the person's into reviews."""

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
    """One review for each head: what the person did while it stood, after anything that they posted through reviewd."""
    pushes = sorted(pushes)
    reviews = []
    for index, push in enumerate(pushes):
        end = pushes[index + 1].at if index + 1 < len(pushes) else None
        ours = [each.at for thread in threads for each in thread.comments if marker_of(each)]
        start = max([push.at, *(at for at in ours if not end or at < end)])
        if review := _review(change, push.head, _Span(start, end), threads, votes):
            reviews.append(review)
    return reviews


class _Span(NamedTuple):
    start: datetime
    end: datetime | None

    def holds(self, at: datetime) -> bool:
        return self.start < at and (not self.end or at <= self.end)

    def has_own(self, comment: Comment) -> bool:
        return comment.by_person and self.holds(comment.at)


def _review(
    change: Change, head: str, span: _Span, threads: Sequence[Thread], votes: Sequence[TimedVote]
) -> OwnReview | None:
    """A remark in the conversation is no review without a vote, or a comment on the code."""
    cast = sorted(vote for vote in votes if span.holds(vote.at))
    opened = [each.but(comments=each.comments[:1]) for each in threads if each.path and span.has_own(each.comments[0])]
    if not cast and not opened:
        return None
    at = max([*(vote.at for vote in cast), *(thread.comments[0].at for thread in opened)])
    general = [each.body for thread in threads if not thread.path for each in thread.comments if span.has_own(each)]
    call = cast[-1].call if cast else Call.COMMENT
    return OwnReview(at.isoformat(), head, call, at, change.url, "\n\n".join(general), opened)
