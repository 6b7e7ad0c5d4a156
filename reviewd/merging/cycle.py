"""Runs one cycle for one repository: finishes interrupted actions, checks earlier merges, then merges and deploys."""

from collections.abc import Callable

from reviewd.merging import conflicts, deploying, first_runs, fixes, judging, landing, reverts, sending_back, watching
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.records.change import Change, ChangeState

_RECONCILERS: dict[OperatorAction, Callable[[OperatorContext, JournalEntry], None]] = {
    OperatorAction.MERGE: landing.reconcile,
    OperatorAction.DRAFT: sending_back.reconcile_draft,
    OperatorAction.RESOLVE: conflicts.reconcile,
    OperatorAction.FIX: fixes.reconcile,
    OperatorAction.DEPLOY: deploying.reconcile,
}


def run(context: OperatorContext, obstacle: str | None, report_waiting: Callable[[str, str], None]) -> None:
    """Runs the cycle.

    If health reports an `obstacle`, no new action is started. `report_waiting` is called with a label and a reason
    for everything that is left waiting.
    """
    _finish_interrupted(context)
    _check_earlier_merges(context)
    if obstacle:
        about = f"unwell {context.clock().astimezone().date()}"
        context.record_once(
            OperatorAction.TO_PERSON, about, "nothing is merged while health fails", reasons=[obstacle], alarming=True
        )
        return report_waiting(context.label(None), f"paused. {obstacle}")
    for red in fixes.unhandled_failures(context):
        with context.collecting_faults():
            fixes.handle_failure(context, red)
    if context.policy.deploy_on_green:
        # Before any merge moves the tip away from the commit that has passed.
        with context.collecting_faults():
            deploying.deploy(context)
    for change in _open_changes(context):
        with context.collecting_faults():
            if waiting := judging.advance(context, change):
                report_waiting(context.label(change.number), waiting)
    landing.finish_late_merges(context)
    if waiting := deploying.deploy(context):
        report_waiting(context.label(None), waiting)
    return None


def _finish_interrupted(context: OperatorContext) -> None:
    """Finishes the actions, comments and notifications that a crash or an outage interrupted."""
    landing.finish_late_merges(context)
    for entry in context.journal:
        if entry.state is ActionState.BEGUN and not context.dry:
            with context.collecting_faults():
                _RECONCILERS[entry.act](context, entry)
        else:
            context.announce(entry)


def _check_earlier_merges(context: OperatorContext) -> None:
    """Checks earlier merges for CI results, first runs of changed workflows, and reverts."""
    if not context.journal.done(OperatorAction.MERGE):
        return
    context.target_branch.fetch()
    for merge in watching.merges_without_verdict(context):
        with context.collecting_faults():
            watching.watch(context, merge)
    with context.collecting_faults():
        watching.watch_tip(context)
    for merge, path in first_runs.pending(context):
        with context.collecting_faults():
            first_runs.watch(context, merge, path)
    reverts.check_reverts(context)  # A failure here ends the cycle: without the revert rate, nothing may be merged.


def _open_changes(context: OperatorContext) -> list[Change]:
    """Returns the open changes into the target branch, oldest first."""
    scan = context.controls.reader.scan([])
    if failure := scan.failures.get(context.controls.name):
        raise failure
    changes = (
        change
        for change in scan.changes
        if change.state is ChangeState.OPEN and change.target == context.target_branch.name
    )
    return sorted(changes, key=lambda change: (change.created_at, change.number or 0))
