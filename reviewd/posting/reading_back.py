"""A review that the person wrote on the forge is their decision too: this stores how it differs from the draft."""

import re
from collections.abc import Iterator
from typing import Any

from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.forges.interface import Forge, OwnReview
from reviewd.home import Home
from reviewd.posting.draft import OutgoingReview
from reviewd.posting.sending import posting_lock
from reviewd.records.change import Call, Change, Thread
from reviewd.records.decision import Action, Channel, Decision
from reviewd.records.finding import Finding, Severity

_NEAR = 3
"""Lines between a comment and a finding that may be about the same thing."""
_ALIKE_NEARBY, _ALIKE_ANYWHERE = 0.25, 0.7
_FILLER = {"could", "does", "from", "have", "here", "should", "that", "there", "this", "what", "when", "with", "would"}


def read_back(home: Home, forge: Forge, change: Change) -> list[Decision]:
    """Logs and returns the decisions that are new. A review of a head that has no round yet is left for later."""
    change_store = Artifacts(home)[change.key]
    if not change_store.rounds():
        return []
    logged = []
    with posting_lock(change_store):
        for own in forge.own_reviews(change):
            if draft := _draft_of(change_store, own):
                for decision in _Comparison(draft, own).decisions():
                    change_store.decide(decision)
                    logged.append(decision)
    return logged


def _draft_of(change_store: ChangeStore, own: OwnReview) -> OutgoingReview | None:
    """The round that the person could have had before them."""
    decisions = change_store.decisions()
    if any(each.action is Action.POST and each.fingerprint == own.id for each in decisions):
        return None
    rounds = [review for review in map(change_store.review, change_store.rounds()) if review.head == own.head]
    earlier = [review for review in rounds if review.finished_at.replace(microsecond=0) <= own.at]
    review = next(iter(earlier[-1:] or rounds), None)
    return OutgoingReview(review, change_store.listing(review.round).files, decisions) if review else None


class _Comparison:
    def __init__(self, draft: OutgoingReview, own: OwnReview) -> None:
        self.draft = draft
        self.own = own

    def decisions(self) -> Iterator[Decision]:
        """The post comes last: it marks the review as read, and a crash before it repeats nothing."""
        own = self.own
        # A bare reply is no review. A bare call that repeats the one made here is part of posting that draft.
        if not own.body.strip() and not own.threads and own.call in (Call.COMMENT, self.draft.stance.call):
            return
        later = [each for each in self.draft.decisions if each.at.replace(microsecond=0) > own.at]
        overruled = {each.finding for each in later if each.action is not Action.ASK and each.via is not Channel.FORGE}
        yield from (decision for decision in self._on_findings() if decision.finding not in overruled)
        # As on the forge, a further comment does not take back a call that was posted.
        call = (self.draft.posted_call if own.call is Call.COMMENT else None) or own.call
        if call is own.call and not any(each.action is Action.CALL for each in later):
            recommendation = self.draft.review.recommendation
            yield self._decision(Action.CALL, call=own.call, text=own.body, recommendation=recommendation)
        yield self._decision(Action.POST, call=call, text=own.body, url=own.url, fingerprint=own.id)

    def _on_findings(self) -> Iterator[Decision]:
        read = {each.fingerprint for each in self.draft.decisions if each.via is Channel.FORGE}
        threads = [thread for thread in self.own.threads if thread.comments[0].id not in read]
        unsaid = [finding for finding in self.draft.standing if finding.id not in self.draft.said]
        pairs = _paired(threads, unsaid)
        number = self._last_own_number()
        for thread in threads:
            if finding := pairs.get(thread.id):
                yield self._taken_up(finding, thread)
            else:
                number += 1
                yield self._added(f"P{number}", thread)
        yield from self._without_comment([finding for finding in unsaid if finding not in pairs.values()])

    def _without_comment(self, findings: list[Finding]) -> Iterator[Decision]:
        """Only what was on offer can have been left out: not a later finding, nor one raised in a past round."""
        review = self.draft.review
        seen = review.finished_at.replace(microsecond=0) <= self.own.at
        offered = {finding.id for finding in self.draft.findings} & {finding.id for finding in review.findings}
        for finding in findings:
            if _plain(finding.title) and _plain(finding.title) in _plain(self.own.body):
                yield self._decision(Action.KEEP, finding=finding.id, before=finding)
            elif seen and finding.id in offered and not review.carried_from:
                yield self._decision(Action.DROP, finding=finding.id, before=finding)

    def _taken_up(self, finding: Finding, thread: Thread) -> Decision:
        comment = thread.comments[0]
        about = {"finding": finding.id, "before": finding, "fingerprint": comment.id}
        if _plain(finding.body or finding.title) in _plain(comment.body):
            return self._decision(Action.KEEP, **about)
        title, body = _split(comment.body)
        return self._decision(Action.EDIT, after=finding.but(title=title, body=body, fix=""), **about)

    def _added(self, name: str, thread: Thread) -> Decision:
        path, line = thread.path or "", thread.line or 1
        lines = self.draft.files[path].lines() if path in self.draft.files else ()
        quote = next((each.text for each in lines if each.number(thread.side) == line), "")
        title, body = _split(thread.comments[0].body)
        finding = Finding(
            id=name,
            path=path,
            line=line,
            side=thread.side,
            quote=quote,
            severity=Severity.SUGGESTION,
            title=title,
            body=body,
            by="person",
        )
        return self._decision(Action.ADD, finding=name, after=finding, fingerprint=thread.comments[0].id)

    def _last_own_number(self) -> int:
        names = (re.fullmatch(r"P(\d+)", each.finding or "") for each in self.draft.decisions)
        return max((int(match[1]) for match in names if match), default=0)

    def _decision(self, action: Action, **fields: Any) -> Decision:
        return Decision(at=self.own.at, round=self.draft.review.round, action=action, via=Channel.FORGE, **fields)


def _paired(threads: list[Thread], findings: list[Finding]) -> dict[str, Finding]:
    """By thread: the finding that it says again. The best matches are made first, and each finding is used once."""
    pairs: dict[str, Finding] = {}
    scored = [(_likeness(thread, finding), thread, finding) for thread in threads for finding in findings]
    for likeness, thread, finding in sorted(scored, key=lambda each: -each[0]):
        if likeness and thread.id not in pairs and finding not in pairs.values():
            pairs[thread.id] = finding
    return pairs


def _likeness(thread: Thread, finding: Finding) -> float:
    """The share of the comment's words that the finding has too; 0 if that is too few for where the comment is."""
    theirs, ours = _words(thread.comments[0].body), _words(f"{finding.title} {finding.body} {finding.fix}")
    shared = len(theirs & ours)
    share = shared / max(min(len(theirs), len(ours)), 1)
    lines = range(finding.line - _NEAR, (finding.end_line or finding.line) + _NEAR + 1)
    if (thread.path, thread.side) == (finding.path, finding.side) and (thread.line or 0) in lines:
        return 1 + share if share >= _ALIKE_NEARBY else 0
    return share if share >= _ALIKE_ANYWHERE and shared >= 4 else 0


def _words(text: str) -> set[str]:
    """Cut to five letters, so that `rounds` meets `rounding`."""
    return {word[:5] for word in _plain(text).split() if len(word) > 3 and word not in _FILLER}


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _split(comment: str) -> tuple[str, str]:
    title, _, body = comment.strip().partition("\n")
    return title.strip(), body.strip()
