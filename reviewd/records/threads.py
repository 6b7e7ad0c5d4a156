"""The forge's threads as reviewd stores and shows them, with what the person is about to say in them."""

from dataclasses import dataclass

from reviewd.records.base import Record
from reviewd.records.change import Comment, Thread
from reviewd.records.decision import SentText
from reviewd.records.diff import Side
from reviewd.records.wording import digest_of_text

CONVERSATION = "conversation"
"""The id of the thread that has all the comments on the change as a whole."""


def thread_name(thread_id: str) -> str:
    """Returns a short name for a thread, such as `T3f9a1c`. It is safe in a marker, an address and a command."""
    return f"T{digest_of_text(thread_id)[:6]}"


class StoredThreads(Record):
    """The content of `threads.json`: the threads as they were last read. Their secrets are masked."""

    format: int = 1
    threads: list[Thread] = []
    before_review: list[str] = []
    """The ids of the comments that were there before the change was reviewed. They do not count as new replies."""


@dataclass(frozen=True)
class PlacedThread:
    """A thread as it stands in one round."""

    thread: Thread
    path: str | None
    line: int | None
    """Its line in this round. None if that was not found, or the thread is on no line."""
    is_outdated: bool = False
    """Its line has been edited or removed since it was opened, or cannot be found."""
    is_deleted: bool = False
    """The forge no longer has it, and the person still has an unsent reply to it."""
    new_ids: frozenset[str] = frozenset()
    """The comments by others that have not been on the person's screen."""
    reply: str = ""
    """The person's reply, until it is posted."""
    resolves: bool | None = None
    """True if the next post resolves it, and False if that reopens it."""
    due: tuple[SentText, ...] = ()
    is_unconfirmed: bool = False
    """The reply is in a post that is in flight or was interrupted."""

    @property
    def name(self) -> str:
        return thread_name(self.thread.id)

    @property
    def side(self) -> Side:
        return self.thread.side

    @property
    def comments(self) -> list[Comment]:
        return self.thread.comments

    @property
    def will_be_resolved(self) -> bool:
        return self.thread.resolved if self.resolves is None else self.resolves
