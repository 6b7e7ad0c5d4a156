"""Raises what a change does to CI: each workflow at the head is compared with itself at the base."""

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
    Access,
    Grant,
    Mention,
    UnreadableWorkflow,
    Workflow,
    WorkflowJob,
    parse,
)

_PINNED = re.compile(r"\./.*|.*@(?:[0-9a-f]{40}|(?:sha256:)?[0-9a-f]{64})", re.IGNORECASE)
_VERSION = re.compile(r"@(?:release/)?v?\d[\d.]*$")
_OWN_TOKENS = ("secrets.GITHUB_TOKEN", "secrets.GITEA_TOKEN")
"""Every job has these, and its permissions say what they can do."""

_Raised = Iterator[tuple[SignalName, int | None, str]]


def compare(workspace: Workspace, paths: set[str]) -> Iterator[Signal]:
    """`paths` are where the forge looks for workflows: a move to or from one of them switches a workflow on or off."""
    old, new = workspace.tree(Side.OLD).read(paths), workspace.tree().read(paths)
    readable = []
    for file in (file for file in workspace.files if paths & {file.path, file.old_path}):
        before = old.get(file.path_on(Side.OLD))
        try:
            if file.opaque and file.status is not FileStatus.DELETED:
                raise UnreadableWorkflow(f"it is {file.opaque}")
            raised = list(_compare(_parse_base(before), parse(new.get(file.path, b"")), file.changed(Side.NEW)))
        except UnreadableWorkflow as why:
            yield SignalName.NOT_CHECKED.at(file.path, None, f"This workflow could not be checked: {why}.")
            continue
        yield from (check.at(file.path, line, message) for check, line, message in dict.fromkeys(raised))
        if file.path in new:
            readable.append(WorkflowVersions(file.path, before, new[file.path]))
    yield from audit(readable)


def _parse_base(content: bytes | None) -> Workflow:
    """A workflow that was broken did not run, so all of it is new."""
    with suppress(UnreadableWorkflow):
        return parse(content or b"")
    return Workflow()


def _compare(old: Workflow, new: Workflow, changed: set[int]) -> _Raised:
    yield from _triggers(old, new)
    yield from _actions(old, new)
    yield from _excuses(old, new, changed)
    gone = [job for name, job in old.jobs.items() if name not in new.jobs]
    for name, job in new.jobs.items():
        # A job with a new name may be any of those that are gone.
        before = [old.jobs[name]] if name in old.jobs else gone
        yield from _secrets(before, job, name)
        yield from _permissions(before, job, name)


def _triggers(old: Workflow, new: Workflow) -> _Raised:
    if added := [event for event in new.triggers if event not in old.triggers]:
        yield SignalName.CHANGED_TRIGGERS, new.triggers[added[0]].line, f"Now runs on {', '.join(added)}."
    if removed := [event for event in old.triggers if event not in new.triggers]:
        yield SignalName.CHANGED_TRIGGERS, None, f"No longer runs on {', '.join(removed)}."
    for event, now in new.triggers.items():
        if (was := old.triggers.get(event, now)).what != now.what:
            message = f"The filters of {event} change from ({was.what or 'none'}) to ({now.what or 'none'})."
            yield SignalName.CHANGED_TRIGGERS, now.line, message


def _actions(old: Workflow, new: Workflow) -> _Raised:
    """Going from one version of an action to another trusts no one new."""

    def identity(action: Mention) -> str:
        return _VERSION.sub("@version", action.what.lower())

    seen = {identity(action) for job in old.jobs.values() for action in job.actions}
    for action in (action for job in new.jobs.values() for action in job.actions):
        if not _PINNED.fullmatch(action.what) and identity(action) not in seen:
            seen.add(identity(action))
            yield SignalName.UNPINNED_ACTION, action.line, f"{action.what} is not pinned to a SHA."


def _excuses(old: Workflow, new: Workflow, changed: set[int]) -> _Raised:
    spare = Counter(excuse.what for job in old.jobs.values() for excuse in job.excuses)
    for name, job in new.jobs.items():
        had = Counter(excuse.what for excuse in old.jobs[name].excuses) if name in old.jobs else spare
        for excuse in sorted(job.excuses, key=lambda excuse: excuse.line in changed):
            had[excuse.what] -= 1
            if had[excuse.what] < 0:
                yield SignalName.ALLOWED_TO_FAIL, excuse.line, f"`{excuse.what}` can hide a failure in the job {name}."


def _secrets(before: list[WorkflowJob], job: WorkflowJob, name: str) -> _Raised:
    seen = {*_OWN_TOKENS, *(secret.what for each in before for secret in each.secrets)}
    if new := [secret for secret in job.secrets if secret.what not in seen]:
        names = ", ".join(dict.fromkeys(secret.what for secret in new))
        yield SignalName.WORKFLOW_SECRET, new[0].line, f"The job {name} now gets {names}."


def _permissions(before: list[WorkflowJob], job: WorkflowJob, name: str) -> _Raised:
    if job.permissions is None:
        if before and all(each.permissions is not None for each in before):
            message = f"The job {name} no longer limits its permissions, and gets the repository's default."
            yield SignalName.WIDER_PERMISSIONS, None, message
        return
    had = [each.permissions for each in before] or [None]
    for scope, grant in job.permissions.items():
        if grant.access > max(_access(permissions, scope) for permissions in had):
            yield SignalName.WIDER_PERMISSIONS, grant.line, f"Gives {grant.access.name.lower()} access to {scope}."


def _access(permissions: dict[str, Grant] | None, scope: str) -> Access:
    """To read where no limit was set is to narrow, and to read the contents is only to check the code out."""
    if permissions is None:
        return Access.READ
    grant = permissions.get(scope) or permissions.get(EVERY_SCOPE)
    return max(grant.access if grant else Access.NONE, Access.READ if scope == "contents" else Access.NONE)
