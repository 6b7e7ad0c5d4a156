"""One line of a change's `decisions.jsonl`: something that the person did with a review."""

from datetime import datetime
from enum import StrEnum

from reviewd.records.base import Record
from reviewd.records.change import Call
from reviewd.records.finding import Finding

FIT = "fit"
"""The id of the question of fit, wherever a finding's id could stand."""
SUMMARY = "summary"
"""The id of the person's summary in the list of what a post sent."""


class Action(StrEnum):
    READ = "read"
    OPEN_DIFF = "open_diff"
    KEEP = "keep"
    EDIT = "edit"
    REGRADE = "regrade"
    DROP = "drop"
    RESTORE = "restore"
    ADD = "add"
    TICK = "tick"
    UNTICK = "untick"
    ASK = "ask"
    REVEAL = "reveal"
    CALL = "call"
    POST = "post"
    FOUND_ON_FORGE = "found_on_forge"
    """The forge has texts that no logged post sent: those of an interrupted post, or of another machine."""
    ACKNOWLEDGE = "acknowledge"
    """The person has seen that a line of the log is damaged, and has checked their review without it."""
    SUGGEST = "suggest"
    """Gives a finding a replacement for its lines, or takes that away."""
    REPLY = "reply"
    """Sets the person's unsent reply in a thread. An empty text discards it."""
    RESOLVE = "resolve"
    REOPEN = "reopen"
    SEE = "see"
    """Comments from the forge have been on the person's screen."""
    POST_REPLIES = "post_replies"
    """A post of replies and resolutions alone, with no call and no review."""


class DropReason(StrEnum):
    WRONG = "wrong"
    NIT = "nit"
    OUT_OF_SCOPE = "out_of_scope"


class Channel(StrEnum):
    """Where the person made a decision."""

    INBOX = "inbox"
    TERMINAL = "terminal"
    FORGE = "forge"


class SentKind(StrEnum):
    """What a posted text says. The value is also the kind in the text's marker on the forge."""

    FINDING = "finding"
    """States a finding for the first time."""
    EDITED = "edited"
    """States a finding again, in new words or with a new severity."""
    OPEN = "open"
    FIXED = "fixed"
    WITHDRAWN = "withdrawn"
    TEXT = "text"
    """The summary, or the question of fit."""
    REPLY = "reply"
    """The person's own words in a thread."""
    RESOLVE = "resolve"
    REOPEN = "reopen"

    @property
    def is_for_thread(self) -> bool:
        return self in (SentKind.REPLY, SentKind.RESOLVE, SentKind.REOPEN)


class SentText(Record):
    """One text that a post put on the forge."""

    id: str
    """A finding's id, `FIT`, `SUMMARY`, or a thread's name."""
    kind: SentKind
    round: int
    digest: str
    """The hash of the wording that the forge has for this id once the text is posted."""
    sequence: int = 0
    """How many texts about this finding or thread were sent before it."""
    comment_id: str | None = None
    """The forge's id of the comment, where no marker of this id identifies it."""
    is_inferred: bool = False
    """It was worked out from a post that does not list what it sent."""


class Decision(Record):
    format: int = 1
    at: datetime
    round: int
    head: str | None = None
    """The commit that the person had before them. The first release did not store it."""
    action: Action
    via: Channel = Channel.INBOX
    finding: str | None = None
    before: Finding | None = None
    """The finding before this decision. Reflection learns from the difference."""
    after: Finding | None = None
    """For `edit`, `regrade`, `restore` and `add`: the finding after this decision."""
    reason: DropReason | None = None
    path: str | None = None
    thread: str | None = None
    """For `reply`, `resolve` and `reopen`: the forge's id of the thread."""
    comments: list[str] | None = None
    """For `see`: the forge's ids of the comments."""
    fingerprint: str | None = None
    """For `tick`: the hash of the edits that were read. For `post`: the preview's digest, or the forge's id of a review
    that was written there. For `acknowledge`: the hash of the damaged line. For any other decision that was made on
    the forge: the id of the comment."""
    call: Call | None = None
    """For `call` and `post`."""
    recommendation: Call | None = None
    """For `call`: what the models had recommended."""
    text: str = ""
    """The person's own words: a call's or a post's summary, a reply, a question, a note on a drop, the fit question."""
    answer: str = ""
    """For `ask`: the reviewer's reply."""
    url: str | None = None
    """For `post`: the address of the review on the forge."""
    sent: list[SentText] | None = None
    """For posts and `found_on_forge`. It is None in posts of the first release, and in those written on the forge."""


class PostAttempt(Record):
    """A post that was started and is not known to have finished. It is stored before the first request."""

    format: int = 1
    post: Decision
    """What is logged once the forge has all of it."""
    is_checked: bool = False
    """The forge has been read since, and the texts that had arrived are logged."""
