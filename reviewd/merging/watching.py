"""Watches CI after a merge: whether it passes, which merge broke it, and when it passes again."""

from collections.abc import Mapping
from datetime import datetime

from reviewd.merging import rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction
from reviewd.records.change import CiState

_VERDICTS = (OperatorAction.GREEN, OperatorAction.RED, OperatorAction.UNJUDGED)


def merges_without_verdict(context: OperatorContext) -> list[JournalEntry]:
    """Returns the merges that have no CI verdict in the journal yet."""
    merges = context.journal.done(OperatorAction.MERGE)
    return [merge for merge in merges if not any(context.journal.get(act, merge.commit) for act in _VERDICTS)]


def watch(context: OperatorContext, merge: JournalEntry) -> None:
    """Journals CI's verdict on a merge.

    A failure waits for all checks to end, also on the previous commit, whose failures are not this merge's.
    """
    state = context.ci_state(merge.commit)
    fields = {"number": merge.number, "title": merge.title, "commit": merge.commit}
    if state is CiState.PASSING:
        context.record_once(OperatorAction.GREEN, merge.commit, f"CI passes on {merge.commit[:7]}", **fields)
        _record_recovery(context, merge.commit)
    elif state is CiState.FAILING:
        if context.is_overdue(merge) or not (_is_running(context, merge.commit) or _is_running(context, merge.before)):
            _record_failure(context, merge, fields)
    elif context.is_overdue(merge):
        if state is CiState.PENDING:
            summary = f"CI has not finished on {merge.commit[:7]}"
            context.record_once(OperatorAction.TO_PERSON, f"{merge.commit} stuck", summary, alarming=True, **fields)
        context.record_once(
            OperatorAction.UNJUDGED, merge.commit, f"CI gave no result for {merge.commit[:7]}", **fields
        )


def watch_tip(context: OperatorContext) -> None:
    """Journals a recovery if CI passes on the tip, whoever pushed the fix."""
    if current_failures(context) and context.ci_state(context.target_branch.tip) is CiState.PASSING:
        _record_recovery(context, context.target_branch.tip)


def current_failures(context: OperatorContext) -> list[JournalEntry]:
    """Returns the CI failures since the last recovery."""
    return [entry for entry in context.journal.since_last(OperatorAction.RECOVERY) if entry.act is OperatorAction.RED]


def _is_running(context: OperatorContext, commit: str) -> bool:
    return any(result.state is CiState.PENDING for result in context.results(commit))


def _record_failure(context: OperatorContext, merge: JournalEntry, fields: Mapping[str, object]) -> None:
    """Journals a failure against the merge, unless the same checks failed before it."""
    before = {result.name for result in context.failing_checks(merge.before)}
    if not (new := [result for result in context.failing_checks(merge.commit) if result.name not in before]):
        return context.record_once(
            OperatorAction.UNJUDGED, merge.commit, f"CI fails on {merge.commit[:7]} as it did before", **fields
        )
    names = [result.name for result in new]
    since = min(_time_or_now(context, result.at) for result in new)
    reasons = [f"Failing on {merge.commit[:7]}: {rules.join_names(names)}."]
    if context.ci_state(merge.before) is None:
        reasons.append("CI gave no result for the commit before it, so the cause may be older.")
    summary = f"CI fails on {context.target_branch.name} since its merge"
    return context.record_once(
        OperatorAction.RED, merge.commit, summary, names=names, since=since, reasons=reasons, alarming=True, **fields
    )


def _record_recovery(context: OperatorContext, commit: str) -> None:
    red = current_failures(context)
    if red and (commit == context.target_branch.tip or context.target_branch.contains(commit, red[-1].commit)):
        since = max(_time_or_now(context, result.at) for result in context.results(commit))
        summary = f"CI passes on {context.target_branch.name} again"
        context.record_once(OperatorAction.RECOVERY, red[-1].commit, summary, commit=commit, since=since)


def _time_or_now(context: OperatorContext, at: datetime | None) -> datetime:
    """Returns CI's own time if it gives one, because this machine may have been asleep then."""
    return at or context.clock()
