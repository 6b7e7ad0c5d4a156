"""Posts to GitHub: the review and all its comments in one request. Each reply and resolution is another."""

import json
import re
import time

from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.github.reader import GitHub
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission, ThreadReply, ThreadResolution
from reviewd.records.change import Change
from reviewd.records.diff import Side

SECONDS_BETWEEN_WRITES = 1.0
"""GitHub's documentation asks clients to wait this long."""


class _Posted(ForgeJson):
    html_url: str


class _MutationError(ForgeJson):
    message: str = ""


class _MutationAnswer(ForgeJson):
    errors: list[_MutationError] = []


class GitHubWriter:
    """Implements `ForgeWriter`."""

    def __init__(self, forge: GitHub) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        return any(review.state == "PENDING" and review.viewer_did_author for review in self.forge.reviews(change))

    def submit(self, change: Change, submission: Submission) -> str | None:
        for reply in submission.replies:
            self._send_reply(change, reply)
            time.sleep(SECONDS_BETWEEN_WRITES)
        for resolution in submission.resolutions:
            self._send_resolution(change, resolution)
            time.sleep(SECONDS_BETWEEN_WRITES)
        if not submission.call:
            return None
        review = {
            "commit_id": submission.head,
            "event": submission.call.upper(),
            "body": submission.body,
            "comments": [_comment(comment) for comment in submission.comments],
        }
        try:
            response = self.forge.client.request("POST", self._route(change, "pulls", "reviews"), body=review)
        except RequestRefused as refusal:
            if refusal.status == 422 and submission.comments and re.search(r"(?i)resolved|diff|hunk", refusal.said):
                # GitHub does not say which comment it means.
                raise CommentsRejected(change.repo.host, {comment.finding for comment in submission.comments}) from None
            raise
        return self.forge.client.parse(_Posted, response).html_url

    def _send_reply(self, change: Change, reply: ThreadReply) -> None:
        if reply.thread.path:
            route = self._route(change, "pulls", f"comments/{reply.thread.comments[0].id}/replies")
        else:
            route = self._route(change, "issues", "comments")
        self.forge.client.request("POST", route, body={"body": reply.body})

    def _send_resolution(self, change: Change, resolution: ThreadResolution) -> None:
        """Only the GraphQL API can do this. It reports a refusal in an answer with status 200."""
        field = "resolveReviewThread" if resolution.resolved else "unresolveReviewThread"
        thread_id = json.dumps(resolution.thread.id)
        mutation = f"mutation {{ {field}(input: {{threadId: {thread_id}}}) {{ thread {{ isResolved }} }} }}"
        response = self.forge.client.request("POST", "/graphql", body={"query": mutation}, repeatable=True)
        if errors := self.forge.client.parse(_MutationAnswer, response).errors:
            message = f"{change.repo.host} did not change the thread on {resolution.thread.path}: {errors[0].message}"
            fix = "It takes write access to the repository's contents. Undo that in the thread to post the rest."
            raise Failure(message, fix=fix, cause=Cause.REQUEST_REFUSED)

    def _route(self, change: Change, collection: str, rest: str) -> str:
        return f"{self.forge.rest}/repos/{change.repo.name}/{collection}/{change.number}/{rest}"


def _comment(comment: InlineComment) -> dict[str, object]:
    side = "RIGHT" if comment.side is Side.NEW else "LEFT"
    start = {"start_line": comment.start_line, "start_side": side} if comment.start_line else {}
    return {"path": comment.path, "body": comment.body, "line": comment.line, "side": side, **start}
