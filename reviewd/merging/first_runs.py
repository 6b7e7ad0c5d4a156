"""A workflow is only really tried once it is merged, so its first run after a change is watched."""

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
"""Long enough for one that runs on a schedule."""
MOST_RUNS = 100


def awaited(context: OperatorContext) -> Iterator[tuple[JournalEntry, str]]:
    for merge in context.journal.done(OperatorAction.MERGE):
        if context.clock() - merge.at < WATCHED_FOR:
            yield from (
                (merge, path)
                for path in merge.names
                if not context.journal.get(OperatorAction.FIRST_RUN, _of(merge, path))
            )


def watch(context: OperatorContext, merge: JournalEntry, path: str) -> None:
    name, fields = path.rpartition("/")[2], {"number": merge.number, "title": merge.title}
    try:
        runs = sorted(islice(context.controls.runs_of(name), MOST_RUNS), key=lambda run: run.id)
    except RunsHidden as hidden:
        summary, reasons = f"the first run of {name} cannot be watched", [hidden.message, "Look at it yourself."]
        context.note(OperatorAction.FIRST_RUN, _of(merge, path), summary, reasons=reasons, alarming=True, **fields)
        return
    history = set(context.target_branch.mirror.text("rev-list", "--all", "--ancestry-path", f"^{merge.commit}").split())
    new = [run for run in runs if run.head_sha in {merge.commit, *history} or _merges_afresh(run, merge)]
    first = next((run for run in new if run.conclusion != "cancelled"), None)
    if first and first.status == "completed":
        before = [run for run in runs if run.id < new[0].id and run.conclusion == "success"]
        trouble = _trouble(context, first, before[-1] if before else None)
        summary = f"the first run of {name} {trouble or 'passed'}"
        context.note(
            OperatorAction.FIRST_RUN,
            _of(merge, path),
            summary,
            reasons=[first.html_url],
            alarming=bool(trouble),
            **fields,
        )
    elif context.overdue(merge) and (first or _runs_on_push(context, merge, path)):
        why = "It is still watched. Its filters may leave this push out, or the forge may be unable to read or run it."
        summary = f"{name} has not finished a run since it was changed"
        context.note(OperatorAction.TO_PERSON, _of(merge, path), summary, reasons=[why], alarming=True, **fields)


def _of(merge: JournalEntry, path: str) -> str:
    return f"{merge.commit} {path}"


def _merges_afresh(run: WorkflowRun, merge: JournalEntry) -> bool:
    """GitHub runs a pull request's workflows on its merge with the target, however old its own commits are."""
    return run.event.startswith("pull_request") and run.created_at is not None and run.created_at > merge.at


def _trouble(context: OperatorContext, run: WorkflowRun, previous: WorkflowRun | None) -> str | None:
    if run.conclusion == "skipped":
        return "ran no tests: every job was skipped"
    if run.conclusion != "success":
        return "failed"
    log = "\n".join(context.controls.logs(run).values())
    if ran_no_tests(log):
        return "ran no tests"
    if (
        log
        and previous
        and not ran_some_tests(log)
        and any(map(ran_some_tests, context.controls.logs(previous).values()))
    ):
        return "shows no tests, and the run before it did"
    return None


def _runs_on_push(context: OperatorContext, merge: JournalEntry, path: str) -> bool:
    try:
        return (
            "push"
            in workflow.parse(Tree(context.target_branch.mirror, merge.commit).read([path]).get(path, b"")).triggers
        )
    except workflow.UnreadableWorkflow:
        return True
