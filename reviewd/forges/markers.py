"""The hidden last line of a posted comment, by which reviewd recognises the comment on the forge."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from reviewd.records.change import Comment, Thread
from reviewd.records.decision import SentKind

REVIEW = "review"
"""The kind of the marker under a review's body."""

_LAST_LINE = re.compile(r"(?:\A|\n)<!-- reviewd:1 round=(\d{1,6}) (\w+)=(\w+)(?: content=([\w.]+))? -->\s*\Z")


class Marker(NamedTuple):
    round: int
    kind: str
    """`REVIEW`, `operator`, or a `SentKind`."""
    name: str
    """The review's digest, the finding's id, or the thread's name."""
    content: str | None = None
    """A hash of what a comment says, since ids start again in a new folder. The first release wrote none."""

    @classmethod
    def of(cls, body: str) -> Self | None:
        match = _LAST_LINE.search(body)
        return cls(int(match[1]), match[2], match[3], match[4]) if match else None

    def under(self, text: str) -> str:
        """Returns the text with this marker as its last line."""
        content = f" content={self.content}" if self.content else ""
        return f"{text}\n\n<!-- reviewd:1 round={self.round} {self.kind}={self.name}{content} -->".lstrip("\n")


class MarkedComment(NamedTuple):
    marker: Marker
    comment: Comment
    thread: Thread


def marker_of(comment: Comment) -> Marker | None:
    """Returns the marker of one of the person's own comments. Anyone can type a marker, so others' do not count."""
    return Marker.of(comment.body) if comment.by_person else None


def marked_comments(threads: Iterable[Thread]) -> Iterator[MarkedComment]:
    for thread in threads:
        for comment in thread.comments:
            if marker := marker_of(comment):
                yield MarkedComment(marker, comment, thread)


def unmarked(body: str) -> str:
    """Returns a comment's text without its marker."""
    return _LAST_LINE.sub("", body).rstrip()


def without_markers(threads: Iterable[Thread]) -> list[Thread]:
    """Returns the threads as people see them. Each that a finding opened names that finding."""
    return [thread for thread in map(_unmarked_thread, threads) if thread.comments]


def _unmarked_thread(thread: Thread) -> Thread:
    marker = marker_of(thread.comments[0]) if thread.comments else None
    is_about_finding = marker and marker.kind not in (REVIEW, "operator", SentKind.REPLY)
    comments = [comment.but(body=body) for comment in thread.comments if (body := unmarked(comment.body))]
    return thread.but(finding=marker.name if marker and is_about_finding else None, comments=comments)
