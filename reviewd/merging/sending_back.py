"""Returns a change to its author, if it is unfinished or has a blocking defect that two models agree on."""

from collections.abc import Iterator

from reviewd.errors import Failure, Pause
from reviewd.merging import fixes, rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.rules import MergeCandidate
from reviewd.posting.draft import OutgoingReview, paragraphs, sections
from reviewd.posting.escaping import code, defuse
from reviewd.records.finding import Finding, Grade, Severity, Signal

MAX_TIMES = 3
MAX_FINDINGS = 10

_LIMIT_REACHED = f"It has been sent back {MAX_TIMES} times."


def to_draft(context: OperatorContext, candidate: MergeCandidate) -> str | None:
    """Makes an unfinished change a draft, once for each head.

    If the author marks it as ready again, it stays so but is not merged.
    """
    signals = rules.in_progress_signals(candidate)
    reasons = list(map(rules.describe_signal, signals))
    if context.journal.get(OperatorAction.DRAFT, candidate.about):
        return f"waits: it does not look finished. {reasons[0]}"
    rows = "\n".join(map(_list_item, signals))
    ask = "When it is ready, take that out and mark it as ready for review."
    comment = paragraphs("**Back to draft**, because it says that it is not finished:", rows, ask)
    entry = context.new_entry(
        OperatorAction.DRAFT, candidate.about, "put back to draft", reasons=reasons, comment=comment, **candidate.fields
    )
    if context.begin(entry):
        try:
            context.controls.to_draft(candidate.change)
        except Pause:
            raise
        except Failure as failure:
            failed = entry.but(summary="could not be put back to draft", reasons=[*reasons, failure.message])
            context.finish(failed, ActionState.FAILED)
        else:
            context.finish(entry)
    return None


def reconcile_draft(context: OperatorContext, entry: JournalEntry) -> None:
    """Finishes an interrupted `to_draft`, by checking whether the change is a draft."""
    assert entry.number
    drafted = context.controls.reader.change(context.controls.name, entry.number).draft
    context.finish(entry, ActionState.DONE if drafted else ActionState.VOID)


def send_back(context: OperatorContext, candidate: MergeCandidate) -> str | None:
    """Posts the confirmed blocking findings. Returns what the change then waits for, or None if there are none."""
    number = candidate.change.number
    if (
        not context.policy.send_back
        or fixes.is_fix(context, number)
        or any(send_back_limit_reasons(context, candidate))
    ):
        return None
    earlier, waiting = context.journal.done(OperatorAction.SEND_BACK, number), "waits for its author"
    state = candidate.change_store.state(candidate.review.round)
    if state.damaged_lines:
        return None  # The line that cannot be read may have dropped a finding.
    draft = OutgoingReview(state)
    confirmed = [finding for finding in state.findings if _is_sendable(finding)]
    if context.journal.get(OperatorAction.SEND_BACK, candidate.about):
        return waiting if confirmed else None
    if not (findings := [finding for finding in confirmed if not earlier or _is_new(finding, candidate, earlier)]):
        return None
    reasons = [f"{finding.id}, {finding.path}:{finding.line}: {finding.title}" for finding in findings]
    if len(earlier) >= MAX_TIMES:
        comment = f"**Over to a person.** {_LIMIT_REACHED} A further list would help less than a conversation."
        about = f"#{number} circles"
        reasons = [_LIMIT_REACHED, *reasons]
        context.record_once(
            OperatorAction.TO_PERSON, about, "is yours from here", reasons=reasons, comment=comment, **candidate.fields
        )
        return "needs your approval"
    times = f"{len(earlier) + 1} of at most {MAX_TIMES}"
    opening = f"**Sent back** ({times}). One model found this in {candidate.change.head}, and another confirmed it."
    comment = sections(opening, *(draft.text(finding, placed=True) for finding in findings[:MAX_FINDINGS]))
    names = [finding.id for finding in findings]
    context.record_once(
        OperatorAction.SEND_BACK,
        candidate.about,
        f"sent back ({times})",
        reasons=reasons,
        names=names,
        comment=comment,
        **candidate.fields,
    )
    return waiting


def send_back_limit_reasons(context: OperatorContext, candidate: MergeCandidate) -> Iterator[str]:
    """Yields a reason if the change was sent back so often that it was handed to the person."""
    if context.journal.get(OperatorAction.TO_PERSON, f"#{candidate.change.number} circles"):
        yield _LIMIT_REACHED


def _list_item(signal: Signal) -> str:
    place = f"{code(signal.path)}: " if signal.path else ""
    return f"- {place}{defuse(signal.message)}"


def _is_sendable(finding: Finding) -> bool:
    """Returns whether a finding is blocking, confirmed and safe to post.

    One that quotes a related repository is left to the person, because the author may not be allowed to see that
    code.
    """
    quotes = [*finding.evidence, *(finding.critique.evidence if finding.critique else ())]
    private = any(quote.repo for quote in quotes)
    return finding.severity is Severity.BLOCKING and finding.grade is Grade.CONFIRMED and not private


def _is_new(finding: Finding, candidate: MergeCandidate, earlier: list[JournalEntry]) -> bool:
    """Returns whether the finding has not been sent before, and is in a file changed since the last send-back."""
    if any(finding.id in entry.names for entry in earlier):
        return False
    later = (review for review in candidate.change_store.readable_reviews() if review.round > earlier[-1].round)
    return any(review.delta and finding.path in review.delta.files for review in later)
