"""Compares the state of a change with the comments that are on the forge, and logs what the state did not know."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from reviewd.artifacts import ChangeStore
from reviewd.forges.markers import REVIEW, MarkedComment, Marker, marked_comments, unmarked
from reviewd.posting.draft import OutgoingReview
from reviewd.records.change import Thread
from reviewd.records.decision import Action, Decision, PostAttempt, SentKind, SentText
from reviewd.records.state import ReviewComment, ReviewState
from reviewd.records.threads import thread_name


def marker_for(text: SentText) -> Marker:
    """Returns the marker under a comment. The sequence tells apart replies that say the same thing."""
    content = f"{text.digest}.{text.sequence}" if text.sequence else text.digest
    return Marker(text.round, text.kind, text.id, content)


class PostedComments:
    """The person's comments on the forge, as they were read at one moment."""

    def __init__(self, threads: Sequence[Thread] = ()) -> None:
        self._threads = threads
        self.marked = list(marked_comments(threads))
        self.reviews = [marked for marked in self.marked if marked.marker.kind == REVIEW]

    def has_review(self, digest: str | None) -> bool:
        """Returns whether the post with this digest has arrived in full. Writers send a review's body last."""
        return any(review.marker.name == digest for review in self.reviews)

    def has_text(self, text: SentText) -> bool:
        if text.kind in (SentKind.RESOLVE, SentKind.REOPEN):
            states = {thread_name(thread.id): thread.resolved for thread in self._threads}
            return states.get(text.id) == (text.kind is SentKind.RESOLVE)
        return any(marked.marker == marker_for(text) for marked in self.marked)

    def thread_of(self, comment: ReviewComment) -> Thread | None:
        """Returns the thread in which a comment was posted. One that went in a review's body has none."""
        for text in comment.sent:
            if found := self._locate(text):
                return found[1]
        return None

    def claimed_ids(self, state: ReviewState) -> set[str]:
        """Returns the forge's ids of the comments that the state knows of."""
        return {found[0] for found in map(self._locate, state.sent) if found}

    def _locate(self, text: SentText) -> tuple[str, Thread] | None:
        """Returns the id and the thread of the comment that has this text."""
        for thread in self._threads:
            if thread.path and any(comment.id == text.comment_id for comment in thread.comments):
                return str(text.comment_id), thread
        wanted = marker_for(text)
        for marker, comment, thread in self.marked:
            # The first release marked a comment with only its round and its finding's id.
            is_old_marker = text.is_inferred and not marker.content
            if is_old_marker and (marker.round, marker.name) == (text.round, text.id):
                return comment.id, thread
            if marker == wanted:
                return comment.id, thread
        return None


def reconcile(change_store: ChangeStore, round: int, posted: PostedComments, now: datetime) -> ReviewState:
    """Logs what is on the forge and not in the log, and returns the state after that. It needs the posting lock."""
    state = change_store.state(round)
    if state.attempt:
        settle_attempt(change_store, state.attempt, posted, now)
        state = change_store.state(round)
    found = list(_posted_from_elsewhere(state, posted))
    if not found:
        return state
    change_store.decide(Decision(at=now, round=round, action=Action.FOUND_ON_FORGE, sent=found))
    return change_store.state(round)


def settle_attempt(change_store: ChangeStore, attempt: PostAttempt, posted: PostedComments, now: datetime) -> None:
    """Logs an interrupted post if all of it arrived, and otherwise those of its texts that did."""
    post = attempt.post
    known = change_store.state(post.round).sent
    missing_from_log = [text for text in post.sent or () if text not in known]
    arrived = [text for text in missing_from_log if posted.has_text(text)]
    has_all_replies = post.action is Action.POST_REPLIES and arrived == missing_from_log
    if has_all_replies or posted.has_review(post.fingerprint):
        change_store.finish_attempt(post.but(sent=missing_from_log))
        return
    if arrived:
        change_store.decide(
            Decision(at=now, round=post.round, action=Action.FOUND_ON_FORGE, via=post.via, sent=arrived)
        )
    # The attempt is kept, because a forge can still store a request after the client has given up on it.
    if not attempt.is_checked:
        change_store.store_attempt(attempt.but(is_checked=True))


def _posted_from_elsewhere(state: ReviewState, posted: PostedComments) -> Iterator[SentText]:
    """Yields the due texts that the forge already has, from another machine or from before the folder was lost."""
    outgoing = OutgoingReview(state)
    claimed_ids = posted.claimed_ids(state)
    in_body = [(state.summary.due, outgoing.summary_text()), (state.question.due, outgoing.question_text())]
    for comment in state.comments:
        if not comment.due:
            continue
        unclaimed = (marked for marked in posted.marked if marked.comment.id not in claimed_ids)
        if twin := next((marked for marked in unclaimed if _says_the_same(marked, comment, outgoing)), None):
            claimed_ids.add(twin.comment.id)
            yield comment.due.but(comment_id=twin.comment.id)
        elif comment.due.kind is SentKind.FINDING:
            in_body.append((comment.due, outgoing.text(comment.finding, placed=True)))

    # Only the latest body counts: "Looks good" under an earlier push is not the same summary.
    latest = max(reversed(posted.reviews), key=lambda review: review.comment.at, default=None)
    logged_digests = {post.fingerprint for post in state.posts}
    if latest and latest.marker.name not in logged_digests and latest.marker.round == state.round:
        body = f"\n\n{_text_of(latest)}\n\n"
        yield from (due for due, text in in_body if due and f"\n\n{text}\n\n" in body)


def _says_the_same(marked: MarkedComment, comment: ReviewComment, outgoing: OutgoingReview) -> bool:
    due, finding, marker = comment.due, comment.finding, marked.marker
    if not due or marker.kind != due.kind:
        return False
    if due.kind is not SentKind.FINDING:
        is_same_reply = marker.content in (marker_for(due).content, None)
        return is_same_reply and (marker.round, marker.name) == (due.round, due.id)
    lines = range(finding.line, (finding.end_line or finding.line) + 1)
    if marked.thread.path != finding.path or marked.thread.line not in lines:
        return False
    if marker.content:
        return marker.content == due.digest
    return _text_of(marked) == outgoing.text(finding)


def _text_of(marked: MarkedComment) -> str:
    return unmarked(marked.comment.body).replace("\r\n", "\n")
