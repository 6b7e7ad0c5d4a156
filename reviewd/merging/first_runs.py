"""Watches the first run of each workflow that a merge changed, since many workflows run only after the merge."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from reviewd.forges.writers.controls.interface import RunsHidden, WorkflowRun
from reviewd.git.tree import Tree
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction
from reviewd.signals import workflow
from reviewd.signals.testruns import ran_no_tests, ran_some_tests

WATCHED_FOR = timedelta(days=30)
"""Long enough for a workflow that runs on a schedule."""
MAX_RUNS = 100


def pending(context: OperatorContext) -> Iterator[tuple[JournalEntry, str]]:
    """Yields (merge, workflow path) for each changed workflow whose first run has not been recorded."""
    for merge in context.journal.done(OperatorAction.MERGE):
        if context.clock() - merge.at < WATCHED_FOR:
            for path in merge.names:
                if not context.journal.get(OperatorAction.FIRST_RUN, _journal_key(merge, path)):
                    yield merge, path


def watch(context: OperatorContext, merge: JournalEntry, path: str) -> None:
    """Records how the workflow's first run since the merge ended, or tells the person that it is overdue."""
    name = path.rpartition("/")[2]
    fields = {"number": merge.number, "title": merge.title}
    try:
        runs = sorted(islice(context.controls.runs_of(name), MAX_RUNS), key=lambda run: run.id)
    except RunsHidden as hidden:
        summary = f"the first run of {name} cannot be watched"
        reasons = [hidden.message, "Look at it yourself."]
        context.record_once(
            OperatorAction.FIRST_RUN, _journal_key(merge, path), summary, reasons=reasons, alarming=True, **fields
        )
        return
    descendants = set(
        context.target_branch.mirror.text("rev-list", "--all", "--ancestry-path", f"^{merge.commit}").split()
    )
    new = [
        run for run in runs if run.head_sha in {merge.commit, *descendants} or _is_later_pull_request_run(run, merge)
    ]
    first = next((run for run in new if run.conclusion != "cancelled"), None)
    if first and first.status == "completed":
        before = [run for run in runs if run.id < new[0].id and run.conclusion == "success"]
        problem = _find_problem(context, first, before[-1] if before else None)
        summary = f"the first run of {name} {problem or 'passed'}"
        context.record_once(
            OperatorAction.FIRST_RUN,
            _journal_key(merge, path),
            summary,
            reasons=[first.html_url],
            alarming=bool(problem),
            **fields,
        )
    elif context.is_overdue(merge) and (first or _runs_on_push(context, merge, path)):
        why = "It is still watched. Its filters may leave this push out, or the forge may be unable to read or run it."
        summary = f"{name} has not finished a run since it was changed"
        context.record_once(
            OperatorAction.TO_PERSON, _journal_key(merge, path), summary, reasons=[why], alarming=True, **fields
        )


def _journal_key(merge: JournalEntry, path: str) -> str:
    return f"{merge.commit} {path}"


def _is_later_pull_request_run(run: WorkflowRun, merge: JournalEntry) -> bool:
    """Returns whether this is a pull request's run that started after the merge.

    GitHub runs those on a merge with the target, so they use the changed workflow however old their own commits
    are.
    """
    return run.event.startswith("pull_request") and run.created_at is not None and run.created_at > merge.at


def _find_problem(context: OperatorContext, run: WorkflowRun, previous: WorkflowRun | None) -> str | None:
    """Returns what went wrong in the run, or None if nothing did."""
    if run.conclusion == "skipped":
        return "ran no tests: every job was skipped"
    if run.conclusion != "success":
        return "failed"
    log = "\n".join(context.controls.logs(run).values())
    if ran_no_tests(log):
        return "ran no tests"
    if log and previous and not ran_some_tests(log):
        previous_logs = context.controls.logs(previous).values()
        if any(map(ran_some_tests, previous_logs)):
            return "shows no tests, and the run before it did"
    return None


def _runs_on_push(context: OperatorContext, merge: JournalEntry, path: str) -> bool:
    content = Tree(context.target_branch.mirror, merge.commit).read([path]).get(path, b"")
    try:
        return "push" in workflow.parse(content).triggers
    except workflow.UnreadableWorkflow:
        return True
