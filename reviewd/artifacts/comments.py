"""The part of the fold that lists one round's comments: where each is, and what the next post would say about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reviewd.artifacts import placing
from reviewd.artifacts.history import RoundHistory
from reviewd.records.decision import FIT, SentKind, SentText
from reviewd.records.finding import Finding, FitVerdict, Grade, SetAsideReason, Verdict
from reviewd.records.review import Review
from reviewd.records.state import Delivery, Judgment, Placement, ReviewComment
from reviewd.records.wording import PERSON, digest_of_finding

_SETTLING_REPLIES = {Verdict.FIXED: SentKind.FIXED, Verdict.WITHDRAWN: SentKind.WITHDRAWN}


@dataclass(frozen=True)
class RoundComments:
    review: Review
    history: RoundHistory
    judgments: Mapping[str, Judgment]
    sent: Sequence[SentText]

    def __iter__(self) -> Iterator[ReviewComment]:
        standing = self._standing()
        yield from (self._comment(finding, is_standing=True) for finding in standing)
        standing_ids = {finding.id for finding in standing}
        posted_ids = {text.id for text in self.sent}
        for finding in self._known().values():
            if finding.id in posted_ids and finding.id not in standing_ids:
                yield self._comment(finding, is_standing=False)

    def question(self) -> tuple[str, bool]:
        """Returns the question of fit, and whether it is asked: if there is a doubt, or if the person kept it."""
        fit = self.review.fit
        if not fit:
            return "", False
        if judgment := self.judgments.get(FIT):
            text = judgment.rewrite.text if judgment.rewrite else fit.question
            return text, bool(text) and not judgment.is_dropped
        is_doubted = fit.verdict is not FitVerdict.YES and fit.grade is not Grade.REFUTED
        return fit.question, bool(fit.question) and is_doubted

    def _standing(self) -> list[Finding]:
        """Returns the round's standing findings, then those that the person added, restored or brought back."""
        review = self.review
        recorded_ids = {finding.id for finding in review.findings} | {earlier.id for earlier in review.earlier}
        set_aside_as_dropped = {aside.id: aside for aside in review.set_aside if aside.reason is SetAsideReason.DROPPED}
        standing = review.standing
        for id, judgment in self.judgments.items():
            if id in recorded_ids:
                continue
            if judgment.addition and judgment.addition.after:
                standing.append(judgment.addition.after)
            elif id in set_aside_as_dropped and not judgment.is_dropped:
                standing.append(set_aside_as_dropped[id])
        return standing

    def _known(self) -> dict[str, Finding]:
        findings = [*self.review.set_aside, *(earlier.finding for earlier in self.review.earlier)]
        return {finding.id: finding for finding in findings}

    def _comment(self, recorded: Finding, *, is_standing: bool) -> ReviewComment:
        judgment = self.judgments.get(recorded.id)
        finding, placement = self._place(recorded, judgment)
        if judgment:
            finding = judgment.reword(finding)
        sent = tuple(text for text in self.sent if text.id == finding.id)
        verdict = next((earlier.verdict for earlier in self.review.earlier if earlier.id == finding.id), None)
        if judgment:
            is_included = is_standing and not judgment.is_dropped
        else:
            # The person may never have unfolded it, or a colleague has said it: it goes out only if they keep it.
            is_included = is_standing and not (finding.folded or finding.raised_by)
        delivery = _delivery(sent, digest_of_finding(finding))

        due = None
        if kind := self._due_kind(judgment, verdict, sent, delivery, is_included=is_included):
            states_wording = kind in (SentKind.FINDING, SentKind.EDITED)
            digest = digest_of_finding(finding) if states_wording else sent[-1].digest
            due = SentText(id=finding.id, kind=kind, round=self.review.round, digest=digest, sequence=len(sent))
        return ReviewComment(finding, verdict, is_standing, is_included, placement, delivery, sent, due)

    def _due_kind(
        self,
        judgment: Judgment | None,
        verdict: Verdict | None,
        sent: Sequence[SentText],
        delivery: Delivery,
        *,
        is_included: bool,
    ) -> SentKind | None:
        if not sent:
            return SentKind.FINDING if is_included else None
        last = sent[-1]
        last_origin = self.history.origin(last.round)
        if judgment and judgment.is_dropped:
            # To drop a finding in a later round is how the person chooses to say nothing more about it.
            is_taken_back = self.history.origin(judgment.last.round) <= last_origin
            is_open = last.kind not in _SETTLING_REPLIES.values()
            return SentKind.WITHDRAWN if is_taken_back and is_open else None
        if verdict in _SETTLING_REPLIES:
            reply = _SETTLING_REPLIES[verdict]
            return reply if last.kind is not reply else None
        if not is_included:
            return None
        if delivery is not Delivery.SENT:
            return SentKind.EDITED
        is_checked_again = verdict is Verdict.OPEN and last_origin < self.history.origin(self.review.round)
        return SentKind.OPEN if is_checked_again else None

    def _place(self, finding: Finding, judgment: Judgment | None) -> tuple[Finding, Placement]:
        """Checks that a finding from another head is on its line in this round, and moves it there if it is not."""
        earlier = next((earlier for earlier in self.review.earlier if earlier.id == finding.id), None)
        addition = judgment.addition if judgment else None
        if addition and addition.after:
            if addition.round == self.review.round and addition.head in (None, self.review.head):
                return finding, Placement.EXACT
            written, written_in = addition.after, addition.round
            # The round's stored diff is of another head if the round was replaced.
            stored = self.history.review(written_in)
            is_diff_known = stored is not None and addition.head in (None, stored.head)
        elif earlier and (original := self._as_raised(finding.id, earlier.raised_in)):
            written, written_in, is_diff_known = original, earlier.raised_in, True
        else:
            return finding, Placement.EXACT

        diff = self.history.diff(self.review.round)
        # Git moved the lines in the round's record, and it sees more of a file than a diff shows.
        if earlier and (placing.line_text(diff, finding) is None or placing.is_on_its_quote(diff, finding)):
            return finding, Placement.EXACT
        diff_then = self.history.diff(written_in) if is_diff_known else []
        moved, placement = placing.follow_line(written, diff_then, diff)
        if placement is Placement.LOST and earlier and finding.by != PERSON:
            # The models have judged it at the line in the record.
            return finding, Placement.EDITED
        return finding.but(path=moved.path, line=moved.line, end_line=moved.end_line), placement

    def _as_raised(self, id: str, round: int) -> Finding | None:
        review = self.history.review(round)
        return next((finding for finding in review.findings if finding.id == id), None) if review else None


def _delivery(sent: Sequence[SentText], digest: str) -> Delivery:
    if not sent:
        return Delivery.UNSENT
    if sent[-1].kind is SentKind.WITHDRAWN:
        return Delivery.WITHDRAWN
    return Delivery.SENT if sent[-1].digest == digest else Delivery.EDITED
