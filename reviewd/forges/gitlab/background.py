"""Reads linked issues and failing jobs from GitLab."""

from collections.abc import Iterator

from reviewd.forges.background import BackgroundReader, IssueReference
from reviewd.forges.client import ForgeJson
from reviewd.forges.gitlab.reader import GitLab, route
from reviewd.records.background import FailingCheck, LinkedIssue


class _Issue(ForgeJson):
    title: str
    description: str = ""
    web_url: str = ""
    confidential: bool = False


class _Pipeline(ForgeJson):
    id: int = 0
    project_id: int = 0
    status: str = ""
    web_url: str = ""


class _MergeRequest(ForgeJson):
    head_pipeline: _Pipeline | None = None


class _Job(ForgeJson):
    id: int
    name: str
    web_url: str = ""
    allow_failure: bool = False


class GitLabBackground(BackgroundReader[GitLab]):
    def issue(self, reference: IssueReference) -> LinkedIssue | None:
        issue = self.client.get(_Issue, f"{route(reference.repo)}/issues/{reference.number}")
        if issue.confidential:  # What the models say may be posted where more people can read it.
            return None
        label = self.label(reference)
        return LinkedIssue(reference=label, title=issue.title, url=issue.web_url, body=issue.description)

    def failing_checks(self) -> Iterator[FailingCheck]:
        pipeline = self.client.get(_MergeRequest, route(self.change.repo.name, self.change.number)).head_pipeline
        if not pipeline:
            return
        # A fork's pipeline belongs to the fork.
        project = f"/projects/{pipeline.project_id}" if pipeline.project_id else route(self.change.repo.name)
        failed = self.client.get(list[_Job], f"{project}/pipelines/{pipeline.id}/jobs", scope="failed", per_page=100)
        jobs = [job for job in failed if not job.allow_failure]
        if not jobs and pipeline.status == "failed":  # It could not start, or a pipeline that it triggered failed.
            yield FailingCheck(name="pipeline", url=pipeline.web_url)
        for job in jobs:
            yield FailingCheck(name=job.name, url=job.web_url, log=self.log(f"{project}/jobs/{job.id}/trace"))
