"""The fold over a change's rounds, decisions and posts that gives its `ReviewState`."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

from reviewd.artifacts.comments import RoundComments
from reviewd.artifacts.decision_log import DecisionLog
from reviewd.artifacts.history import RoundHistory
from reviewd.artifacts.threads import THREAD_ACTIONS, ThreadTotals, place_thread
from reviewd.records.decision import FIT, SUMMARY, Action, Channel, Decision, PostAttempt, SentKind, SentText
from reviewd.records.review import Review
from reviewd.records.state import Delivery, Judgment, MadeCall, ReviewComment, ReviewState, ReviewText
from reviewd.records.threads import StoredThreads
from reviewd.records.wording import digest_of_finding, digest_of_text

Part = TypeVar("Part", ReviewComment, ReviewText)

_JUDGING = (Action.KEEP, Action.EDIT, Action.REGRADE, Action.DROP, Action.RESTORE, Action.ADD, Action.SUGGEST)
_SHOWS_DIFF_WAS_SEEN = (Action.OPEN_DIFF, Action.TICK, Action.ADD)
_POSTING = (Action.POST, Action.POST_REPLIES)
_VERDICT_REPLIES = (SentKind.OPEN, SentKind.FIXED)


def fold(
    review: Review,
    history: RoundHistory,
    log: DecisionLog,
    attempt: PostAttempt | None = None,
    threads: StoredThreads | None = None,
) -> ReviewState:
    """Returns the state as of `review`. Of later rounds, only what they sent to the forge counts."""
    totals = _Fold(review, history)
    for decision in log.decisions:
        if decision.action in THREAD_ACTIONS:
            continue
        if decision.round <= review.round:
            totals.apply(decision)
        else:
            totals.apply_later(decision)
    # A crash can fall between logging a post and deleting its attempt.
    logged_posts = {decision.fingerprint for decision in log.decisions if decision.action in _POSTING}
    if attempt and attempt.post.fingerprint in logged_posts:
        attempt = None
    return totals.result(log, attempt, threads)


class _Fold:
    """The running totals of the fold. `apply` takes each decision in the order of the log."""

    def __init__(self, review: Review, history: RoundHistory) -> None:
        self.review = review
        self.history = history
        self.judgments: dict[str, Judgment] = {}
        self.calls: list[MadeCall] = []
        self.current_call: MadeCall | None = None
        self.summary = ReviewText()
        self.posts: list[Decision] = []
        self.last_post: Decision | None = None
        self.sent: list[SentText] = []
        self.partly_sent: list[SentText] = []
        self.changed_since_post: set[str] = set()
        self.exchanges: list[Decision] = []
        self.ticks: dict[str, str | None] = {}
        self.done: set[tuple[int, Action]] = set()
        self.has_read_round = False
        self.has_read_review = False
        self.is_recommendation_open = False

    def apply(self, decision: Decision) -> None:
        if decision.finding and decision.action in _JUDGING:
            self._judge(decision.finding, decision)
        elif decision.path and decision.action in (Action.TICK, Action.UNTICK):
            self.ticks[decision.path] = decision.fingerprint if decision.action is Action.TICK else None
        elif decision.action is Action.ASK:
            self.exchanges.append(decision)
        elif decision.action is Action.CALL:
            self._call(decision)
        elif decision.action is Action.POST:
            self._post(decision)
        elif decision.action is Action.POST_REPLIES:
            self.sent += decision.sent or []
            self.partly_sent = [text for text in self.partly_sent if not text.kind.is_for_thread]
        elif decision.action is Action.FOUND_ON_FORGE:
            self.sent += decision.sent or []
            self.partly_sent += decision.sent or []
        self._note_seen(decision)

    def apply_later(self, decision: Decision) -> None:
        """What a later round sent is on the forge whichever round is looked at. It replaces this round's wording."""
        if not decision.sent:
            return
        digests = {comment.id: digest_of_finding(comment.finding) for comment in self._comments(self.review)}
        self.sent += [text.but(digest=digests.get(text.id, text.digest)) for text in decision.sent]

    def _judge(self, id: str, decision: Decision) -> None:
        judgment = replace(self.judgments.get(id) or Judgment(decision, decision), last=decision)
        if decision.after or (id == FIT and decision.action is Action.EDIT):
            judgment = replace(judgment, rewrite=decision)
        if decision.action in (Action.ADD, Action.RESTORE):
            judgment = replace(judgment, addition=decision)
        self.judgments[id] = judgment
        self.changed_since_post.add(id)

        # A finding that the person took up in a review on the forge is on the forge, in their words.
        finding = decision.after or decision.before
        if decision.via is Channel.FORGE and finding and not judgment.is_dropped:
            text = SentText(
                id=id,
                kind=SentKind.FINDING,
                round=decision.round,
                digest=digest_of_finding(finding),
                comment_id=decision.fingerprint,
            )
            self.sent.append(text)

    def _call(self, decision: Decision) -> None:
        if not decision.call:
            return
        saw_diff = any((decision.round, action) in self.done for action in _SHOWS_DIFF_WAS_SEEN)
        made = MadeCall(
            call=decision.call,
            at=decision.at,
            round=decision.round,
            head=self.history.head_of(decision),
            via=decision.via,
            summary=decision.text.strip(),
            recommendation=decision.recommendation,
            is_first=(decision.round, Action.CALL) not in self.done,
            saw_recommendation=(decision.round, Action.REVEAL) in self.done,
            saw_diff=saw_diff if decision.via is Channel.INBOX else None,
        )
        self.calls.append(made)
        is_current = self.history.is_on_review(decision, self.review)
        if is_current:
            self.current_call = made
        if self._replaces_summary(made, is_current=is_current):
            self.summary = ReviewText(decision.text.rstrip(), decision.round)
            self.changed_since_post.add(SUMMARY)

    def _replaces_summary(self, made: MadeCall, *, is_current: bool) -> bool:
        """A call made on the forge, or in a tab that shows an older round, must not erase words that are unsent."""
        if made.via is Channel.FORGE and self.summary.text and not self._is_summary_sent():
            return self.summary.text in made.summary
        return is_current or made.round >= self.summary.round

    def _post(self, decision: Decision) -> None:
        self.sent += self._infer_sent(decision) if decision.sent is None else decision.sent
        self.posts.append(decision)
        self.partly_sent = []
        self.changed_since_post = set()
        if self.history.is_on_review(decision, self.review):
            self.last_post = decision

    def _infer_sent(self, post: Decision) -> list[SentText]:
        """Works out what a post sent that does not list it: all that was due when it was logged."""
        texts = [_body_text(SUMMARY, post.text.rstrip(), post.round)] if post.text.strip() else []
        if post.via is Channel.FORGE:
            return texts  # Its comments are decisions of their own.
        comments = self._comments(self.history.review(post.round) or self._stand_in_for(post.round))
        question, is_asked = comments.question()
        if is_asked:
            texts.append(_body_text(FIT, question, post.round))
        # The first release sent nothing about a dropped finding, and nothing twice about one finding in one round.
        said_in_round = {text.id for text in self.sent if text.round == post.round}
        for comment in comments:
            is_dropped = comment.id in self.judgments and self.judgments[comment.id].is_dropped
            if comment.due and not is_dropped and comment.id not in said_in_round:
                texts.append(comment.due)
        return [text.but(is_inferred=True) for text in texts]

    def _stand_in_for(self, damaged_round: int) -> Review:
        """Returns what this round still knows of a round whose record is damaged."""
        findings = [earlier.finding for earlier in self.review.earlier if earlier.raised_in <= damaged_round]
        return self.review.but(round=damaged_round, findings=findings, earlier=[], fit=None, carried_from=None)

    def _note_seen(self, decision: Decision) -> None:
        self.done.add((decision.round, decision.action))
        if not self.history.is_on_review(decision, self.review):
            return
        if decision.action in (Action.CALL, Action.REVEAL):
            self.is_recommendation_open = True
        if decision.round < self.review.round:
            self.has_read_review = True
        elif not self.review.reviewed or decision.at >= self.review.finished_at:
            # A round's diagrams can be opened before its review is stored, and that is not reading the review.
            self.has_read_round = self.has_read_review = True

    def _comments(self, review: Review) -> RoundComments:
        return RoundComments(review, self.history, self.judgments, self.sent)

    def _is_summary_sent(self) -> bool:
        """The same words in a later review are a new summary, so only posts since its own review began count."""
        digest = digest_of_text(self.summary.text)
        origin = self.history.origin(self.summary.round)
        return any((text.id, text.digest) == (SUMMARY, digest) and text.round >= origin for text in self.sent)

    def _final_summary(self) -> ReviewText:
        summary = self.summary
        origin = self.history.origin(self.review.round)
        if not summary.text:
            return ReviewText()
        if self._is_summary_sent():
            digest = digest_of_text(summary.text)
            rounds = [text.round for text in self.sent if (text.id, text.digest) == (SUMMARY, digest)]
            return replace(summary, is_included=True, delivery=Delivery.SENT) if max(rounds) >= origin else ReviewText()
        has_other_wording = any(text.id == SUMMARY and text.round >= origin for text in self.sent)
        delivery = Delivery.EDITED if has_other_wording else Delivery.UNSENT
        due = _body_text(SUMMARY, summary.text, self.review.round)
        return replace(summary, is_included=True, delivery=delivery, due=due)

    def _final_question(self) -> ReviewText:
        """The same question is asked only once, however many rounds raise it."""
        text, is_asked = self._comments(self.review).question()
        question = ReviewText(text, self.review.round, is_asked)
        asked_before = [sent for sent in self.sent if sent.id == FIT]
        if digest_of_text(text) in {sent.digest for sent in asked_before}:
            return replace(question, delivery=Delivery.SENT)
        origin = self.history.origin(self.review.round)
        has_other_wording = any(sent.round >= origin for sent in asked_before)
        delivery = Delivery.EDITED if has_other_wording else Delivery.UNSENT
        return replace(question, delivery=delivery, due=_body_text(FIT, text, self.review.round) if is_asked else None)

    def _unsent(self, due: list[SentText]) -> tuple[str, ...]:
        ids = [text.id for text in due if text.kind not in _VERDICT_REPLIES and not text.kind.is_for_thread]
        # A review that was written on the forge replaces the draft. Only what was done here afterwards still waits.
        if self.last_post and self.last_post.via is Channel.FORGE:
            ids = [id for id in ids if id in self.changed_since_post]
        return tuple(ids)

    def result(self, log: DecisionLog, attempt: PostAttempt | None, threads: StoredThreads | None) -> ReviewState:
        in_flight = attempt.post.sent if attempt and not attempt.is_checked else None
        unconfirmed_ids = {text.id for text in in_flight or ()}

        def marked(part: Part, id: str) -> Part:
            return replace(part, delivery=Delivery.UNCONFIRMED) if id in unconfirmed_ids else part

        has_same_base = partial(self.history.has_round, self.review.base)
        place = partial(place_thread, diff_at=self.history.diff_at, head=self.review.head, has_same_base=has_same_base)
        placed = ThreadTotals(log.decisions).threads(
            threads or StoredThreads(), place, self.review.round, unconfirmed_ids
        )
        state = ReviewState(
            review=self.review,
            rounds=self.history.numbers,
            judgments=self.judgments,
            comments=tuple(marked(comment, comment.id) for comment in self._comments(self.review)),
            summary=marked(self._final_summary(), SUMMARY),
            question=marked(self._final_question(), FIT),
            threads=tuple(placed),
            has_read_threads=threads is not None,
            calls=tuple(self.calls),
            current_call=self.current_call,
            posts=tuple(self.posts),
            reply_posts=tuple(decision for decision in log.decisions if decision.action is Action.POST_REPLIES),
            last_post=self.last_post,
            sent=tuple(self.sent),
            partly_sent=tuple(self.partly_sent),
            attempt=attempt,
            unsent=(),
            exchanges=tuple(self.exchanges),
            ticked=frozenset(file.path for file in self.review.files if self.ticks.get(file.path) == file.fingerprint),
            last_read=max((round for round, _ in self.done), default=None),
            has_read_round=self.has_read_round,
            has_read_review=self.has_read_review,
            has_opened_diff=(self.review.round, Action.OPEN_DIFF) in self.done,
            is_recommendation_open=self.is_recommendation_open,
            damaged_lines=tuple(log.damaged_lines),
        )
        return replace(state, unsent=self._unsent(state.due))


def _body_text(id: str, text: str, round: int) -> SentText:
    return SentText(id=id, kind=SentKind.TEXT, round=round, digest=digest_of_text(text))
