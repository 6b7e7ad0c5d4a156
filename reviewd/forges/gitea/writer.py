"""Posts to Gitea: the whole review, replies included, in one request."""

from reviewd.errors import Cause, Failure
from reviewd.forges.gitea.reader import CALLS, Gitea, GiteaReview
from reviewd.forges.writers.interface import Submission
from reviewd.records.change import Change
from reviewd.records.diff import Side

_EVENTS = {call: event for event, call in CALLS.items()}


class GiteaWriter:
    def __init__(self, forge: Gitea) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        return any(
            each.state == "PENDING" and each.user.login == self.forge.login for each in self.forge.reviews(change)
        )

    def submit(self, change: Change, submission: Submission) -> str | None:
        # To reply is to comment on the line that the thread is on.
        comments = [_comment(each.path, each.side, each.line, each.body) for each in submission.comments]
        comments += [
            _comment(each.thread.path, each.thread.side, each.thread.line, each.body) for each in submission.replies
        ]
        event = _EVENTS[submission.call]
        body = {"event": event, "commit_id": submission.head, "body": submission.body, "comments": comments}
        client = self.forge.client
        review = client.parse(
            GiteaReview, client.request("POST", f"/repos/{change.repo.name}/pulls/{change.number}/reviews", body=body)
        )
        if review.state != event:
            message = f"{change.repo.host} stored the review as {review.state.lower()}."
            raise Failure(message, fix=f"Submit it at {change.url}.", cause=Cause.REQUEST_REFUSED)
        return review.html_url


def _comment(path: str | None, side: Side, line: int | None, body: str) -> dict[str, object]:
    return {"path": path, "new_position" if side is Side.NEW else "old_position": line, "body": body}
