"""Decides what to do with one open change in this cycle: merge it, send it back, or wait."""

from contextlib import suppress

from reviewd.config.merging import MergeAuthority, MergeMethod
from reviewd.errors import Failure
from reviewd.merging import conflicts, fixes, landing, rules, sending_back
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import OperatorAction
from reviewd.merging.rules import MergeCandidate
from reviewd.queue import moves
from reviewd.records.change import Call, Change, CiState
from reviewd.records.item import ItemState
from reviewd.signals import history

_CI_WAIT_REASONS = {
    CiState.PENDING: "waits for CI",
    CiState.FAILING: "waits: its CI fails",
    None: "waits for CI, which has given no result for this head",
}


def advance(context: OperatorContext, change: Change) -> str | None:
    """Takes the next step for a change. Returns what it waits for, if anything."""
    if change.draft:
        return "is a draft"
    change_store = context.artifacts[change.key]
    review = change_store.latest()
    if not (review and review.reviewed and (review.head, review.change.target) == (change.head, change.target)):
        return _wait_for_review(context, change)
    candidate = MergeCandidate(change, review, change_store, context.controls.votes(change))
    context.target_branch.ensure_fetched(change.head)
    if not context.target_branch.mirror.keeps_base(review.base, context.target_branch.tip, change.head):
        return _ask_for_new_round(context, candidate)
    if rules.in_progress_signals(candidate):
        return sending_back.to_draft(context, candidate)
    if candidate.call not in (None, Call.APPROVE):
        return "waits: your call on this head is not an approval"
    if not candidate.call and (sent := sending_back.send_back(context, candidate)):
        return sent
    return _reason_not_to_merge(context, candidate) or _merge(context, candidate)


def _reason_not_to_merge(context: OperatorContext, candidate: MergeCandidate) -> str | None:
    """Returns why the change may not be merged, or None if it may."""
    approved = candidate.call is Call.APPROVE
    blockers = [*rules.blockers(candidate), *_secrets_in_history(context, candidate)]
    if not approved and context.policy.merge is MergeAuthority.APPROVED:
        return f"will not be merged by the operator. {blockers[0]}" if blockers else "waits for your approval"
    if blockers:
        return _refer_to_person(context, candidate, "will not be merged by the operator", blockers)
    if not approved and (
        approval_reasons := [
            *rules.approval_reasons(candidate),
            *sending_back.send_back_limit_reasons(context, candidate),
        ]
    ):
        return _refer_to_person(context, candidate, "needs your approval", approval_reasons)
    if candidate.objectors:
        return f"waits: {rules.join_names(candidate.objectors)} asked for changes"
    return None


def _merge(context: OperatorContext, candidate: MergeCandidate) -> str | None:
    if context.journal.pauses:
        return "waits: merging is paused"
    target_branch = context.target_branch
    head = candidate.change.head
    tip = target_branch.tip if context.dry else target_branch.fetch()
    if not target_branch.mirror.keeps_base(candidate.review.base, tip, head):
        return _ask_for_new_round(context, candidate)
    tree, conflicted = target_branch.mirror.merge(tip, head)
    if conflicted:
        return conflicts.resolve(context, candidate, tip, sorted(conflicted))
    ci = context.ci_state(head)
    if ci is CiState.FAILING or (context.policy.wait_for_ci and ci is not CiState.PASSING):
        return _CI_WAIT_REASONS[ci]
    return landing.merge(context, candidate, tip, tree)


def _refer_to_person(context: OperatorContext, candidate: MergeCandidate, summary: str, reasons: list[str]) -> str:
    """Notifies the person once, and returns the text to show while the change waits."""
    context.record_once(
        OperatorAction.TO_PERSON, f"{candidate.about} {summary}", summary, reasons=reasons, **candidate.fields
    )
    return f"{summary}. {reasons[0]}"


def _secrets_in_history(context: OperatorContext, candidate: MergeCandidate) -> list[str]:
    """Returns a blocker for each secret that only earlier commits hold, unless squashing leaves those out.

    The commits are searched here, because a round that an older release stored has no such signals.
    """
    if context.policy.method is MergeMethod.SQUASH:
        return []
    review = candidate.review
    workspace = context.target_branch.between(review.base, review.head)
    return [rules.describe_signal(signal) for signal in history.removed_secrets(workspace)]


def _ask_for_new_round(context: OperatorContext, candidate: MergeCandidate) -> str:
    """Queues a round for a change whose target was rewritten, and returns what the change waits for."""
    if not context.dry:
        with suppress(Failure):
            context.queue.update(candidate.change.key, moves.target_rewritten)
    name = context.target_branch.name
    return f"waits for a new review: {name} has been rewritten, so a merge would bring commits that were not reviewed"


def _wait_for_review(context: OperatorContext, change: Change) -> str:
    """Returns what a change with no review of its head waits for.

    If the operator pushed that head, it asks for a review even where the daemon would skip one.
    """
    resolutions = context.journal.done(OperatorAction.RESOLVE)
    pushed_by_operator = fixes.is_fix(context, change.number) or any(
        entry.commit == change.head for entry in resolutions
    )
    with suppress(Failure):
        item = context.queue.get(change.key)
        if (
            item
            and item.change.head == change.head
            and item.state in (ItemState.SKIPPED, ItemState.READY, ItemState.DECIDED)
        ):
            if not pushed_by_operator:
                return f"is not reviewed unless you ask. {item.why}."
            if not context.dry:
                context.queue.review_now(change.key)
    return f"waits for the review of {change.head[:7]}"
