"""What reviewd writes to a forge."""

from typing import TYPE_CHECKING, Protocol

from reviewd.errors import Cause, Failure
from reviewd.records import Record
from reviewd.records.change import Call, Change, Thread
from reviewd.records.diff import Side

if TYPE_CHECKING:
    from reviewd.forges.hosted import HostedForge


class InlineComment(Record):
    """A comment that opens a thread, on lines that lie within one hunk."""

    finding: str
    path: str
    old_path: str
    side: Side
    line: int
    """The last, if there are several."""
    start_line: int | None = None
    old_line: int | None = None
    """For a line that did not change: its number at the base."""
    body: str


class ThreadReply(Record):
    finding: str
    verdict: str
    thread: Thread
    body: str


class Submission(Record):
    head: str
    call: Call
    body: str
    comments: list[InlineComment] = []
    replies: list[ThreadReply] = []


class CommentsRejected(Failure):
    """The forge did not take these findings' comments, as its own diff lacks a line. The body has not been sent."""

    def __init__(self, host: str, findings: set[str]) -> None:
        super().__init__(
            f"{host} could not place {', '.join(sorted(findings))} on its diff.", cause=Cause.REQUEST_REFUSED
        )
        self.findings = findings


class ForgeWriter(Protocol):
    @property
    def forge(self) -> "HostedForge":
        """Reads as the account that writes."""

    def has_pending(self, change: Change) -> bool:
        """Whether the person has begun a review of their own, which posting would publish or collide with."""

    def submit(self, change: Change, submission: Submission) -> str | None:
        """Returns the review's address. Its body appears last, so once the body is there, all of it is."""
