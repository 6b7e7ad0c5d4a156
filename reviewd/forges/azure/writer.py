"""Posts to Azure DevOps, which has no batch: a thread for each comment, the replies, the vote, and last the body."""

from pydantic import AliasPath, Field

from reviewd.errors import Failure
from reviewd.forges.azure.answers import AzurePull, AzureReviewer
from reviewd.forges.azure.reader import Azure, route
from reviewd.forges.client import CamelCaseJson
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission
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
    def __init__(self, forge: Azure) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        """Comments there are public at once."""
        return False

    def submit(self, change: Change, submission: Submission) -> str | None:
        self._open_threads(change, submission)
        for reply in submission.replies:
            parent = int(reply.thread.comments[0].id.rpartition("-")[2])
            self._post(change, f"threads/{reply.thread.id}/comments", _comment(reply.body, parent))
        if submission.call in _VOTES:
            self._vote(change, submission)
        return f"{change.url}?discussionId={self._post(change, 'threads', {'comments': [_comment(submission.body)]})}"

    def _open_threads(self, change: Change, submission: Submission) -> None:
        iteration = self._iteration(change, submission.head)
        tracking = self._tracking_ids(change, iteration) if submission.comments else {}
        if lost := {comment.finding for comment in submission.comments if comment.path not in tracking}:
            raise CommentsRejected(change.repo.host, lost)
        # Naming one iteration twice compares it with the merge base.
        compared = {"firstComparingIteration": iteration, "secondComparingIteration": iteration}
        for comment in submission.comments:
            context = {"changeTrackingId": tracking[comment.path], "iterationContext": compared}
            thread = {"status": "active", "threadContext": _place(comment), "pullRequestThreadContext": context}
            self._post(change, "threads", {"comments": [_comment(comment.body)], **thread})

    def _vote(self, change: Change, submission: Submission) -> None:
        # The call replaces the whole entry: without this, voting would make a required reviewer optional.
        reviewers = self.forge.client.get(AzurePull, _route(change)).reviewers
        own = next((each for each in reviewers if each.id == self.forge.person), AzureReviewer())
        self._iteration(change, submission.head)  # A vote names no commit, and the comments have taken time.
        vote = {"id": self.forge.person, "vote": _VOTES[submission.call], "isRequired": own.is_required}
        if submission.call is Call.APPROVE and own.vote == vote["vote"]:
            vote["isReapprove"] = True  # A vote that has not changed is ignored, and would not count for the new head.
        self.forge.client.request("PUT", f"{_route(change)}/reviewers/{self.forge.person}", body=vote)

    def _iteration(self, change: Change, head: str) -> int:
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
            ids |= {
                (each.path or each.original_path).removeprefix("/"): each.change_tracking_id
                for each in page.change_entries
            }
            if page.next_skip <= skip:
                return ids
            skip = page.next_skip

    def _post(self, change: Change, path: str, body: dict[str, object]) -> int:
        return self.forge.client.parse(
            _Posted, self.forge.client.request("POST", f"{_route(change)}/{path}", body=body)
        ).id


def _route(change: Change) -> str:
    return route(change.repo.name, change.number)


def _comment(text: str, parent: int = 0) -> dict[str, object]:
    return {"parentCommentId": parent, "content": text, "commentType": "text"}


def _place(comment: InlineComment) -> dict[str, object]:
    side = "right" if comment.side is Side.NEW else "left"
    start, end = ({"line": line, "offset": 1} for line in (comment.start_line or comment.line, comment.line))
    return {"filePath": f"/{comment.path}", f"{side}FileStart": start, f"{side}FileEnd": end}
