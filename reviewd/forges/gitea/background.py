"""Reads linked issues and failing checks from Gitea."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urljoin

from reviewd.forges.background import BackgroundReader, IssueJson, IssueReference
from reviewd.forges.client import ForgeJson
from reviewd.forges.gitea.reader import Gitea
from reviewd.records.background import FailingCheck, LinkedIssue


class _Status(ForgeJson):
    context: str = ""
    status: str = ""
    description: str = ""
    target_url: str = ""


class _Run(ForgeJson):
    """A run of Gitea Actions, or one of its jobs."""

    id: int
    name: str = ""
    conclusion: str = ""


class _Page(ForgeJson):
    """The first page of any of these lists."""

    statuses: list[_Status] = []
    workflow_runs: list[_Run] = []
    jobs: list[_Run] = []


class GiteaBackground(BackgroundReader[Gitea]):
    def issue(self, reference: IssueReference) -> LinkedIssue | None:
        issue = self.client.get(IssueJson, f"/repos/{reference.repo}/issues/{reference.number}")
        return issue.as_linked(self.label(reference))

    def failing_checks(self) -> Iterator[FailingCheck]:
        for status in self._page(f"/commits/{self.change.head}/status").statuses:
            if status.status in ("failure", "error"):
                url = status.target_url
                if url.startswith("/"):  # Gitea Actions gives only the path.
                    url = urljoin(self.forge.source.address, url)
                yield FailingCheck(name=status.context, url=url, log=self._job_log(status) or status.description)

    def _job_log(self, status: _Status) -> str:
        """Gitea Actions names its statuses `workflow / job (event)`. Other CI services keep their logs elsewhere."""
        if "/actions/runs/" not in status.target_url:
            return ""
        job = next((job for job in self._failed_jobs if f" / {job.name} (" in status.context), None)
        return self.log(f"/repos/{self.change.repo.name}/actions/jobs/{job.id}/logs") if job else ""

    @cached_property
    def _failed_jobs(self) -> list[_Run]:
        jobs = []
        with self.noting_failure("Gitea Actions"):
            for run in self._page("/actions/runs", head_sha=self.change.head).workflow_runs:
                if run.conclusion != "success":
                    jobs += self._page(f"/actions/runs/{run.id}/jobs").jobs
        return [job for job in jobs if job.conclusion == "failure"]

    def _page(self, path: str, **params: str) -> _Page:
        return self.client.get(_Page, f"/repos/{self.change.repo.name}{path}", limit=50, **params)
