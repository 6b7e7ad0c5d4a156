"""The merge itself: of the reviewed head only, and with a look afterwards at what really landed."""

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
"""What a pause for an unexpected tree is about, before the commit."""

_WORKFLOW = re.compile(r"\.(?:github|gitea)/workflows/[^/]+\.ya?ml")


def merge(context: OperatorContext, case: MergeCandidate, tip: str, tree: str) -> str | None:
    change = case.change
    assert change.number
    if context.journal.get(OperatorAction.MERGE, case.about):
        return "waits: the forge has not said what became of its merge"
    # The forge guards only the head. The rest is read again, as late as can be.
    if _as_judged(context.controls.reader.refresh(change)) != _as_judged(change):
        return "changed at the last moment, and was not merged"
    entry = _entry(context, case).but(before=tip, tree=tree)
    if not context.begin(entry):
        context.target_branch.imagine(tree, change.head)
        return None
    try:
        commit = context.controls.merge(change.number, change.head, context.policy.method)
    except RequestRefused as refusal:
        context.finish(entry, ActionState.VOID)
        if refusal.status not in (405, 409, 422):
            raise
        return _refused(context, case, refusal)
    if not (commit := commit or context.controls.landed(change.number)):
        raise Pause(f"The forge took the merge of {change.label}, and does not show it yet.", cause=Cause.FORGE_DOWN)
    _land(context, entry.but(commit=commit))
    return None


def settle(context: OperatorContext, entry: JournalEntry) -> None:
    """A merge that was begun is never sent again as it is: if it did not happen, the change is judged afresh."""
    assert entry.number
    if not (commit := context.controls.landed(entry.number)):
        return context.finish(entry, ActionState.VOID)
    context.target_branch.obtain(commit)
    head = context.controls.reader.change(context.controls.name, entry.number).head
    if head != entry.head and context.target_branch.tree_of(commit) != entry.tree:
        return context.finish(entry, ActionState.VOID)  # Someone has merged a later head by hand.
    return _land(context, entry.but(commit=commit))


def _entry(context: OperatorContext, case: MergeCandidate) -> JournalEntry:
    change, review, approved = case.change, case.review, case.call is Call.APPROVE
    ci = "CI passed on it." if context.ci(change.head) is CiState.PASSING else "CI was not waited for."
    why = "It was approved." if approved else "Its review is complete and passes it. No person has approved it."
    flagged = sorted({signal.path for signal in case.signals if signal.risky and signal.path})
    risky = f"\n\nA second review found these justified: {rules.some(list(map(code, flagged)))}." if flagged else ""
    return context.entry(
        OperatorAction.MERGE,
        case.about,
        f"merged {change.head[:7]} into {change.target}",
        reasons=[f"{'You approved it.' if approved else why} {ci}", *rules.grounds(case)],
        comment=f"**Merged** {change.head}, the commit that was reviewed in round {review.round}. {why} {ci}{risky}",
        since=change.created_at,
        names=[f.path for f in review.files if _WORKFLOW.fullmatch(f.path) and f.status is not FileStatus.DELETED],
        owes_deployment=context.policy.deploys,
        **case.fields,
    )


def _as_judged(change: Change) -> tuple[object, ...]:
    return change.state, change.head, change.target, change.draft, change.title, change.description, change.labels


def _refused(context: OperatorContext, case: MergeCandidate, refusal: RequestRefused) -> str:
    now = context.controls.reader.refresh(case.change)
    if now.head != case.change.head or now.state is not ChangeState.OPEN or _says_moved(refusal):
        return "changed at the last moment, and was not merged"
    why = f"The forge says: {refusal.said or refusal.status}."
    summary = "could not be merged"
    context.note(
        OperatorAction.TO_PERSON, f"{case.about} refused", summary, reasons=[why, "It is tried again."], **case.fields
    )
    return f"{summary}. {why}"


def _says_moved(refusal: RequestRefused) -> bool:
    """A forge's answer about a pull request can lag behind the branch."""
    return refusal.status == 409 and bool(re.search(r"(?i)out of date|was modified", refusal.said))


def _land(context: OperatorContext, entry: JournalEntry) -> None:
    target_branch = context.target_branch
    tip = target_branch.fetch()
    target_branch.obtain(entry.commit)
    tree, parent = target_branch.tree_of(entry.commit), target_branch.mirror.text("rev-parse", f"{entry.commit}^")
    if (
        context.policy.method is not MergeMethod.REBASE
        and parent != entry.before
        and target_branch.contains(parent, entry.before)
    ):
        # Someone else got in first, and the expected tree is then the one on top of their commit.
        entry = entry.but(before=parent, tree=target_branch.mirror.merge(parent, entry.head)[0])
    if not target_branch.contains(tip, entry.commit):
        _pause(context, entry, f"It landed as {entry.commit[:7]}, which is not on {target_branch.name}.")
    elif tree != entry.tree:
        odd = rules.some(sorted(target_branch.changed(entry.tree, tree)))
        _pause(context, entry, f"It landed as {entry.commit[:7]}, which differs from the expected tree in {odd}.")
    context.finish(entry)
    context.wake_daemon()


def _pause(context: OperatorContext, entry: JournalEntry, why: str) -> None:
    summary = "merging and deploying are paused: what landed is not what was reviewed"
    context.note(
        OperatorAction.PAUSE, f"{TREE} {entry.commit}", summary, number=entry.number, reasons=[why], alarming=True
    )
