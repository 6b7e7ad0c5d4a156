"""Reports what a change does to CI, by comparing each workflow at the head with its version at the base."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileStatus, Side
from reviewd.records.finding import Signal
from reviewd.signals.audit import WorkflowVersions, audit
from reviewd.signals.names import SignalName
from reviewd.signals.workflow import (
    EVERY_SCOPE,
    Grant,
    Mention,
    PermissionLevel,
    UnreadableWorkflow,
    Workflow,
    WorkflowJob,
    parse,
)

_PINNED = re.compile(r"\./.*|.*@(?:[0-9a-f]{40}|(?:sha256:)?[0-9a-f]{64})", re.IGNORECASE)
_VERSION = re.compile(r"@(?:release/)?v?\d[\d.]*$")
_OWN_TOKENS = ("secrets.GITHUB_TOKEN", "secrets.GITEA_TOKEN")
"""Every job has these, and its permissions say what they can do."""

_Reports = Iterator[tuple[SignalName, int | None, str]]


def compare(workspace: Workspace, paths: set[str]) -> Iterator[Signal]:
    """Yields the signals for the changed workflows.

    `paths` are where the forge looks for workflows, so a move to or from one of them switches a workflow on or off.
    """
    old, new = workspace.tree(Side.OLD).read(paths), workspace.tree().read(paths)
    readable = []
    for file in (file for file in workspace.files if paths & {file.path, file.old_path}):
        before = old.get(file.path_on(Side.OLD))
        try:
            if file.opaque and file.status is not FileStatus.DELETED:
                raise UnreadableWorkflow(f"it is {file.opaque}")
            old_workflow = _parse_base(before)
            new_workflow = parse(new.get(file.path, b""))
            reports = list(_compare(old_workflow, new_workflow, file.changed(Side.NEW)))
        except UnreadableWorkflow as error:
            yield SignalName.NOT_CHECKED.at(file.path, None, f"This workflow could not be checked: {error}.")
            continue
        yield from (check.at(file.path, line, message) for check, line, message in dict.fromkeys(reports))
        if file.path in new:
            readable.append(WorkflowVersions(file.path, before, new[file.path]))
    yield from audit(readable)


def _parse_base(content: bytes | None) -> Workflow:
    """Parses the base version. A broken workflow did not run, so it counts as empty and all of the head is new."""
    with suppress(UnreadableWorkflow):
        return parse(content or b"")
    return Workflow()


def _compare(old: Workflow, new: Workflow, changed: set[int]) -> _Reports:
    yield from _triggers(old, new)
    yield from _actions(old, new)
    yield from _ignored_failures(old, new, changed)
    removed_jobs = [job for name, job in old.jobs.items() if name not in new.jobs]
    for name, job in new.jobs.items():
        # A job with a new name may be any of those that are gone.
        before = [old.jobs[name]] if name in old.jobs else removed_jobs
        yield from _secrets(before, job, name)
        yield from _permissions(before, job, name)


def _triggers(old: Workflow, new: Workflow) -> _Reports:
    if added := [event for event in new.triggers if event not in old.triggers]:
        yield SignalName.CHANGED_TRIGGERS, new.triggers[added[0]].line, f"Now runs on {', '.join(added)}."
    if removed := [event for event in old.triggers if event not in new.triggers]:
        yield SignalName.CHANGED_TRIGGERS, None, f"No longer runs on {', '.join(removed)}."
    for event, now in new.triggers.items():
        was = old.triggers.get(event, now)
        if was.what != now.what:
            message = f"The filters of {event} change from ({was.what or 'none'}) to ({now.what or 'none'})."
            yield SignalName.CHANGED_TRIGGERS, now.line, message


def _actions(old: Workflow, new: Workflow) -> _Reports:
    """Reports new actions that are not pinned. Another version of an action that was already used is not new."""

    def identity(action: Mention) -> str:
        return _VERSION.sub("@version", action.what.lower())

    seen = {identity(action) for job in old.jobs.values() for action in job.actions}
    for action in (action for job in new.jobs.values() for action in job.actions):
        if not _PINNED.fullmatch(action.what) and identity(action) not in seen:
            seen.add(identity(action))
            yield SignalName.UNPINNED_ACTION, action.line, f"{action.what} is not pinned to a SHA."


def _ignored_failures(old: Workflow, new: Workflow, changed: set[int]) -> _Reports:
    in_any_old_job = Counter(mention.what for job in old.jobs.values() for mention in job.ignored_failures)
    for name, job in new.jobs.items():
        had = (
            Counter(mention.what for mention in old.jobs[name].ignored_failures) if name in old.jobs else in_any_old_job
        )
        for mention in sorted(job.ignored_failures, key=lambda mention: mention.line in changed):
            had[mention.what] -= 1
            if had[mention.what] < 0:
                yield (
                    SignalName.ALLOWED_TO_FAIL,
                    mention.line,
                    f"`{mention.what}` can hide a failure in the job {name}.",
                )


def _secrets(before: list[WorkflowJob], job: WorkflowJob, name: str) -> _Reports:
    seen = {*_OWN_TOKENS, *(secret.what for old_job in before for secret in old_job.secrets)}
    if new := [secret for secret in job.secrets if secret.what not in seen]:
        names = ", ".join(dict.fromkeys(secret.what for secret in new))
        yield SignalName.WORKFLOW_SECRET, new[0].line, f"The job {name} now gets {names}."


def _permissions(before: list[WorkflowJob], job: WorkflowJob, name: str) -> _Reports:
    if job.permissions is None:
        if before and all(old_job.permissions is not None for old_job in before):
            message = f"The job {name} no longer limits its permissions, and gets the repository's default."
            yield SignalName.WIDER_PERMISSIONS, None, message
        return
    had = [old_job.permissions for old_job in before] or [None]
    for scope, grant in job.permissions.items():
        if grant.access > max(_existing_access(permissions, scope) for permissions in had):
            yield SignalName.WIDER_PERMISSIONS, grant.line, f"Gives {grant.access.name.lower()} access to {scope}."


def _existing_access(permissions: dict[str, Grant] | None, scope: str) -> PermissionLevel:
    """Returns the access to `scope` that a job can be given without a signal.

    Read access where no limit was set is a narrowing, and read access to `contents` only allows the checkout.
    """
    if permissions is None:
        return PermissionLevel.READ
    grant = permissions.get(scope) or permissions.get(EVERY_SCOPE)
    granted = grant.access if grant else PermissionLevel.NONE
    return max(granted, PermissionLevel.READ) if scope == "contents" else granted
