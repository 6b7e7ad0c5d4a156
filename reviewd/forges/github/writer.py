"""Posts to GitHub: the review and all its comments in one request. Each reply takes one of its own."""

import re
import time

from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.github.reader import GitHub
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission
from reviewd.records.change import Change
from reviewd.records.diff import Side

SECONDS_BETWEEN_WRITES = 1.0
"""As GitHub asks of clients."""


class _Posted(ForgeJson):
    html_url: str


class GitHubWriter:
    def __init__(self, forge: GitHub) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        return any(review.state == "PENDING" and review.viewer_did_author for review in self.forge.reviews(change))

    def submit(self, change: Change, submission: Submission) -> str | None:
        client, pull = self.forge.client, f"{self.forge.rest}/repos/{change.repo.name}/pulls/{change.number}"
        for reply in submission.replies:
            client.request("POST", f"{pull}/comments/{reply.thread.comments[0].id}/replies", body={"body": reply.body})
            time.sleep(SECONDS_BETWEEN_WRITES)
        review = {"commit_id": submission.head, "event": submission.call.upper(), "body": submission.body}
        try:
            response = client.request(
                "POST", f"{pull}/reviews", body=review | {"comments": list(map(_comment, submission.comments))}
            )
        except RequestRefused as refusal:
            if refusal.status == 422 and submission.comments and re.search(r"(?i)resolved|diff|hunk", refusal.said):
                # GitHub does not say which comment it means.
                raise CommentsRejected(change.repo.host, {comment.finding for comment in submission.comments}) from None
            raise
        return client.parse(_Posted, response).html_url


def _comment(comment: InlineComment) -> dict[str, object]:
    side = "RIGHT" if comment.side is Side.NEW else "LEFT"
    start = {"start_line": comment.start_line, "start_side": side} if comment.start_line else {}
    return {"path": comment.path, "body": comment.body, "line": comment.line, "side": side, **start}
