"""The state of one change: what the person has decided, and what of that is on the forge.

`artifacts.folding` computes it from the rounds, the decisions and the posts. Everything else only reads it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TypeVar

from reviewd.records.base import Record
from reviewd.records.change import Call
from reviewd.records.decision import FIT, Action, Channel, Decision, DropReason, PostAttempt, SentText
from reviewd.records.finding import Finding, Verdict
from reviewd.records.review import Review
from reviewd.records.threads import PlacedThread

F = TypeVar("F", bound=Finding)


class Delivery(StrEnum):
    """How a text compares with what the forge has."""

    UNSENT = "unsent"
    SENT = "sent"
    EDITED = "edited"
    """The forge has an earlier wording or severity."""
    WITHDRAWN = "withdrawn"
    """The forge has it, and a reply that withdraws it."""
    UNCONFIRMED = "unconfirmed"
    """It is in a post that is in flight or was interrupted, and the forge has not been read since."""


class Placement(StrEnum):
    """How well a comment's line in this round matches the line that it was written on."""

    EXACT = "exact"
    EDITED = "edited"
    """The author has edited the line since."""
    LOST = "lost"
    """The line is no longer in the diff. The finding's `line` is 0, and it is posted in the review's body."""


@dataclass(frozen=True)
class Judgment:
    """The sum of the person's decisions on one finding, or on the question of fit. It holds in every later round."""

    first: Decision
    last: Decision
    rewrite: Decision | None = None
    """The last decision that gave it words or a severity."""
    addition: Decision | None = None
    """The decision that added it, or restored it from those that were set aside."""

    @property
    def is_dropped(self) -> bool:
        return self.last.action is Action.DROP

    @property
    def original(self) -> Finding | None:
        """The finding as the person first saw it, or as they first wrote it."""
        return self.first.before or self.first.after

    def reword(self, finding: F) -> F:
        """Returns the finding at its own place, with the person's words and severity."""
        edited = self.rewrite.after if self.rewrite else None
        if not edited:
            return finding
        return finding.but(
            title=edited.title,
            body=edited.body,
            assumption=edited.assumption,
            fix=edited.fix,
            suggestion=edited.suggestion,
            severity=edited.severity,
        )


@dataclass(frozen=True)
class ReviewComment:
    """A finding, or a comment of the person's own, as it stands in one round."""

    finding: Finding
    """At its present place, in the person's words."""
    verdict: Verdict | None
    """For a finding of an earlier round: how this round judged it."""
    is_standing: bool
    """It applies to this round's head. It may still be dropped."""
    is_included: bool
    """It is part of the person's review: standing, not dropped, and either kept or not held back."""
    placement: Placement
    delivery: Delivery
    sent: tuple[SentText, ...]
    """What has been posted about it in any round, oldest first."""
    due: SentText | None
    """What the next post would say about it."""

    @property
    def id(self) -> str:
        return self.finding.id


@dataclass(frozen=True)
class ReviewText:
    """The summary, or the question of fit. Both are posted in the review's body."""

    text: str = ""
    round: int = 0
    """The round in which it was written."""
    is_included: bool = False
    delivery: Delivery = Delivery.UNSENT
    due: SentText | None = None


class MadeCall(Record):
    """A call that the person made, and what they had seen before it."""

    call: Call
    at: datetime
    round: int
    head: str | None = None
    """None if the round's record is damaged and the decision does not name it."""
    via: Channel = Channel.INBOX
    summary: str = ""
    recommendation: Call | None = None
    is_first: bool = False
    """It is the first call in its round, so a recommendation that was hidden cannot have swayed it."""
    saw_recommendation: bool = False
    saw_diff: bool | None = None
    """None for a call that was not made in the inbox, which alone can tell."""


@dataclass(frozen=True)
class DamagedLine:
    """A line of `decisions.jsonl` that cannot be trusted. Its decision is missing from the state."""

    number: int
    text: str
    digest: str


@dataclass(frozen=True)
class ReviewState:
    """One change as of one of its rounds, usually the latest.

    Rounds that carry a review over, because the author only rebased, share their call, summary and posts with the
    round that they carry. "This review" below means all of those rounds.
    """

    review: Review
    rounds: tuple[int, ...]
    """The numbers of all the change's rounds, later ones included."""

    judgments: Mapping[str, Judgment]
    """By the id of the finding, or `FIT`. It includes findings that are not in this round."""
    comments: tuple[ReviewComment, ...]
    """The standing findings, and those that are settled or dropped but were posted."""
    summary: ReviewText
    """This review's summary, or else an earlier one that was never posted."""
    question: ReviewText
    threads: tuple[PlacedThread, ...]
    """The forge's threads as they were last read, with the person's unsent replies."""
    has_read_threads: bool
    """False until the forge has been asked for them."""

    calls: tuple[MadeCall, ...]
    """Every call up to this round, oldest first."""
    current_call: MadeCall | None
    """The last call on this review."""
    posts: tuple[Decision, ...]
    """Every finished post up to this round, oldest first."""
    reply_posts: tuple[Decision, ...]
    """Every finished post of replies alone, in any round."""
    last_post: Decision | None
    """The last post of this review."""
    sent: tuple[SentText, ...]
    """Every text that is known to be on the forge, oldest first."""
    partly_sent: tuple[SentText, ...]
    """The texts that were found on the forge since the last finished post."""
    attempt: PostAttempt | None
    unsent: tuple[str, ...]
    """The ids of the review's texts that still have to be posted. Replies in threads do not count."""

    exchanges: tuple[Decision, ...]
    """The person's questions to the reviewer, with the answers."""
    ticked: frozenset[str]
    """The files that are marked as read, and whose edits have not changed since."""
    last_read: int | None
    """The last round that the person has opened or acted on."""
    has_read_round: bool
    """They have opened this round as it is, and not only its diagrams while it was being reviewed."""
    has_read_review: bool
    """They have read this round, or the one that it carries over."""
    has_opened_diff: bool
    is_recommendation_open: bool
    """They have made a call on this review, or have asked to see its recommendation."""
    damaged_lines: tuple[DamagedLine, ...]
    """Those that the person has not acknowledged. Nothing is posted while there is one."""

    @property
    def round(self) -> int:
        return self.review.round

    @property
    def is_latest(self) -> bool:
        return self.round == self.rounds[-1]

    @property
    def call(self) -> Call | None:
        return self.current_call.call if self.current_call else None

    @property
    def posted_call(self) -> Call | None:
        return self.last_post.call if self.last_post else None

    @property
    def is_call_posted(self) -> bool:
        return self.call is not None and self.call is self.posted_call

    @property
    def superseded_call(self) -> MadeCall | None:
        """The last call on earlier code, if this review has none."""
        return self.calls[-1] if self.calls and not self.current_call else None

    def was_posted(self, made: MadeCall) -> bool:
        """Returns whether the last post in the call's round, or after it, carried that call."""
        later_posts = [post for post in self.posts if post.round >= made.round]
        return bool(later_posts) and later_posts[-1].call is made.call

    @property
    def standing(self) -> list[Finding]:
        """The findings that apply to this head, with the person's own, in their words. Dropped ones are included."""
        return [comment.finding for comment in self.comments if comment.is_standing]

    @property
    def findings(self) -> list[Finding]:
        """The standing findings that the person has not dropped."""
        return [finding for finding in self.standing if not self.is_dropped(finding.id)]

    @property
    def included(self) -> list[Finding]:
        """The findings in the person's review, most severe first."""
        findings = [comment.finding for comment in self.comments if comment.is_included]
        return sorted(findings, key=lambda finding: finding.severity.rank)

    @property
    def due(self) -> list[SentText]:
        """Everything that the next post would send."""
        texts = [self.summary.due, self.question.due, *(comment.due for comment in self.comments)]
        return [text for text in texts if text] + self.due_in_threads

    @property
    def due_in_threads(self) -> list[SentText]:
        """The person's replies and resolutions that the next post would send."""
        return [text for thread in self.threads for text in thread.due]

    @property
    def posts_only_replies(self) -> bool:
        """Whether the next post is of replies and resolutions alone: there is no call, or the rest is on the forge."""
        if not self.due_in_threads:
            return False
        is_rest_sent = all(text.kind.is_for_thread for text in [*self.partly_sent, *self.due])
        return not self.call or (self.is_call_posted and is_rest_sent)

    @property
    def new_replies(self) -> int:
        return sum(len(thread.new_ids) for thread in self.threads)

    @property
    def edited_question(self) -> str | None:
        """The question of fit in the person's words, if they have written one."""
        judgment = self.judgments.get(FIT)
        return judgment.rewrite.text if judgment and judgment.rewrite else None

    def comment(self, id: str) -> ReviewComment | None:
        return next((comment for comment in self.comments if comment.id == id), None)

    def is_kept(self, id: str) -> bool:
        return id in self.judgments and not self.judgments[id].is_dropped

    def is_dropped(self, id: str) -> bool:
        return id in self.judgments and self.judgments[id].is_dropped

    def is_reworded(self, id: str) -> bool:
        return id in self.judgments and self.judgments[id].rewrite is not None

    def drop_reason(self, id: str) -> DropReason | None:
        return self.judgments[id].last.reason if self.is_dropped(id) else None

    def drop_note(self, id: str) -> str:
        return self.judgments[id].last.text if self.is_dropped(id) else ""

    def reword(self, finding: F) -> F:
        """Returns the finding in the person's words."""
        judgment = self.judgments.get(finding.id)
        return judgment.reword(finding) if judgment else finding

    @property
    def added(self) -> list[Finding]:
        """The findings that the person added or restored, at the lines that they had then."""
        additions = (judgment.addition for judgment in self.judgments.values())
        return [addition.after for addition in additions if addition and addition.after]
