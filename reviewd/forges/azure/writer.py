"""Posts to Azure DevOps, in one request for each comment, reply and resolution, then the vote, and last the body."""

from pydantic import AliasPath, Field

from reviewd.errors import Failure
from reviewd.forges.azure.answers import AzurePull, AzureReviewer
from reviewd.forges.azure.reader import Azure, route
from reviewd.forges.client import CamelCaseJson
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission, ThreadReply
from reviewd.records.change import Call, Change
from reviewd.records.diff import Side

_VOTES = {Call.APPROVE: 10, Call.REQUEST_CHANGES: -5}
"""-5 is "wait for author"; -10 would reject the change outright."""


class _Entry(CamelCaseJson):
    change_tracking_id: int
    path: str | None = Field(None, validation_alias=AliasPath("item", "path"))
    original_path: str = ""


class _Entries(CamelCaseJson):
    change_entries: list[_Entry] = []
    next_skip: int = 0


class _Posted(CamelCaseJson):
    id: int


class AzureWriter:
    """Implements `ForgeWriter`."""

    def __init__(self, forge: Azure) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        """Azure DevOps has no pending reviews: a comment is public at once."""
        return False

    def submit(self, change: Change, submission: Submission) -> str | None:
        if submission.call:
            self._open_threads(change, submission)
        for reply in submission.replies:
            self._send_reply(change, reply)
        for resolution in submission.resolutions:
            body = {"status": "fixed" if resolution.resolved else "active"}
            self.forge.client.request("PATCH", f"{_route(change)}/threads/{resolution.thread.id}", body=body)
        if not submission.call:
            return None
        if submission.call in _VOTES:
            self._vote(change, submission.head, submission.call)
        thread_id = self._post(change, "threads", {"comments": [_comment(submission.body)]})
        return f"{change.url}?discussionId={thread_id}"

    def _send_reply(self, change: Change, reply: ThreadReply) -> None:
        if reply.thread.path:
            parent = int(reply.thread.comments[0].id.rpartition("-")[2])
            self._post(change, f"threads/{reply.thread.id}/comments", _comment(reply.body, parent))
        else:
            self._post(change, "threads", {"comments": [_comment(reply.body)]})

    def _open_threads(self, change: Change, submission: Submission) -> None:
        iteration = self._latest_iteration(change, submission.head)
        tracking = self._tracking_ids(change, iteration) if submission.comments else {}
        if lost := {comment.finding for comment in submission.comments if comment.path not in tracking}:
            raise CommentsRejected(change.repo.host, lost)
        # Naming one iteration twice compares it with the merge base.
        compared = {"firstComparingIteration": iteration, "secondComparingIteration": iteration}
        for comment in submission.comments:
            context = {"changeTrackingId": tracking[comment.path], "iterationContext": compared}
            thread = {"status": "active", "threadContext": _place(comment), "pullRequestThreadContext": context}
            self._post(change, "threads", {"comments": [_comment(comment.body)], **thread})

    def _vote(self, change: Change, head: str, call: Call) -> None:
        # The call replaces the whole entry: without this, voting would make a required reviewer optional.
        reviewers = self.forge.client.get(AzurePull, _route(change)).reviewers
        own = next((reviewer for reviewer in reviewers if reviewer.id == self.forge.person), AzureReviewer())
        self._latest_iteration(change, head)  # A vote names no commit, so the head is checked once more.
        vote = {"id": self.forge.person, "vote": _VOTES[call], "isRequired": own.is_required}
        if call is Call.APPROVE and own.vote == vote["vote"]:
            vote["isReapprove"] = True  # A vote that has not changed is ignored, and would not count for the new head.
        self.forge.client.request("PUT", f"{_route(change)}/reviewers/{self.forge.person}", body=vote)

    def _latest_iteration(self, change: Change, head: str) -> int:
        """Returns the id of the last push. Raises a `Failure` if that is not of `head`."""
        latest = self.forge.iterations(change.repo.name, change.number)[-1:]
        if not latest or latest[0].head != head:
            raise Failure(f"The head of {change.label} is no longer {head[:7]}, so no vote was cast.")
        return latest[0].id

    def _tracking_ids(self, change: Change, iteration: int) -> dict[str, int]:
        ids: dict[str, int] = {}
        skip = 0
        while True:
            path = f"{_route(change)}/iterations/{iteration}/changes"
            page = self.forge.client.get(_Entries, path, **{"$top": 2000, "$skip": skip})
            for entry in page.change_entries:
                ids[(entry.path or entry.original_path).removeprefix("/")] = entry.change_tracking_id
            if page.next_skip <= skip:
                return ids
            skip = page.next_skip

    def _post(self, change: Change, path: str, body: dict[str, object]) -> int:
        response = self.forge.client.request("POST", f"{_route(change)}/{path}", body=body)
        return self.forge.client.parse(_Posted, response).id


def _route(change: Change) -> str:
    return route(change.repo.name, change.number)


def _comment(text: str, parent: int = 0) -> dict[str, object]:
    return {"parentCommentId": parent, "content": text, "commentType": "text"}


def _place(comment: InlineComment) -> dict[str, object]:
    side = "right" if comment.side is Side.NEW else "left"
    # A suggestion replaces exactly the selected characters. Offsets start at 1, and count UTF-16 code units.
    last_line_length = len((comment.suggests_for or "").encode("utf-16-le")) // 2
    start = {"line": comment.start_line or comment.line, "offset": 1}
    end = {"line": comment.line, "offset": last_line_length + 1}
    return {"filePath": f"/{comment.path}", f"{side}FileStart": start, f"{side}FileEnd": end}
