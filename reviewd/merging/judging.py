"""Takes one open change as far as it can go in this cycle."""

from collections.abc import Iterator
from contextlib import suppress

from reviewd.config.merging import MergeAuthority, MergeMethod
from reviewd.errors import Failure
from reviewd.merging import conflicts, fixes, landing, rules, sending_back
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import OperatorAction
from reviewd.merging.rules import MergeCandidate
from reviewd.records.change import Call, Change, CiState
from reviewd.records.item import ItemState
from reviewd.signals import SignalName

_CI = {
    CiState.PENDING: "waits for CI",
    CiState.FAILING: "waits: its CI fails",
    None: "waits for CI, which has given no result for this head",
}


def advance(context: OperatorContext, change: Change) -> str | None:
    """Returns what the change waits for, if it does."""
    if change.draft:
        return "is a draft"
    change_store = context.artifacts[change.key]
    review = change_store.latest()
    if not (review and review.reviewed and (review.head, review.change.target) == (change.head, change.target)):
        return _unreviewed(context, change)
    case = MergeCandidate(change, review, change_store, context.controls.votes(change))
    if rules.unfinished(case):
        return sending_back.to_draft(context, case)
    if case.call not in (None, Call.APPROVE):
        return "waits: your call on this head is not an approval"
    if not case.call and (sent := sending_back.send_back(context, case)):
        return sent
    return _withheld(context, case) or _merge(context, case)


def _withheld(context: OperatorContext, case: MergeCandidate) -> str | None:
    approved = case.call is Call.APPROVE
    bars = [*rules.bars(case), *_buried_secrets(context, case)]
    if not approved and context.policy.merge is MergeAuthority.APPROVED:
        return f"will not be merged by the operator. {bars[0]}" if bars else "waits for your approval"
    if bars:
        return _to_person(context, case, "will not be merged by the operator", bars)
    if not approved and (doubts := [*rules.doubts(case), *sending_back.given_up(context, case)]):
        return _to_person(context, case, "needs your approval", doubts)
    if case.objectors:
        return f"waits: {rules.some(case.objectors)} asked for changes"
    return None


def _merge(context: OperatorContext, case: MergeCandidate) -> str | None:
    if context.journal.pauses:
        return "waits: merging is paused"
    target_branch, head = context.target_branch, case.change.head
    tip = target_branch.tip if context.dry else target_branch.fetch()
    target_branch.obtain(head)
    base = target_branch.mirror.base_of(tip, head)
    if not target_branch.contains(base, case.review.base):
        name = target_branch.name
        why = f"{name} has been rewritten since its review, so a merge would bring commits that were not reviewed."
        return _to_person(context, case, "will not be merged by the operator", [why])
    tree, conflicted = target_branch.mirror.merge(tip, head)
    if conflicted:
        return conflicts.resolve(context, case, tip, sorted(conflicted))
    ci = context.ci(head)
    if ci is CiState.FAILING or (context.policy.wait_for_ci and ci is not CiState.PASSING):
        return _CI[ci]
    return landing.merge(context, case, tip, tree)


def _to_person(context: OperatorContext, case: MergeCandidate, summary: str, reasons: list[str]) -> str:
    context.note(OperatorAction.TO_PERSON, f"{case.about} {summary}", summary, reasons=reasons, **case.fields)
    return f"{summary}. {reasons[0]}"


def _buried_secrets(context: OperatorContext, case: MergeCandidate) -> Iterator[str]:
    """A secret that a later commit took out would still land in the history, unless that is squashed."""
    if context.policy.method is MergeMethod.SQUASH:
        return
    for review in map(case.change_store.review, case.change_store.rounds()[:-1]):
        held = [signal.path for signal in review.signals if signal.check == SignalName.SECRET and signal.path]
        if held and review.head != case.change.head:
            context.target_branch.obtain(case.change.head)
            if context.target_branch.contains(case.change.head, review.head):
                yield f"Its earlier commit {review.head[:7]} holds what looks like a secret, in {held[0]}."


def _unreviewed(context: OperatorContext, change: Change) -> str:
    """What the operator has pushed is reviewed even where the daemon would leave it alone."""
    ours = fixes.is_fix(context, change.number) or any(
        e.commit == change.head for e in context.journal.done(OperatorAction.RESOLVE)
    )
    with suppress(Failure):
        item = context.queue.get(change.key)
        if (
            item
            and item.change.head == change.head
            and item.state in (ItemState.SKIPPED, ItemState.READY, ItemState.DECIDED)
        ):
            if not ours:
                return f"is not reviewed unless you ask. {item.why}."
            if not context.dry:
                context.queue.review_now(change.key)
    return f"waits for the review of {change.head[:7]}"
