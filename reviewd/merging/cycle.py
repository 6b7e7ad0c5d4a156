"""One repository, once: finish what was begun, look at what was merged, and then merge more."""

from collections.abc import Callable

from reviewd.merging import conflicts, deploying, first_runs, fixes, judging, landing, reverts, sending_back, watching
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.records.change import Change, ChangeState

_SETTLE: dict[OperatorAction, Callable[[OperatorContext, JournalEntry], None]] = {
    OperatorAction.MERGE: landing.settle,
    OperatorAction.DRAFT: sending_back.settle_draft,
    OperatorAction.RESOLVE: conflicts.settle,
    OperatorAction.FIX: fixes.settle,
    OperatorAction.DEPLOY: deploying.settle,
}


def run(context: OperatorContext, obstacle: str | None, waits: Callable[[str, str], None]) -> None:
    """With an `obstacle`, it only looks. `waits` is told what each thing that is left waits for."""
    _settle(context)
    _look_back(context)
    if obstacle:
        about = f"unwell {context.clock().astimezone().date()}"
        context.note(
            OperatorAction.TO_PERSON, about, "nothing is merged while health fails", reasons=[obstacle], alarming=True
        )
        return waits(context.label(None), f"paused. {obstacle}")
    for red in fixes.unanswered(context):
        with context.noting_faults():
            fixes.answer(context, red)
    if context.policy.deploy_on_green:
        # Before any merge moves the tip away from the commit that has passed.
        with context.noting_faults():
            deploying.deploy(context)
    for change in _open(context):
        with context.noting_faults():
            if waiting := judging.advance(context, change):
                waits(context.label(change.number), waiting)
    if waiting := deploying.deploy(context):
        waits(context.label(None), waiting)
    return None


def _settle(context: OperatorContext) -> None:
    """What a kill or an outage left half done."""
    for entry in context.journal:
        if entry.state is ActionState.BEGUN and not context.dry:
            with context.noting_faults():
                _SETTLE[entry.act](context, entry)
        else:
            context.tell(entry)


def _look_back(context: OperatorContext) -> None:
    if not context.journal.done(OperatorAction.MERGE):
        return
    context.target_branch.fetch()
    for merge in watching.unjudged(context):
        with context.noting_faults():
            watching.watch(context, merge)
    with context.noting_faults():
        watching.watch_tip(context)
    for merge, path in first_runs.awaited(context):
        with context.noting_faults():
            first_runs.watch(context, merge, path)
    reverts.look(context)  # If this cannot be known, nothing more is merged.


def _open(context: OperatorContext) -> list[Change]:
    """Oldest first."""
    scan = context.controls.reader.scan([])
    if failure := scan.failures.get(context.controls.name):
        raise failure
    changes = (
        each for each in scan.changes if each.state is ChangeState.OPEN and each.target == context.target_branch.name
    )
    return sorted(changes, key=lambda change: (change.created_at, change.number or 0))
