"""The operator's interface to one repository. Gitea follows GitHub's REST routes, so the shared requests are here."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, TypeVar
from urllib.parse import quote

import httpx2

from reviewd import forges
from reviewd.config.merging import MergeMethod
from reviewd.config.sources import Source
from reviewd.errors import Failure
from reviewd.forges import writers
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.hosted import HostedForge
from reviewd.forges.markers import Marker, marker_of
from reviewd.git.mirror import Remote
from reviewd.records.change import Call, Change, CiState

T = TypeVar("T")

MERGE_WAITS = (0.25, 0.5, 1, 2, 4, 8)
"""Seconds between attempts. After a merge, a forge needs a moment to work out whether other pull requests can merge."""

_TIMESTAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")


class RunsHidden(Failure):
    """The token may not read the runs of workflows. Gitea shows them to the repository's owner alone."""


@dataclass(frozen=True)
class ReviewVote:
    """A review that approves or asks for changes."""

    by: str
    by_person: bool
    call: Call | None
    """None once it has been dismissed."""
    head: str
    at: datetime


@dataclass(frozen=True)
class CiResult:
    """The result of one CI check on a commit."""

    name: str
    state: CiState | None
    """None if it was cancelled, as it often is by the next push."""
    at: datetime | None
    detail: str = ""


class WorkflowRun(ForgeJson):
    """A run of a workflow."""

    id: int
    path: str = ""
    event: str = ""
    head_sha: str
    status: str = ""
    conclusion: str = ""
    html_url: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def workflow(self) -> str:
        """The name of the workflow's file."""
        return self.path.partition("@")[0].rpartition("/")[2]

    @property
    def failed(self) -> bool:
        return self.conclusion in ("failure", "timed_out", "startup_failure")


class _Job(ForgeJson):
    id: int
    name: str
    conclusion: str = ""


class _Repository(ForgeJson):
    default_branch: str


class Numbered(ForgeJson):
    number: int


class RepoControls(ABC):
    """Reads one repository with the person's token, and writes to it with the write token."""

    page_size: ClassVar[dict[str, int]]
    """The query parameter that asks for the largest page."""
    retry_message: ClassVar[str]
    """Text in the forge's 405 answer when a merge can be retried shortly. Nothing else distinguishes that case."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.repos[0]
        self.reader = forges.connect_hosted(source)

    @cached_property
    def writer(self) -> HostedForge:
        return writers.connect(self.source).forge

    @property
    def route(self) -> str:
        return f"/repos/{self.name}"

    def remote(self, *, writing: bool = False) -> Remote:
        return Remote(self.reader.repo(self.name).url, (self.writer if writing else self.reader).token.value)

    def close(self) -> None:
        self.reader.close()
        if writer := vars(self).get("writer"):
            writer.close()

    def default_branch(self) -> str:
        return self.reader.client.get(_Repository, self.route).default_branch

    def merge(self, number: int, head: str, method: MergeMethod) -> str | None:
        """Returns the merge commit, if the forge names it. Raises `RequestRefused` (409) if the head has moved."""
        for seconds in MERGE_WAITS:
            try:
                return self._merge(number, head, method)
            except RequestRefused as refusal:
                if refusal.status != 405 or self.retry_message not in refusal.said:
                    raise
            time.sleep(seconds)
        return self._merge(number, head, method)

    def comment(self, number: int, body: str) -> None:
        self._write("POST", f"/issues/{number}/comments", {"body": body})

    def has_comment(self, number: int, marker: Marker) -> bool:
        """Returns whether the pull request has a comment with this marker."""
        threads = self.writer.marked_threads(self.writer.change(self.name, number))
        return any(marker_of(comment) == marker for thread in threads for comment in thread.comments)

    def open_pull(self, branch: str, target: str, title: str, body: str) -> int:
        """Opens a pull request, and returns its number."""
        response = self._write("POST", "/pulls", {"head": branch, "base": target, "title": title, "body": body})
        return self.writer.client.parse(Numbered, response).number

    def dispatch(self, workflow: str, branch: str) -> None:
        self._write("POST", f"/actions/workflows/{quote(workflow)}/dispatches", {"ref": f"refs/heads/{branch}"})

    def runs_on(self, commit: str) -> list[WorkflowRun]:
        return list(self._paged_items(WorkflowRun, "/actions/runs", "workflow_runs", head_sha=commit))

    def logs(self, run: WorkflowRun, *, failed_only: bool = False) -> dict[str, str]:
        """Returns each job's log by its name, without timestamps. Expired logs are left out."""
        logs = {}
        for job in self._paged_items(_Job, f"/actions/runs/{run.id}/jobs", "jobs"):
            if job.conclusion in ("failure", "timed_out") or (job.conclusion == "success" and not failed_only):
                try:
                    response = self.reader.client.request("GET", f"{self.route}/actions/jobs/{job.id}/logs")
                except RequestRefused:
                    continue
                logs[job.name] = _TIMESTAMP.sub("", response.text)
        return logs

    @abstractmethod
    def runs_of(self, workflow: str) -> Iterator[WorkflowRun]:
        """Yields a workflow's runs, newest first."""

    @abstractmethod
    def votes(self, change: Change) -> list[ReviewVote]:
        """Returns the reviews that approve or request changes, oldest first."""

    @abstractmethod
    def results(self, commit: str) -> list[CiResult]:
        """Returns the latest result of each check, leaving out skipped ones."""

    @abstractmethod
    def merge_commit(self, number: int) -> str | None:
        """Returns the commit that merged a pull request, or None if it is not merged."""

    @abstractmethod
    def find_pull(self, branch: str, target: str) -> int | None:
        """Returns the number of the pull request from this branch, in any state, or None."""

    @abstractmethod
    def to_draft(self, change: Change) -> None: ...

    @abstractmethod
    def _merge(self, number: int, head: str, method: MergeMethod) -> str | None: ...

    def _write(self, method: str, path: str, body: dict[str, Any]) -> httpx2.Response:
        return self.writer.client.request(method, f"{self.route}{path}", body=body)

    def _paged_items(self, kind: type[T], path: str, field: str, **params: str) -> Iterator[T]:
        """Yields every item of a paged list that is wrapped with its count.

        There are none if Actions is switched off.
        """
        client = self.reader.client
        seen = 0
        for page in count(1):
            try:
                answer = client.get(dict[str, Any], f"{self.route}{path}", **params, **self.page_size, page=page)
            except RequestRefused as refusal:
                if not path.startswith("/actions/") or refusal.status not in (403, 404) or page > 1:
                    raise
                if refusal.status == 403:
                    raise RunsHidden(refusal.message, fix=refusal.fix, cause=refusal.cause) from None
                return
            items = answer.get(field) or []
            yield from (client.validate(kind, item) for item in items)
            seen += len(items)
            if not items or seen >= answer.get("total_count", 0):
                return
            client.check_page(page)
