"""The operator's controls on Gitea."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from urllib.parse import quote

from reviewd.config.merging import MergeMethod
from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.gitea.reader import CALLS, Gitea, GiteaReview
from reviewd.forges.writers.controls.interface import CiResult, Numbered, RepoControls, ReviewVote, WorkflowRun
from reviewd.records.change import Change, CiState

MAX_RUNS = 200
"""Gitea cannot list one workflow's runs, so this many of the repository's latest are searched."""

_STATES = {"success": CiState.PASSING, "pending": CiState.PENDING}


class _Review(GiteaReview):
    dismissed: bool = False


class _Pull(ForgeJson):
    draft: bool = False
    merged: bool = False
    merge_commit_sha: str | None = None


class _Status(ForgeJson):
    id: int
    context: str = ""
    status: str
    description: str = ""
    updated_at: datetime

    @property
    def state(self) -> CiState | None:
        """The check's state. Gitea marks a cancelled Actions run as failed, and only the description differs."""
        return None if self.description == "Has been cancelled" else _STATES.get(self.status, CiState.FAILING)


class GiteaControls(RepoControls):
    """Implements `RepoControls` with Gitea's REST API."""

    reader: Gitea
    page_size = {"limit": 50}
    retry_message = "try again later"

    def runs_of(self, workflow: str) -> Iterator[WorkflowRun]:
        latest = islice(self._paged_items(WorkflowRun, "/actions/runs", "workflow_runs"), MAX_RUNS)
        return (run for run in latest if run.workflow == workflow)

    def votes(self, change: Change) -> list[ReviewVote]:
        reviews = self.reader.client.pages(_Review, f"{self.route}/pulls/{change.number}/reviews", **self.page_size)
        return [
            ReviewVote(
                by=review.user.login,
                by_person=review.user.login == self.reader.login,
                call=None if review.dismissed else CALLS[review.state],
                head=review.commit_id,
                at=review.submitted_at,
            )
            for review in sorted(reviews, key=lambda review: (review.submitted_at, int(review.id)))
            if review.state in ("APPROVED", "REQUEST_CHANGES")
        ]

    def results(self, commit: str) -> list[CiResult]:
        statuses = self.reader.client.pages(_Status, f"{self.route}/statuses/{commit}", **self.page_size)
        latest = {status.context: status for status in sorted(statuses, key=lambda status: status.id)}
        return [
            CiResult(name, status.state, status.updated_at, status.description)
            for name, status in latest.items()
            if status.status != "skipped"
        ]

    def merge_commit(self, number: int) -> str | None:
        pull = self.reader.client.get(_Pull, f"{self.route}/pulls/{number}")
        return pull.merge_commit_sha if pull.merged else None

    def find_pull(self, branch: str, target: str) -> int | None:
        try:
            return self.reader.client.get(Numbered, f"{self.route}/pulls/{quote(target, '')}/{quote(branch)}").number
        except RequestRefused as refusal:
            if refusal.status != 404:
                raise
            return None

    def to_draft(self, change: Change) -> None:
        """Prefixes the title with `WIP:`, which is how Gitea marks a draft."""
        response = self._write("PATCH", f"/pulls/{change.number}", {"title": f"WIP: {change.title}"})
        if not self.writer.client.parse(_Pull, response).draft:
            raise Failure(f"{self.source.host} does not take `WIP:` to mean a draft.", cause=Cause.REQUEST_REFUSED)

    def _merge(self, number: int, head: str, method: MergeMethod) -> str | None:
        self._write("POST", f"/pulls/{number}/merge", {"Do": method.value, "head_commit_id": head})
        return None
