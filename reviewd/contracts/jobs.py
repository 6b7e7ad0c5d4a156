"""Finds the CI jobs that a change edits, with their permissions, triggers and secrets before and after."""

from collections.abc import Iterator
from typing import NamedTuple

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import SourceText, UnreadableFile
from reviewd.records.contract import Contract, ContractKind, JobAccess
from reviewd.records.diff import Side

_OWN_TOKEN = "GITHUB_TOKEN"
"""Every job has it, named or not. What it may do is the job's permissions."""


class _Job(NamedTuple):
    id: str
    path: str
    line: int
    access: JobAccess
    values: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.path.rpartition('/')[2]}: {self.id}"


def find_job_changes(index: ContractIndex) -> Iterator[Contract]:
    before, after = (index.commit(side).read(WORKFLOWS, index.changed_paths) for side in (Side.OLD, Side.NEW))
    for diff in index.workspace.files:
        old_jobs = {job.id: job for job in before.get(diff.path_on(Side.OLD), ())}
        new_jobs = {job.id: job for job in after.get(diff.path, ())}
        for id_ in new_jobs | old_jobs:
            old, new = old_jobs.get(id_), new_jobs.get(id_)
            if not old or not new or old.access != new.access or old.values != new.values:
                yield _contract(old, new)


def _contract(old: _Job | None, new: _Job | None) -> Contract:
    """Returns a contract whose `before` and `after` name only what differs, and whose `access` fields have it all."""
    latest = new or old
    assert latest
    sides = [
        Declaration(ContractKind.JOB, latest.name, job.path, job.line, _describe(job, other) or None) if job else None
        for job, other in ((old, new), (new, old))
    ]
    return contract_of(*sides).but(old_access=old.access if old else None, access=new.access if new else None)


def _describe(job: _Job, other: _Job | None) -> str:
    other_fields = other.access.model_dump() if other else {}
    differing = {name: items for name, items in job.access.model_dump().items() if items != other_fields.get(name)}
    return "; ".join(f"{name}: {', '.join(items) or 'none'}" for name, items in differing.items())


def _read_workflow(source: SourceText) -> Iterator[_Job]:
    # Most changes touch no workflow, and need not wait for a YAML parser to load.
    from reviewd.signals.workflow import UnreadableWorkflow, parse

    try:
        workflow = parse(source.content)
    except UnreadableWorkflow as error:
        raise UnreadableFile(str(error)) from None
    triggers = [f"{event} ({filters.what})" if filters.what else event for event, filters in workflow.triggers.items()]
    for id_, job in workflow.jobs.items():
        granted = {scope: grant.access for scope, grant in (job.permissions or {}).items() if grant.access}
        permissions = [f"{scope}: {access.name.lower()}" for scope, access in granted.items()]
        access = JobAccess(
            permissions=["the repository's default"] if job.permissions is None else sorted(permissions),
            triggers=sorted(triggers),
            secrets=sorted({secret.what.removeprefix("secrets.") for secret in job.secrets} - {_OWN_TOKEN}),
        )
        yield _Job(id_, source.path, job.line, access, job.values)


WORKFLOWS = FileReader("workflows", r"(?i)^\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml$", _read_workflow)
