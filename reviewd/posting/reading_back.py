"""Logs a review that the person wrote on the forge as their decisions: which findings they kept, edited or left out."""

import html
import re
from collections.abc import Iterator
from datetime import datetime

from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.clock import now
from reviewd.forges.hosted import HostedForge
from reviewd.forges.interface import Forge, OwnReview
from reviewd.home import Home
from reviewd.posting.on_forge import PostedComments, settle_attempt
from reviewd.posting.sending import posting_lock
from reviewd.records.change import Call, Change, Thread
from reviewd.records.decision import Action, Channel, Decision
from reviewd.records.finding import Finding, Severity
from reviewd.records.review import Review
from reviewd.records.wording import PERSON, next_own_id, split_typed

_NEARBY_LINES = 3
"""The most lines between a comment and a finding that are taken to be about the same place."""
_LEAST_SHARED_NEARBY = 0.25
_LEAST_SHARED_ELSEWHERE = 0.7
_FILLER = {"could", "does", "from", "have", "here", "should", "that", "there", "this", "what", "when", "with", "would"}


def read_back(home: Home, forge: Forge, change: Change) -> list[Decision]:
    """Logs and returns the decisions that are new. A review of a head that has no round yet is left for later."""
    change_store = Artifacts(home)[change.key]
    reviews = change_store.readable_reviews()
    if not reviews:
        return []
    logged = []
    with posting_lock(change_store):
        attempt = change_store.state(reviews[-1].round).attempt
        if attempt and isinstance(forge, HostedForge):
            settle_attempt(change_store, attempt, PostedComments(forge.marked_threads(change)), now())
        for own in forge.own_reviews(change):
            review = _round_of(own, reviews)
            if not review:
                continue
            for decision in _Comparison(change_store, review, own).decisions():
                change_store.decide(decision)
                logged.append(decision)
    return logged


def _round_of(own: OwnReview, reviews: list[Review]) -> Review | None:
    """Returns the last round of the same head that the person could have seen, or else the first of that head."""
    of_head = [review for review in reviews if review.head == own.head]
    seen = [review for review in of_head if _to_second(review.finished_at) <= own.at]
    if seen:
        return seen[-1]
    return of_head[0] if of_head else None


class _Comparison:
    """Compares one review on the forge with the draft of its round."""

    def __init__(self, change_store: ChangeStore, review: Review, own: OwnReview) -> None:
        self.change_store = change_store
        self.review = review
        self.own = own
        self.state = change_store.state(review.round)
        self.log = change_store.decisions()

    def decisions(self) -> Iterator[Decision]:
        """Yields the post last: it marks the review as logged, so a crash before it repeats nothing."""
        own = self.own
        if any(decision.action is Action.POST and decision.fingerprint == own.id for decision in self.log):
            return
        # A bare reply is no review. A bare call that repeats the one made here is part of posting that draft.
        if not own.body.strip() and not own.threads and own.call in (Call.COMMENT, self.state.call):
            return
        later = [decision for decision in self.log if _to_second(decision.at) > own.at]
        later_here = [decision for decision in later if decision.via is not Channel.FORGE]
        overruled_ids = {decision.finding for decision in later_here if decision.action is not Action.ASK}
        yield from (decision for decision in self._on_findings() if decision.finding not in overruled_ids)

        # As on the forge, a further comment does not take back a call that was posted.
        call = self.state.posted_call or own.call if own.call is Call.COMMENT else own.call
        if call is own.call and not any(decision.action is Action.CALL for decision in later):
            recommendation = self.review.recommendation
            yield self._decision(Action.CALL).but(call=own.call, text=own.body, recommendation=recommendation)
        yield self._decision(Action.POST).but(call=call, text=own.body, url=own.url, fingerprint=own.id)

    def _on_findings(self) -> Iterator[Decision]:
        logged_comment_ids = {decision.fingerprint for decision in self.log if decision.via is Channel.FORGE}
        threads = [thread for thread in self.own.threads if thread.comments[0].id not in logged_comment_ids]
        said_ids = {text.id for text in self.state.sent if text.round == self.review.round}
        unsaid = [finding for finding in self.state.standing if finding.id not in said_ids]
        pairs = _pair(threads, unsaid)
        taken_ids = [decision.finding for decision in self.log]
        for thread in threads:
            if thread.id in pairs:
                yield self._kept_or_edited(pairs[thread.id], thread)
            else:
                id = next_own_id(taken_ids)
                taken_ids.append(id)
                yield self._added(id, thread)
        yield from self._without_comment([finding for finding in unsaid if finding not in pairs.values()])

    def _without_comment(self, findings: list[Finding]) -> Iterator[Decision]:
        """Only a finding that the person was offered counts as dropped: not a later one, nor an earlier round's."""
        review = self.review
        could_see = _to_second(review.finished_at) <= self.own.at and not review.carried_from
        unsent_ids = {comment.id for comment in self.state.comments if comment.is_included and not comment.sent}
        offered_ids = unsent_ids & {finding.id for finding in review.findings}
        body = _normalise(self.own.body)
        for finding in findings:
            title = _normalise(finding.title)
            if title and title in body:
                yield self._decision(Action.KEEP).but(finding=finding.id, before=finding)
            elif could_see and finding.id in offered_ids:
                yield self._decision(Action.DROP).but(finding=finding.id, before=finding)

    def _kept_or_edited(self, finding: Finding, thread: Thread) -> Decision:
        comment = thread.comments[0]
        kept = self._decision(Action.KEEP).but(finding=finding.id, before=finding, fingerprint=comment.id)
        if _normalise(finding.body or finding.title) in _normalise(comment.body):
            return kept
        title, body = _title_and_body(thread)
        return kept.but(action=Action.EDIT, after=finding.but(title=title, body=body, assumption="", fix=""))

    def _added(self, id: str, thread: Thread) -> Decision:
        path, number = thread.path or "", thread.line or 1
        files = self.change_store.stored_code(self.review.round).files
        lines = (line for file in files if file.path == path for line in file.lines())
        quote = next((line.text for line in lines if line.number(thread.side) == number), "")
        title, body = _title_and_body(thread)
        finding = Finding(
            id=id,
            path=path,
            line=number,
            side=thread.side,
            quote=quote,
            severity=Severity.SUGGESTION,
            title=title,
            body=body,
            by=PERSON,
        )
        return self._decision(Action.ADD).but(finding=id, after=finding, fingerprint=thread.comments[0].id)

    def _decision(self, action: Action) -> Decision:
        return Decision(at=self.own.at, round=self.review.round, head=self.own.head, action=action, via=Channel.FORGE)


def _pair(threads: list[Thread], findings: list[Finding]) -> dict[str, Finding]:
    """Returns the finding that each thread repeats, by thread id. The best matches come first, and none is reused."""
    pairs: dict[str, Finding] = {}
    scored = [(_similarity(thread, finding), thread, finding) for thread in threads for finding in findings]
    for similarity, thread, finding in sorted(scored, key=lambda match: -match[0]):
        if similarity and thread.id not in pairs and finding not in pairs.values():
            pairs[thread.id] = finding
    return pairs


def _similarity(thread: Thread, finding: Finding) -> float:
    """Returns the share of words that the two have in common, plus 1 if they are nearby. It is 0 for too few."""
    comment_words = _stems(thread.comments[0].body)
    finding_words = _stems(f"{finding.title} {finding.body} {finding.fix}")
    shared = len(comment_words & finding_words)
    share = shared / max(min(len(comment_words), len(finding_words)), 1)
    nearby = range(finding.line - _NEARBY_LINES, (finding.end_line or finding.line) + _NEARBY_LINES + 1)
    if (thread.path, thread.side) == (finding.path, finding.side) and (thread.line or 0) in nearby:
        return 1 + share if share >= _LEAST_SHARED_NEARBY else 0
    return share if share >= _LEAST_SHARED_ELSEWHERE and shared >= 4 else 0


def _stems(text: str) -> set[str]:
    """Returns the words, cut to five letters so that `rounds` matches `rounding`."""
    return {word[:5] for word in _normalise(text).split() if len(word) > 3 and word not in _FILLER}


def _normalise(text: str) -> str:
    """Returns the letters and digits in lower case, with one space between words."""
    return " ".join(re.findall(r"[^\W_]+", html.unescape(text).casefold()))


def _title_and_body(thread: Thread) -> tuple[str, str]:
    return split_typed(thread.comments[0].body.replace("\r\n", "\n").strip())


def _to_second(moment: datetime) -> datetime:
    """Forges give times in whole seconds."""
    return moment.replace(microsecond=0)
