"""Builds exactly what a post would send. Nothing here reads or writes anything."""

import json
from collections.abc import Container, Iterator, Sequence

from reviewd.config.forge_profile import profile_of
from reviewd.errors import Misuse
from reviewd.forges.markers import REVIEW, Marker
from reviewd.forges.writers.interface import InlineComment, Submission, ThreadReply
from reviewd.posting.anchors import anchor_lines, inline_comment, is_suggestion_exact
from reviewd.posting.draft import OutgoingReview, paragraphs, sections
from reviewd.posting.on_forge import PostedComments, marker_for
from reviewd.posting.replies import notes_on_replies, replies_of, resolutions_of
from reviewd.records.change import Call, Change, ChangeState
from reviewd.records.decision import SentKind, SentText
from reviewd.records.diff import DiffLine, FileDiff
from reviewd.records.finding import Finding
from reviewd.records.state import Delivery, Placement, ReviewComment, ReviewState
from reviewd.records.wording import PERSON, digest_of_text

MOST_CHARACTERS = 65_000
"""In one comment. GitHub's limit is the lowest."""


class Preview(Submission):
    """A review as it will appear on the forge. Each text gets a hidden marker when it is sent."""

    key: str
    round: int
    digest: str
    """Identifies all that would be sent. Posting requires it, so that what goes out is what the person saw."""
    texts: list[SentText]
    """What the post will record as sent."""
    code: dict[str, list[DiffLine]]
    """The lines that each inline comment is on, by its finding's id."""
    markdown: str
    notes: list[str] = []
    obstacle: str | None = None
    """Why this cannot be posted. The Markdown can still be copied."""

    def with_markers(self) -> Submission:
        markers = {text.id: marker_for(text) for text in self.texts if text.digest}
        return Submission(
            head=self.head,
            call=self.call,
            body=Marker(self.round, REVIEW, self.digest).under(self.body) if self.call else "",
            comments=[comment.but(body=markers[comment.finding].under(comment.body)) for comment in self.comments],
            replies=[reply.but(body=markers[reply.finding].under(reply.body)) for reply in self.replies],
            resolutions=self.resolutions,
        )


def build_preview(
    state: ReviewState,
    files: Sequence[FileDiff],
    change: Change,
    posted: PostedComments,
    *,
    in_body: Container[str] = (),
) -> Preview:
    """`change` and `posted` are as the forge has them now. The findings `in_body` are not posted on their lines."""
    if state.posts_only_replies:
        return _preview_of_replies(state, change)
    if not state.call and state.reply_posts:
        obstacle = "Your replies have been posted. To post a review, make your call first."
        return _preview_of_replies(state, change).but(obstacle=obstacle)
    if not state.call:
        raise Misuse(f"You have made no call on {change.label} yet.", fix="Approve, comment or request changes first.")
    call, call_notes = _permitted_call(state.call, change)
    outgoing = OutgoingReview(state)
    layout = _Layout(outgoing, files, posted, in_body)
    for comment in sorted(state.comments, key=lambda comment: comment.finding.severity.rank):
        if comment.due:
            layout.add(comment, comment.due.kind)
    preview = Preview(
        key=state.review.key,
        round=state.round,
        head=state.review.head,
        call=call,
        body=sections(_opening(outgoing, call), *layout.body_sections),
        comments=layout.comments,
        replies=[*layout.replies, *replies_of(state, profile_of(change.repo.forge))],
        resolutions=resolutions_of(state),
        digest=_digest(state, call, posted),
        texts=state.due,
        code=layout.code,
        markdown=outgoing.markdown(),
        notes=[*call_notes, *layout.notes, *notes_on_replies(state), *_notes(state)],
    )
    return preview.but(obstacle=_obstacle(preview, state, change))


def _preview_of_replies(state: ReviewState, change: Change) -> Preview:
    profile = profile_of(change.repo.forge)
    replies = list(replies_of(state, profile))
    notes = list(notes_on_replies(state))
    if not state.call and state.due != state.due_in_threads:
        notes.append("You have made no call on this round, so your review is not posted with these.")
    in_threads = [text for text in [*state.partly_sent, *state.due] if text.kind.is_for_thread]
    contents = sorted((text.id, text.kind, text.digest) for text in in_threads)
    preview = Preview(
        key=state.review.key,
        round=state.round,
        head=state.review.head,
        call=None,
        body="",
        replies=replies,
        resolutions=resolutions_of(state),
        digest=digest_of_text(json.dumps([state.review.key, contents, len(state.posts), len(state.reply_posts)])),
        texts=state.due_in_threads,
        code={},
        markdown=sections(*(reply.body for reply in replies)) + "\n",
        notes=notes,
    )
    if state.damaged_lines:
        return preview.but(obstacle=damage_obstacle(state))
    needs_present_lines = not profile.has_replies and any(reply.thread.path for reply in replies)
    if needs_present_lines and change.head != state.review.head:
        return preview.but(obstacle=_pushed_obstacle(state, change))
    return preview


class _Layout:
    """Sorts the due comments into inline comments, replies in threads, and sections of the review's body."""

    def __init__(
        self, outgoing: OutgoingReview, files: Sequence[FileDiff], posted: PostedComments, in_body: Container[str]
    ) -> None:
        self._outgoing = outgoing
        self._profile = profile_of(outgoing.review.change.repo.forge)
        self._files = {file.path: file for file in files}
        self._posted = posted
        self._in_body = in_body
        self.comments: list[InlineComment] = []
        self.replies: list[ThreadReply] = []
        self.body_sections: list[str] = []
        self.code: dict[str, list[DiffLine]] = {}
        self.notes: list[str] = []

    def add(self, comment: ReviewComment, kind: SentKind) -> None:
        if kind is SentKind.FINDING:
            self._add_finding(comment)
        else:
            self._add_reply(comment, kind)

    def _add_finding(self, comment: ReviewComment) -> None:
        if inline := self._on_its_lines(comment, ""):
            self.comments.append(self._with_body(comment.finding, inline))
            if comment.placement is Placement.EDITED:
                self.notes.append(f"The author has edited the line of {comment.id} since it was written. Check it.")
            return
        self.body_sections.append(self._outgoing.text(comment.finding, placed=True))
        if comment.placement is Placement.LOST:
            self.notes.append(f"The line of {comment.id} is gone, so it is in the review's body, with the old line.")
        else:
            self.notes.append(f"{comment.id} is on a line outside the diff, so it is in the review's body.")

    def _with_body(self, finding: Finding, inline: InlineComment) -> InlineComment:
        file = self._files[finding.path]
        lines = anchor_lines(finding, file)
        if finding.suggestion and self._profile.has_suggestions:
            if is_suggestion_exact(finding, file, lines):
                body = self._outgoing.text(finding, suggestion_tag=self._profile.suggestion_tag(len(lines)))
                self.code[finding.id] = lines
                return inline.but(body=body, suggests_for=lines[-1].text)
            self.notes.append(f"The lines of {finding.id} have changed, so its suggestion is posted as plain code.")
        line_count = (finding.end_line or finding.line) - finding.line + 1
        is_range_cut = finding.by == PERSON and line_count > len(self.code[finding.id])
        return inline.but(body=self._outgoing.text(finding, placed=is_range_cut))

    def _add_reply(self, comment: ReviewComment, kind: SentKind) -> None:
        text = self._outgoing.reply_text(comment.finding, kind)
        thread = self._posted.thread_of(comment)
        if thread and self._profile.has_replies:
            self.replies.append(ThreadReply(finding=comment.id, thread=thread, body=text))
            return
        text = paragraphs(self._outgoing.reference_to(comment.finding), text)
        inline = self._on_its_lines(comment, text) if thread else None
        if thread and inline:
            moved = thread.but(path=inline.path, side=inline.side, line=inline.line)
            self.replies.append(ThreadReply(finding=comment.id, thread=moved, body=text))
        else:
            self.body_sections.append(text)

    def _on_its_lines(self, comment: ReviewComment, text: str) -> InlineComment | None:
        file = self._files.get(comment.finding.path)
        lines = anchor_lines(comment.finding, file) if file else []
        if not file or not lines or comment.id in self._in_body:
            return None
        self.code[comment.id] = lines if self._profile.comments_on_ranges else lines[:1]
        return inline_comment(comment.finding, file, self.code[comment.id], text)


def _permitted_call(call: Call, change: Change) -> tuple[Call, list[str]]:
    """Returns the call that the forge will take, and a note if that is not the person's."""
    if call is not Call.COMMENT and change.by_person:
        return Call.COMMENT, ["You are the author of this change, so the review is posted as a comment."]
    if call is not Call.COMMENT and change.state is not ChangeState.OPEN:
        return Call.COMMENT, [f"This change is {change.state}, so the review is posted as a comment."]
    return call, []


def _opening(outgoing: OutgoingReview, call: Call) -> str:
    state = outgoing.state
    may_hide_call = not profile_of(state.review.change.repo.forge).always_shows_requested_changes
    spells_out_call = may_hide_call and call is Call.REQUEST_CHANGES and call is not state.posted_call
    return paragraphs(
        "**Changes requested**" if spells_out_call else "",
        outgoing.summary_text() if state.summary.due else "",
        outgoing.question_text() if state.question.due else "",
    )


def _notes(state: ReviewState) -> Iterator[str]:
    for comment in state.comments:
        finding = comment.finding
        if comment.is_standing and not comment.is_included and not state.is_dropped(comment.id):
            why = f"{finding.raised_by} has already raised it" if finding.raised_by else "it was folded"
            yield f"{finding.id} is left out: {why}. Keep it to post it."
    sent = [comment for comment in state.comments if comment.delivery is Delivery.SENT and not comment.due]
    names = [comment.id for comment in sent if comment.is_included]
    if state.summary.delivery is Delivery.SENT:
        names.append("your summary")
    if state.question.is_included and state.question.delivery is Delivery.SENT:
        names.append("the question of fit")
    if names:
        yield f"Already on the forge: {', '.join(names)}."
    if state.is_call_posted and _can_repeat_call(state):
        yield "You posted this call before the author rebased. Posting repeats it for the new head."


def _can_repeat_call(state: ReviewState) -> bool:
    """A forge may dismiss a vote at a rebase, so the call of a carried review can be posted once for each round."""
    return state.call is not Call.COMMENT and state.last_post is not None and state.last_post.round < state.round


def _digest(state: ReviewState, call: Call, posted: PostedComments) -> str:
    """It stays the same after a post that stopped half-way, so that the same button can be pressed again.

    Earlier posts are counted in, because to approve, then object, then approve again is three reviews.
    """
    texts = sorted((text.id, text.kind, text.digest) for text in [*state.partly_sent, *state.due])
    earlier_posts = [len(state.posts), len(posted.reviews)]
    return digest_of_text(json.dumps([state.review.key, state.round, state.review.head, call, texts, earlier_posts]))


def _obstacle(preview: Preview, state: ReviewState, change: Change) -> str | None:
    review = state.review
    texts = [preview.body, *(comment.body for comment in preview.comments), *(reply.body for reply in preview.replies)]
    if state.damaged_lines:
        return damage_obstacle(state)
    if not any(texts) and state.is_call_posted and not _can_repeat_call(state):
        return "This review has already been posted."
    if change.head != review.head:
        return _pushed_obstacle(state, change)
    if change.target != review.change.target:
        return f"The change now targets {change.target}, and this round compared it with {review.change.target}."
    profile = profile_of(change.repo.forge)
    if change.draft and not profile.votes_on_drafts and preview.call is not Call.COMMENT:
        return f"{profile.title} takes no vote on a draft: make your call a comment, or wait until it is published."
    # If all the comments of an interrupted post have arrived, its empty body still has to follow.
    if not any(texts) and preview.call is Call.COMMENT and not (state.partly_sent or preview.resolutions):
        return "There is nothing to post: write a summary, or keep a finding."
    if max(map(len, texts)) > MOST_CHARACTERS:
        limit = f"A comment may have {MOST_CHARACTERS:,} characters"
        return f"{limit}, and one here has more: shorten it, or drop findings."
    return None


def _pushed_obstacle(state: ReviewState, change: Change) -> str:
    return f"The author has pushed {change.head[:7]} since this round, which is of {state.review.head[:7]}."


def damage_obstacle(state: ReviewState) -> str:
    numbers = ", ".join(str(line.number) for line in state.damaged_lines)
    return (
        f"Line {numbers} of this change's decisions.jsonl is damaged, so one of your decisions may be missing. "
        f"Check your review, then confirm that on its page or with `reviewd decide {state.review.key} acknowledge`."
    )
