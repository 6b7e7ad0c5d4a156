"""CI after a merge: whether it passes, which merge is to blame, and when the branch is well again."""

from collections.abc import Mapping
from datetime import datetime

from reviewd.merging import rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction
from reviewd.records.change import CiState

_VERDICTS = (OperatorAction.GREEN, OperatorAction.RED, OperatorAction.UNJUDGED)


def unjudged(context: OperatorContext) -> list[JournalEntry]:
    merges = context.journal.done(OperatorAction.MERGE)
    return [merge for merge in merges if not any(context.journal.get(act, merge.commit) for act in _VERDICTS)]


def watch(context: OperatorContext, merge: JournalEntry) -> None:
    """A verdict waits for every check, and for the commit before, whose failures are not this merge's."""
    state, fields = context.ci(merge.commit), {"number": merge.number, "title": merge.title, "commit": merge.commit}
    if state is CiState.PASSING:
        context.note(OperatorAction.GREEN, merge.commit, f"CI passes on {merge.commit[:7]}", **fields)
        _recover(context, merge.commit)
    elif state is CiState.FAILING:
        if context.overdue(merge) or not (_running(context, merge.commit) or _running(context, merge.before)):
            _blame(context, merge, fields)
    elif context.overdue(merge):
        if state is CiState.PENDING:
            summary = f"CI has not finished on {merge.commit[:7]}"
            context.note(OperatorAction.TO_PERSON, f"{merge.commit} stuck", summary, alarming=True, **fields)
        context.note(OperatorAction.UNJUDGED, merge.commit, f"CI gave no result for {merge.commit[:7]}", **fields)


def watch_tip(context: OperatorContext) -> None:
    if still_red(context) and context.ci(context.target_branch.tip) is CiState.PASSING:
        _recover(context, context.target_branch.tip)


def still_red(context: OperatorContext) -> list[JournalEntry]:
    return [entry for entry in context.journal.since_last(OperatorAction.RECOVERY) if entry.act is OperatorAction.RED]


def _running(context: OperatorContext, commit: str) -> bool:
    return any(result.state is CiState.PENDING for result in context.results(commit))


def _blame(context: OperatorContext, merge: JournalEntry, fields: Mapping[str, object]) -> None:
    before = {result.name for result in context.failing(merge.before)}
    if not (new := [result for result in context.failing(merge.commit) if result.name not in before]):
        return context.note(
            OperatorAction.UNJUDGED, merge.commit, f"CI fails on {merge.commit[:7]} as it did before", **fields
        )
    names, since = [result.name for result in new], min(_when(context, result.at) for result in new)
    reasons = [f"Failing on {merge.commit[:7]}: {rules.some(names)}."]
    if context.ci(merge.before) is None:
        reasons.append("CI gave no result for the commit before it, so the cause may be older.")
    summary = f"CI fails on {context.target_branch.name} since its merge"
    return context.note(
        OperatorAction.RED, merge.commit, summary, names=names, since=since, reasons=reasons, alarming=True, **fields
    )


def _recover(context: OperatorContext, commit: str) -> None:
    red = still_red(context)
    if red and (commit == context.target_branch.tip or context.target_branch.contains(commit, red[-1].commit)):
        since = max(_when(context, result.at) for result in context.results(commit))
        summary = f"CI passes on {context.target_branch.name} again"
        context.note(OperatorAction.RECOVERY, red[-1].commit, summary, commit=commit, since=since)


def _when(context: OperatorContext, at: datetime | None) -> datetime:
    """CI's own time, where it tells: the machine may have been asleep."""
    return at or context.clock()
