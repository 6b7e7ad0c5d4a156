"""Posts to GitLab: the comments as drafts that are published together, then the replies and the body as notes."""

from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.gitlab.reader import DiffRefs, GitLab, MergeRequest, route
from reviewd.forges.markers import Marker, marked_comments
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission
from reviewd.records.change import Call, Change, Thread
from reviewd.records.diff import Side


class _Draft(ForgeJson):
    id: int
    note: str = ""


class _Note(ForgeJson):
    id: int


class _Approvals(ForgeJson):
    user_has_approved: bool = False


class GitLabWriter:
    """Implements `ForgeWriter`."""

    def __init__(self, forge: GitLab) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        return any(not Marker.of(draft.note) for draft in self._drafts(change))

    def submit(self, change: Change, submission: Submission) -> str | None:
        if submission.call:
            self._write_drafts(change, submission)
            self._vote(change, submission)
            self._publish(change, submission, submission.call)
        # Replies are not drafts, because publishing a draft reopens a resolved thread.
        for reply in submission.replies:
            parent = _thread_route(change, reply.thread) if reply.thread.path else _route(change)
            self._send_note(parent, reply.body)
        for resolution in submission.resolutions:
            body = {"resolved": resolution.resolved}
            self.forge.client.request("PUT", _thread_route(change, resolution.thread), body=body)
        if not submission.call:
            return None
        return f"{change.url}#note_{self._send_note(_route(change), submission.body)}"

    def _send_note(self, parent: str, body: str) -> int:
        """Returns the new note's id."""
        response = self.forge.client.request("POST", f"{parent}/notes", body={"body": body})
        return self.forge.client.parse(_Note, response).id

    def _drafts(self, change: Change) -> list[_Draft]:
        return self.forge.client.get(list[_Draft], f"{_route(change)}/draft_notes")

    def _write_drafts(self, change: Change, submission: Submission) -> None:
        """Drafts that an earlier attempt left are kept if they are still wanted, so that each attempt gets further."""
        refs = self.forge.client.get(MergeRequest, _route(change)).diff_refs
        if refs.head_sha != submission.head:
            message = f"{change.repo.host} does not have the diff of {submission.head[:7]} ready."
            raise Pause(message, fix="Try again in a moment.", cause=Cause.FORGE_DOWN)
        wanted = {comment.body: _position(comment, refs) for comment in submission.comments}
        for draft in self._drafts(change):
            if Marker.of(draft.note) and wanted.pop(draft.note, None) is None:
                self.forge.client.request("DELETE", f"{_route(change)}/draft_notes/{draft.id}")
        for note, position in wanted.items():
            self.forge.client.request(
                "POST", f"{_route(change)}/draft_notes", body={"note": note, "position": position}
            )

    def _vote(self, change: Change, submission: Submission) -> None:
        if submission.call is Call.COMMENT:
            return
        approved = self.forge.client.get(_Approvals, f"{_route(change)}/approvals").user_has_approved
        if approved == (submission.call is Call.APPROVE):
            return
        try:
            self.forge.client.request(
                "POST", f"{_route(change)}/{'unapprove' if approved else 'approve'}", body={"sha": submission.head}
            )
        except Failure as refusal:
            if not _is_approval_forbidden(refusal):
                raise
            message = f"{change.repo.host} does not let you approve {change.label}."
            raise Failure(message, fix="Post it as a comment.", cause=Cause.REQUEST_REFUSED) from None

    def _publish(self, change: Change, submission: Submission, call: Call) -> None:
        if call is Call.APPROVE and not submission.comments:
            return
        if self.has_pending(change):
            raise Failure(f"You have begun a review of your own at {change.url}.", fix="Submit or discard it there.")
        state = {Call.COMMENT: "reviewed", Call.REQUEST_CHANGES: "requested_changes"}.get(call)
        self.forge.client.request(
            "POST", f"{_route(change)}/draft_notes/bulk_publish", body={"reviewer_state": state} if state else {}
        )
        # A draft whose line GitLab cannot find is thrown away, and the answer does not say so.
        published = {marked.marker for marked in marked_comments(self.forge.marked_threads(change))}
        if lost := {sent.finding for sent in submission.comments if Marker.of(sent.body) not in published}:
            raise CommentsRejected(change.repo.host, lost)


def _route(change: Change) -> str:
    return route(change.repo.name, change.number)


def _thread_route(change: Change, thread: Thread) -> str:
    return f"{_route(change)}/discussions/{thread.id}"


def _is_approval_forbidden(refusal: Failure) -> bool:
    """GitLab answers 403 if the person's role is too low, and 401 if a rule of the project forbids the approval."""
    if isinstance(refusal, RequestRefused):
        return refusal.status == 403 and "insufficient_scope" not in refusal.said
    return refusal.cause is Cause.BAD_TOKEN


def _position(comment: InlineComment, refs: DiffRefs) -> dict[str, object]:
    """An added line has only a new number, a removed one only an old number, and any other needs both."""
    if comment.side is Side.NEW:
        lines = {"new_line": comment.line, "old_line": comment.old_line}
    else:
        lines = {"old_line": comment.line}
    paths = {"position_type": "text", "new_path": comment.path, "old_path": comment.old_path}
    return {**refs.model_dump(), **paths, **{name: line for name, line in lines.items() if line}}
