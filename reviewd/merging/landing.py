"""Merges the reviewed head of a change, then checks that the resulting tree is the expected one."""

import re

from reviewd.config.merging import MergeMethod
from reviewd.errors import Cause, Pause
from reviewd.forges.client import RequestRefused
from reviewd.merging import rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.rules import MergeCandidate
from reviewd.posting.escaping import code
from reviewd.records.change import Call, Change, ChangeState, CiState
from reviewd.records.diff import FileStatus

TREE = "tree"
"""The start of `about` in a pause for an unexpected tree. The commit follows it."""

_CHANGED = "changed at the last moment, and was not merged"
_WORKFLOW = re.compile(r"\.(?:github|gitea)/workflows/[^/]+\.ya?ml")


def merge(context: OperatorContext, candidate: MergeCandidate, tip: str, tree: str) -> str | None:
    """Merges the change, expecting `tree` on top of `tip`. Returns what it waits for if it was not merged."""
    change = candidate.change
    assert change.number
    if context.journal.get(OperatorAction.MERGE, candidate.about):
        return "waits: the forge has not said what became of its merge"
    unanswered = context.journal.unanswered_merges.get(candidate.about)
    # The forge checks only that the head is unchanged, so the other fields are read again just before the merge.
    if _deciding_fields(context.controls.reader.refresh(change)) != _deciding_fields(change):
        return None if unanswered and _finish_if_landed(context, unanswered) else _CHANGED
    entry = _merge_entry(context, candidate).but(before=tip, tree=tree, unanswered=bool(unanswered))
    if not context.begin(entry):
        context.target_branch.simulate_merge(tree, change.head)
        return None
    try:
        commit = context.controls.merge(change.number, change.head, context.policy.method)
    except RequestRefused as refusal:
        context.finish(entry, ActionState.VOID)
        if refusal.status not in (405, 409, 422):
            raise
        if unanswered and _finish_if_landed(context, unanswered):
            return None
        return _handle_refusal(context, candidate, refusal)
    commit = commit or context.controls.merge_commit(change.number)
    if not commit:
        raise Pause(f"The forge took the merge of {change.label}, and does not show it yet.", cause=Cause.FORGE_DOWN)
    _verify_and_finish(context, entry.but(commit=commit))
    return None


def reconcile(context: OperatorContext, entry: JournalEntry) -> None:
    """Finishes an interrupted merge. If it has not landed, the change is judged again before any new request."""
    if not _finish_if_landed(context, entry):
        context.finish(entry.but(unanswered=True), ActionState.VOID)


def finish_late_merges(context: OperatorContext) -> None:
    """Finishes the merges that the forge has carried out since their requests went unanswered."""
    for entry in list(context.journal.unanswered_merges.values()):
        with context.collecting_faults():
            if not _finish_if_landed(context, entry) and context.is_overdue(entry):
                context.finish(entry.but(unanswered=False), ActionState.VOID)


def _finish_if_landed(context: OperatorContext, entry: JournalEntry) -> bool:
    """Finishes an unanswered merge if its head has landed, and returns whether it has."""
    assert entry.number
    if context.dry or not (commit := context.controls.merge_commit(entry.number)):
        return False
    context.target_branch.ensure_fetched(commit)
    head = context.controls.reader.change(context.controls.name, entry.number).head
    if head != entry.head and context.target_branch.tree_of(commit) != entry.tree:
        return False  # Someone has merged a later head by hand.
    _verify_and_finish(context, entry.but(commit=commit, unanswered=False))
    return True


def _merge_entry(context: OperatorContext, candidate: MergeCandidate) -> JournalEntry:
    change = candidate.change
    review = candidate.review
    approved = candidate.call is Call.APPROVE
    ci = "CI passed on it." if context.ci_state(change.head) is CiState.PASSING else "CI was not waited for."
    why = "It was approved." if approved else "Its review is complete and passes it. No person has approved it."
    flagged = sorted({signal.path for signal in candidate.signals if signal.risky and signal.path})
    risky = (
        f"\n\nA second review found these justified: {rules.join_names(list(map(code, flagged)))}." if flagged else ""
    )
    workflows = [
        file.path for file in review.files if _WORKFLOW.fullmatch(file.path) and file.status is not FileStatus.DELETED
    ]
    return context.new_entry(
        OperatorAction.MERGE,
        candidate.about,
        f"merged {change.head[:7]} into {change.target}",
        reasons=[f"{'You approved it.' if approved else why} {ci}", *rules.merge_notes(candidate)],
        comment=f"**Merged** {change.head}, the commit that was reviewed in round {review.round}. {why} {ci}{risky}",
        since=change.created_at,
        names=workflows,
        owes_deployment=context.policy.deploys,
        **candidate.fields,
    )


def _deciding_fields(change: Change) -> tuple[object, ...]:
    """Returns the fields of a change on which the decision to merge depends."""
    return change.state, change.head, change.target, change.draft, change.title, change.description, change.labels


def _handle_refusal(context: OperatorContext, candidate: MergeCandidate, refusal: RequestRefused) -> str:
    now = context.controls.reader.refresh(candidate.change)
    if now.head != candidate.change.head or now.state is not ChangeState.OPEN or _is_head_moved(refusal):
        return _CHANGED
    why = f"The forge says: {refusal.said or refusal.status}."
    summary = "could not be merged"
    context.record_once(
        OperatorAction.TO_PERSON,
        f"{candidate.about} refused",
        summary,
        reasons=[why, "It is tried again."],
        **candidate.fields,
    )
    return f"{summary}. {why}"


def _is_head_moved(refusal: RequestRefused) -> bool:
    """Returns whether the forge refused because the branch moved, which its pull request data may not show yet.

    A 409 has other causes too, and only the forge's message tells them apart.
    """
    return refusal.status == 409 and bool(re.search(r"(?i)out of date|was modified", refusal.said))


def _verify_and_finish(context: OperatorContext, entry: JournalEntry) -> None:
    """Finishes a merge's entry. It pauses the operator if the merged commit is not the expected one."""
    target_branch = context.target_branch
    tip = target_branch.fetch()
    target_branch.ensure_fetched(entry.commit)
    tree = target_branch.tree_of(entry.commit)
    if context.policy.method is MergeMethod.REBASE:
        parent = target_branch.below_rebased(entry.commit, entry.before, entry.head)
    else:
        parent = target_branch.mirror.text("rev-parse", f"{entry.commit}^")
    if parent != entry.before and target_branch.contains(parent, entry.before):
        # Someone else pushed first, so the expected tree is the merge on top of their commit.
        entry = entry.but(before=parent, tree=target_branch.mirror.merge(parent, entry.head)[0])
    if not target_branch.contains(tip, entry.commit):
        _pause(context, entry, f"It landed as {entry.commit[:7]}, which is not on {target_branch.name}.")
    elif tree != entry.tree:
        differing = rules.join_names(sorted(target_branch.changed(entry.tree, tree)))
        _pause(context, entry, f"It landed as {entry.commit[:7]}, which differs from the expected tree in {differing}.")
    context.finish(entry)
    context.wake_daemon()


def _pause(context: OperatorContext, entry: JournalEntry, why: str) -> None:
    summary = "merging and deploying are paused: what landed is not what was reviewed"
    context.record_once(
        OperatorAction.PAUSE, f"{TREE} {entry.commit}", summary, number=entry.number, reasons=[why], alarming=True
    )
