"""The operator's controls on GitHub."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import AliasPath, Field

from reviewd.config.merging import MergeMethod
from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.github import queries
from reviewd.forges.github import writer as posting
from reviewd.forges.github.reader import GitHub
from reviewd.forges.writers.controls.interface import CiResult, Numbered, RepoControls, ReviewVote, WorkflowRun
from reviewd.records.change import Call, Change, CiState

_VOTES = {"APPROVED": Call.APPROVE, "CHANGES_REQUESTED": Call.REQUEST_CHANGES, "DISMISSED": None}
_STATES = {
    "success": CiState.PASSING,
    "": CiState.PENDING,
    "pending": CiState.PENDING,
    "action_required": CiState.PENDING,
    "cancelled": None,
    "stale": None,
}
_IGNORED_CONCLUSIONS = ("skipped", "neutral")
_TESTING_EVENTS = ("push", "pull_request", "pull_request_target", "merge_group")
"""The events whose runs test a commit. Schedules, comments and deployments also start runs on the branch's tip."""
_TO_DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }"


class _Status(ForgeJson):
    context: str
    state: str
    description: str = ""
    updated_at: datetime


class _CheckRun(ForgeJson):
    name: str
    conclusion: str = ""
    completed_at: datetime | None = None
    app: str = Field("", validation_alias=AliasPath("app", "slug"))
    output: dict[str, Any] = {}

    @property
    def detail(self) -> str:
        return "\n".join(filter(None, map(self.output.get, ("title", "summary", "text"))))


class _Merged(ForgeJson):
    sha: str


class _Drafted(ForgeJson):
    draft: bool = Field(
        False, validation_alias=AliasPath("data", "convertPullRequestToDraft", "pullRequest", "isDraft")
    )
    error: str = Field("", validation_alias=AliasPath("errors", 0, "message"))


class GitHubControls(RepoControls):
    """Implements `RepoControls` with GitHub's REST and GraphQL APIs."""

    reader: GitHub
    page_size = {"per_page": 100}
    retry_message = "Base branch was modified"

    @property
    def route(self) -> str:
        return f"{self.reader.rest}/repos/{self.name}"

    def runs_of(self, workflow: str) -> Iterator[WorkflowRun]:
        return self._paged_items(WorkflowRun, f"/actions/workflows/{quote(workflow)}/runs", "workflow_runs")

    def runs_on(self, commit: str) -> list[WorkflowRun]:
        """Returns the latest run of each workflow and event that tests the commit."""
        runs = sorted(super().runs_on(commit), key=lambda run: run.id)
        return list({(run.path, run.event): run for run in runs if run.event in _TESTING_EVENTS}.values())

    def votes(self, change: Change) -> list[ReviewVote]:
        return [
            ReviewVote(
                review.author.login, review.viewer_did_author, _VOTES[review.state], review.head, review.submitted_at
            )
            for review in self.reader.reviews(change)
            if review.state in _VOTES and review.submitted_at
        ]

    def results(self, commit: str) -> list[CiResult]:
        """Actions results come from workflow runs, because one that is queued or could not start has no check runs."""
        statuses = self._paged_items(_Status, f"/commits/{commit}/status", "statuses")
        reported = [
            *((run.workflow, run.conclusion, run.updated_at, "") for run in self.runs_on(commit)),
            *((status.context, status.state, status.updated_at, status.description) for status in statuses),
            *((run.name, run.conclusion, run.completed_at, run.detail) for run in self._third_party_check_runs(commit)),
        ]
        return [
            CiResult(name, _STATES.get(conclusion, CiState.FAILING), at, detail)
            for name, conclusion, at, detail in reported
            if conclusion not in _IGNORED_CONCLUSIONS
        ]

    def merge_commit(self, number: int) -> str | None:
        commit: str | None = (self._pull(number, "mergeCommit { oid }").get("mergeCommit") or {}).get("oid")
        return commit

    def find_pull(self, branch: str, target: str) -> int | None:
        head = f"{self.name.partition('/')[0]}:{branch}"
        pulls = self.reader.client.get(list[Numbered], f"{self.route}/pulls", state="all", head=head, base=target)
        return pulls[0].number if pulls else None

    def to_draft(self, change: Change) -> None:
        client = self.writer.client
        body = {"query": _TO_DRAFT, "variables": {"id": self._pull(change.number, "id").get("id")}}
        answer = client.parse(_Drafted, client.request("POST", "/graphql", body=body))
        if not answer.draft:
            message = f"{self.source.host} did not make {change.label} a draft. {answer.error[:300]}"
            raise Failure(message.strip(), cause=Cause.REQUEST_REFUSED)

    def _merge(self, number: int, head: str, method: MergeMethod) -> str | None:
        response = self._write("PUT", f"/pulls/{number}/merge", {"sha": head, "merge_method": method.value})
        return self.writer.client.parse(_Merged, response).sha

    def _write(self, method: str, path: str, body: dict[str, Any]) -> httpx2.Response:
        response = super()._write(method, path, body)
        time.sleep(posting.SECONDS_BETWEEN_WRITES)
        return response

    def _pull(self, number: int | None, selection: str) -> dict[str, Any]:
        field = queries.repository(self.name, f"pullRequest(number: {number}) {{ {selection} }}")
        return self.reader.graphql.one(field).get("pullRequest") or {}

    def _third_party_check_runs(self, commit: str) -> list[_CheckRun]:
        try:
            runs = list(self._paged_items(_CheckRun, f"/commits/{commit}/check-runs", "check_runs"))
        except RequestRefused as refusal:
            # A fine-grained token cannot be given the right to read them.
            if refusal.status != 403:
                raise
            return []
        return [run for run in runs if run.app != "github-actions"]
