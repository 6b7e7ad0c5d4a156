"""Exactly what a draft would put on the forge. Nothing here reads or writes anything."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from reviewd.errors import Misuse
from reviewd.forges.markers import Marker, markers
from reviewd.forges.writers.interface import InlineComment, Submission, ThreadReply
from reviewd.posting.anchors import anchored
from reviewd.posting.draft import TAKEN_UP, OutgoingReview, paragraphs, sections
from reviewd.records.change import Call, Change, ChangeState, ForgeKind, Thread
from reviewd.records.decision import FIT, Channel
from reviewd.records.finding import Finding, Verdict

MOST_CHARACTERS = 65_000
"""In one comment. GitHub's limit is the lowest."""

_WITH_RANGES = (ForgeKind.GITHUB, ForgeKind.AZURE)


class Preview(Submission):
    """The texts are as they will show: each gets a hidden marker when it is sent."""

    key: str
    round: int
    digest: str = ""
    """Of all that would be sent. Posting takes it, so that what goes out is what the person saw."""
    markdown: str
    notes: list[str] = []
    obstacle: str | None = None
    """Why this cannot be posted. The Markdown can still be copied."""

    @property
    def marker(self) -> Marker:
        return Marker(self.round, "review", self.digest)

    def unsent(self, threads: Sequence[Thread]) -> Submission:
        """With markers, and without whatever an attempt that stopped half-way left in `threads`."""
        there = {marker for marker, _ in markers(threads)}
        comments = {Marker(self.round, "finding", each.finding): each for each in self.comments}
        replies = {Marker(self.round, each.verdict, each.finding): each for each in self.replies}
        return Submission(
            head=self.head,
            call=self.call,
            body=self.marker.under(self.body),
            comments=[
                each.but(body=marker.under(each.body)) for marker, each in comments.items() if marker not in there
            ],
            replies=[each.but(body=marker.under(each.body)) for marker, each in replies.items() if marker not in there],
        )


class _History(NamedTuple):
    """What earlier rounds have said about a finding."""

    thread: Thread
    last: str
    """The kind of our last marker there."""


def build(
    draft: OutgoingReview, change: Change, threads: Sequence[Thread] = (), *, in_body: Container[str] = ()
) -> Preview:
    """`change` and `threads` are as the forge has them now, markers and all."""
    if not draft.stance.call:
        raise Misuse(f"You have made no call on {change.label} yet.", fix="Approve, comment or request changes first.")
    call, why = _permitted(draft.stance.call, change)
    history = _history(draft, threads)
    fresh = [finding for finding in draft.findings if finding.id not in draft.said and finding.id not in history]
    comments = [
        remark for finding in fresh if finding.id not in in_body and (remark := _remark(draft, finding, change))
    ]
    moved = [finding for finding in fresh if finding.id not in {remark.finding for remark in comments}]
    preview = Preview(
        key=draft.review.key,
        round=draft.review.round,
        head=draft.review.head,
        call=call,
        body=sections(_opening(draft, call), *(draft.text(finding, placed=True) for finding in moved)),
        comments=comments,
        replies=[reply for reply in _replies(draft, history) if reply.finding not in draft.said],
        markdown=draft.markdown(),
        notes=[*why, *_notes(draft, moved)],
    )
    return preview.but(digest=_digest(preview, draft), obstacle=_obstacle(preview, draft, change))


def _permitted(call: Call, change: Change) -> tuple[Call, list[str]]:
    if call is not Call.COMMENT and change.by_person:
        return Call.COMMENT, ["You are the author of this change, so the review is posted as a comment."]
    if call is not Call.COMMENT and change.state is not ChangeState.OPEN:
        return Call.COMMENT, [f"This change is {change.state}, so the review is posted as a comment."]
    return call, []


def _history(draft: OutgoingReview, threads: Sequence[Thread]) -> dict[str, _History]:
    """This round's own markers do not count, so that a preview stays the same after a post that stopped half-way."""
    by_comment = {thread.comments[0].id: thread for thread in threads if thread.path}
    history = {
        each.finding: _History(by_comment[each.fingerprint], "finding")
        for each in draft.decisions
        if each.via is Channel.FORGE and each.action in TAKEN_UP and each.round < draft.review.round
        if each.finding and each.fingerprint in by_comment
    }
    for marker, thread in sorted(markers(threads), key=lambda pair: pair[0].round):
        if marker.kind != "review" and marker.round < draft.review.round:
            history[marker.name] = _History(thread, marker.kind)
    return history


def _replies(draft: OutgoingReview, history: dict[str, _History]) -> Iterator[ThreadReply]:
    for finding in draft.findings:
        if finding.id in history and (text := draft.follow_up(finding)):
            yield ThreadReply(finding=finding.id, verdict=Verdict.OPEN, thread=history[finding.id].thread, body=text)
    for name, verdict in draft.settled.items():
        if name in history and history[name].last != verdict:
            text = f"Fixed as of {draft.review.head[:7]}." if verdict is Verdict.FIXED else "I withdraw this."
            yield ThreadReply(finding=name, verdict=verdict, thread=history[name].thread, body=text)


def _remark(draft: OutgoingReview, finding: Finding, change: Change) -> InlineComment | None:
    file = draft.files.get(finding.path)
    return anchored(finding, file, draft.text(finding), ranges=change.repo.forge in _WITH_RANGES) if file else None


def _opening(draft: OutgoingReview, call: Call) -> str:
    repeated = any(post.text.strip() == draft.summary for post in draft.posts)
    # Before 19.2, GitLab's API cannot request changes.
    on_gitlab = draft.review.change.repo.forge is ForgeKind.GITLAB
    unspoken = on_gitlab and call is Call.REQUEST_CHANGES and call is not draft.posted_call
    summary, question = "" if repeated else draft.summary_text(), "" if FIT in draft.said else draft.question_text()
    return paragraphs("**Changes requested**" if unspoken else "", summary, question)


def _notes(draft: OutgoingReview, moved: list[Finding]) -> Iterator[str]:
    for finding in moved:
        yield f"{finding.id} is on a line outside the diff, so it is in the review's body."
    for finding in draft.held_back:
        why = f"{finding.raised_by} has already raised it" if finding.raised_by else "it was folded"
        yield f"{finding.id} is left out: {why}. Keep it to post it."
    if said := [finding.id for finding in draft.findings if finding.id in draft.said]:
        yield f"Already on the forge: {', '.join(said)}."


def _digest(preview: Preview, draft: OutgoingReview) -> str:
    """Counts earlier posts in, because to approve, then object, then approve again is three reviews."""
    content = preview.model_dump_json(include={"key", "round", "head", "call", "body", "comments"})
    replies = [(reply.thread.id, reply.body) for reply in preview.replies]
    return hashlib.sha256(f"{content}{replies}{len(draft.posts)}".encode()).hexdigest()[:16]


def _obstacle(preview: Preview, draft: OutgoingReview, change: Change) -> str | None:
    texts = [preview.body, *(each.body for each in preview.comments), *(each.body for each in preview.replies)]
    if not any(texts) and draft.posted_call is draft.stance.call:
        return "This review has already been posted."
    if change.head != draft.review.head:
        return f"The author has pushed {change.head[:7]} since this round, which is of {draft.review.head[:7]}."
    if change.target != draft.review.change.target:
        return f"The change now targets {change.target}, and this round compared it with {draft.review.change.target}."
    if change.repo.forge is ForgeKind.AZURE and change.draft and preview.call is not Call.COMMENT:
        return "Azure DevOps takes no vote on a draft: make your call a comment, or wait until it is published."
    if not any(texts) and preview.call is Call.COMMENT:
        return "There is nothing to post: write a summary, or keep a finding."
    if max(map(len, texts)) > MOST_CHARACTERS:
        return (
            f"A comment may have {MOST_CHARACTERS:,} characters, and one here has more: shorten it, or drop findings."
        )
    return None
