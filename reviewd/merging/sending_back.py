"""Hands a change back to its author: for work that is unfinished, or for a defect that two models agree on."""

from collections.abc import Iterator

from reviewd.errors import Failure, Pause
from reviewd.merging import fixes, rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.rules import MergeCandidate
from reviewd.posting.draft import OutgoingReview, paragraphs, sections
from reviewd.posting.escaping import code, defuse
from reviewd.records.finding import Finding, Grade, Severity

MOST_TIMES = 3
MOST_FINDINGS = 10

_CIRCLES = f"It has been sent back {MOST_TIMES} times."


def to_draft(context: OperatorContext, case: MergeCandidate) -> str | None:
    """Once for each head. An author who then marks it as ready is not argued with, but nor is it merged."""
    signals = rules.unfinished(case)
    reasons = list(map(rules.described, signals))
    if context.journal.get(OperatorAction.DRAFT, case.about):
        return f"waits: it does not look finished. {reasons[0]}"
    rows = "\n".join(f"- {f'{code(each.path)}: ' if each.path else ''}{defuse(each.message)}" for each in signals)
    ask = "When it is ready, take that out and mark it as ready for review."
    comment = paragraphs("**Back to draft**, because it says that it is not finished:", rows, ask)
    entry = context.entry(
        OperatorAction.DRAFT, case.about, "put back to draft", reasons=reasons, comment=comment, **case.fields
    )
    if context.begin(entry):
        try:
            context.controls.to_draft(case.change)
        except Pause:
            raise
        except Failure as failure:
            failed = entry.but(summary="could not be put back to draft", reasons=[*reasons, failure.message])
            context.finish(failed, ActionState.FAILED)
        else:
            context.finish(entry)
    return None


def settle_draft(context: OperatorContext, entry: JournalEntry) -> None:
    assert entry.number
    drafted = context.controls.reader.change(context.controls.name, entry.number).draft
    context.finish(entry, ActionState.DONE if drafted else ActionState.VOID)


def send_back(context: OperatorContext, case: MergeCandidate) -> str | None:
    """Returns what the change then waits for, or None if there is no ground for sending it back."""
    number = case.change.number
    if not context.policy.send_back or fixes.is_fix(context, number) or any(given_up(context, case)):
        return None
    earlier, waiting = context.journal.done(OperatorAction.SEND_BACK, number), "waits for its author"
    draft = OutgoingReview(case.review, [], case.change_store.decisions())
    confirmed = [each for each in draft.standing if _confirmed(each) and each.id not in draft.stance.dropped]
    if context.journal.get(OperatorAction.SEND_BACK, case.about):
        return waiting if confirmed else None
    if not (findings := [each for each in confirmed if not earlier or _is_new(each, case, earlier)]):
        return None
    reasons = [f"{each.id}, {each.path}:{each.line}: {each.title}" for each in findings]
    if len(earlier) >= MOST_TIMES:
        comment = f"**Over to a person.** {_CIRCLES} A further list would help less than a conversation."
        about, reasons = f"#{number} circles", [_CIRCLES, *reasons]
        context.note(
            OperatorAction.TO_PERSON, about, "is yours from here", reasons=reasons, comment=comment, **case.fields
        )
        return "needs your approval"
    times = f"{len(earlier) + 1} of at most {MOST_TIMES}"
    opening = f"**Sent back** ({times}). One model found this in {case.change.head}, and another confirmed it."
    comment = sections(opening, *(draft.text(each, placed=True) for each in findings[:MOST_FINDINGS]))
    names = [each.id for each in findings]
    context.note(
        OperatorAction.SEND_BACK,
        case.about,
        f"sent back ({times})",
        reasons=reasons,
        names=names,
        comment=comment,
        **case.fields,
    )
    return waiting


def given_up(context: OperatorContext, case: MergeCandidate) -> Iterator[str]:
    if context.journal.get(OperatorAction.TO_PERSON, f"#{case.change.number} circles"):
        yield _CIRCLES


def _confirmed(finding: Finding) -> bool:
    """One that quotes a related repository is the person's to post: the author may not be allowed to see that code."""
    quotes = [*finding.evidence, *(finding.critique.evidence if finding.critique else ())]
    private = any(quote.repo for quote in quotes)
    return finding.severity is Severity.BLOCKING and finding.grade is Grade.CONFIRMED and not private


def _is_new(finding: Finding, case: MergeCandidate, earlier: list[JournalEntry]) -> bool:
    """It is in what the author has written since, and they have not been told of it."""
    if any(finding.id in entry.names for entry in earlier):
        return False
    later = (case.change_store.review(round) for round in case.change_store.rounds() if round > earlier[-1].round)
    return any(review.delta and finding.path in review.delta.files for review in later)
