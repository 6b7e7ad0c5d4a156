"""Posts to Gitea. The review and all its comments are one request."""

from reviewd.errors import Cause, Failure
from reviewd.forges.client import RequestRefused
from reviewd.forges.gitea.reader import CALLS, Gitea, GiteaReview
from reviewd.forges.writers.interface import Submission, ThreadReply
from reviewd.records.change import Call, Change
from reviewd.records.diff import Side

_EVENTS = {call: event for event, call in CALLS.items()}


class GiteaWriter:
    """Implements `ForgeWriter`."""

    def __init__(self, forge: Gitea) -> None:
        self.forge = forge
        self._has_reply_route = True

    def has_pending(self, change: Change) -> bool:
        reviews = self.forge.reviews(change)
        return any(review.state == "PENDING" and review.user.login == self.forge.login for review in reviews)

    def submit(self, change: Change, submission: Submission) -> str | None:
        comments = [_comment(new.path, new.side, new.line, new.body) for new in submission.comments]
        for reply in submission.replies:
            # Where there is no route for replies, a comment joins the thread that is on its line.
            if not self._send_reply(change, reply):
                comments.append(_comment(reply.thread.path, reply.thread.side, reply.thread.line, reply.body))
        if not submission.call:
            url = self._send_review(change, submission, comments) if comments else None
            self._send_resolutions(change, submission)
            return url
        self._send_resolutions(change, submission)
        return self._send_review(change, submission, comments)

    def _send_reply(self, change: Change, reply: ThreadReply) -> bool:
        """Returns False if this server has no route for it. Gitea 1.25 has none."""
        repo = f"/repos/{change.repo.name}"
        if not reply.thread.path:
            self.forge.client.request("POST", f"{repo}/issues/{change.number}/comments", body={"body": reply.body})
            return True
        if self._has_reply_route:
            route = f"{repo}/pulls/{change.number}/comments/{reply.thread.id}/replies"
            try:
                self.forge.client.request("POST", route, body={"body": reply.body})
            except RequestRefused as refusal:
                if refusal.status not in (404, 405):
                    raise
                self._has_reply_route = False
        return self._has_reply_route

    def _send_resolutions(self, change: Change, submission: Submission) -> None:
        for resolution in submission.resolutions:
            verb = "resolve" if resolution.resolved else "unresolve"
            self.forge.client.request("POST", f"/repos/{change.repo.name}/pulls/comments/{resolution.thread.id}/{verb}")

    def _send_review(self, change: Change, submission: Submission, comments: list[dict[str, object]]) -> str | None:
        event = _EVENTS[submission.call or Call.COMMENT]
        body = {"event": event, "commit_id": submission.head, "body": submission.body, "comments": comments}
        response = self.forge.client.request(
            "POST", f"/repos/{change.repo.name}/pulls/{change.number}/reviews", body=body
        )
        review = self.forge.client.parse(GiteaReview, response)
        if review.state != event:
            message = f"{change.repo.host} stored the review as {review.state.lower()}."
            raise Failure(message, fix=f"Submit it at {change.url}.", cause=Cause.REQUEST_REFUSED)
        return review.html_url


def _comment(path: str | None, side: Side, line: int | None, body: str) -> dict[str, object]:
    return {"path": path, "new_position" if side is Side.NEW else "old_position": line, "body": body}
