"""Reads linked issues and failing checks from GitHub."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import AliasPath, Field

from reviewd.forges.background import BackgroundReader, IssueJson, IssueReference
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.github.reader import GitHub
from reviewd.records.background import FailingCheck, LinkedIssue

_FAILED = ("failure", "error", "timed_out", "startup_failure")


class _Run(ForgeJson):
    """A workflow run, one of its jobs, or another app's check run."""

    id: int = 0
    name: str = ""
    path: str = ""
    event: str = ""
    conclusion: str = ""
    html_url: str = ""
    app: str = Field("", validation_alias=AliasPath("app", "slug"))
    output: dict[str, Any] = {}


class _Status(ForgeJson):
    context: str
    state: str
    description: str = ""
    target_url: str = ""


class _Page(ForgeJson):
    """The first page of any of these lists."""

    workflow_runs: list[_Run] = []
    jobs: list[_Run] = []
    check_runs: list[_Run] = []
    statuses: list[_Status] = []


class GitHubBackground(BackgroundReader[GitHub]):
    def issue(self, reference: IssueReference) -> LinkedIssue | None:
        issue = self.client.get(IssueJson, f"{self.forge.rest}/repos/{reference.repo}/issues/{reference.number}")
        return issue.as_linked(self.label(reference))

    def failing_checks(self) -> Iterator[FailingCheck]:
        head = self.change.head
        with self.noting_failure("GitHub Actions"):
            yield from self._failing_jobs()
        for status in self._page(f"/commits/{head}/status").statuses:
            if status.state in _FAILED:
                yield FailingCheck(name=status.context, url=status.target_url, log=status.description)
        with suppress(RequestRefused):  # A fine-grained token cannot be given the right to read check runs.
            for run in self._page(f"/commits/{head}/check-runs").check_runs:
                if run.conclusion in _FAILED and run.app != "github-actions":
                    output = "\n".join(filter(None, map(run.output.get, ("title", "summary", "text"))))
                    yield FailingCheck(name=run.name, url=run.html_url, log=output)

    @property
    def _repo_route(self) -> str:
        return f"{self.forge.rest}/repos/{self.change.repo.name}"

    def _failing_jobs(self) -> Iterator[FailingCheck]:
        newest_first = self._page("/actions/runs", head_sha=self.change.head).workflow_runs
        latest = {(run.path, run.event): run for run in reversed(newest_first)}
        for run in latest.values():
            is_running = not run.conclusion
            if not is_running and run.conclusion not in _FAILED:
                continue
            workflow = run.name or run.path.rpartition("/")[2]
            jobs = [job for job in self._page(f"/actions/runs/{run.id}/jobs").jobs if job.conclusion in _FAILED]
            if not jobs and not is_running:  # The workflow could not start.
                yield FailingCheck(name=workflow, url=run.html_url)
            for job in jobs:
                log = self.log(f"{self._repo_route}/actions/jobs/{job.id}/logs")
                yield FailingCheck(name=f"{workflow} / {job.name}", url=job.html_url or run.html_url, log=log)

    def _page(self, path: str, **params: str) -> _Page:
        return self.client.get(_Page, f"{self._repo_route}{path}", per_page=100, **params)
