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
    """The last line, if the comment is on several."""
    start_line: int | None = None
    old_line: int | None = None
    """For a line that did not change: its number at the base."""
    suggests_for: str | None = None
    """The text of the last line, if the body has a suggestion."""
    body: str


class ThreadReply(Record):
    """A comment in a thread. If the thread has no path, it is a comment on the change as a whole."""

    finding: str
    """The id of the finding that it reports on or, for the person's own reply, the thread's name."""
    thread: Thread
    body: str


class ThreadResolution(Record):
    """Resolves a thread, or reopens it."""

    thread: Thread
    resolved: bool


class Submission(Record):
    """One review, as a writer sends it."""

    head: str
    call: Call | None
    """None if only replies and resolutions are sent."""
    body: str
    comments: list[InlineComment] = []
    replies: list[ThreadReply] = []
    resolutions: list[ThreadResolution] = []


class CommentsRejected(Failure):
    """The forge did not take these findings' comments, as its own diff lacks a line. The body has not been sent."""

    def __init__(self, host: str, findings: set[str]) -> None:
        super().__init__(
            f"{host} could not place {', '.join(sorted(findings))} on its diff.", cause=Cause.REQUEST_REFUSED
        )
        self.findings = findings


class ForgeWriter(Protocol):
    """Posts reviews to one kind of forge."""

    @property
    def forge(self) -> "HostedForge":
        """The reader of the same forge, which uses the write token."""

    def has_pending(self, change: Change) -> bool:
        """Returns whether the person has begun a review of their own, which a post would publish or conflict with."""

    def submit(self, change: Change, submission: Submission) -> str | None:
        """Sends a review, and returns its address. The body must appear last: it proves that all the rest arrived.

        Without a call it sends only the replies and the resolutions.
        """
