"""Posts to GitLab: the comments as drafts that are published together, then the replies and the body as notes."""

from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.client import ForgeJson, RequestRefused
from reviewd.forges.gitlab.reader import DiffRefs, GitLab, MergeRequest, route
from reviewd.forges.markers import Marker, marked_comments
from reviewd.forges.writers.interface import CommentsRejected, InlineComment, Submission
from reviewd.records.change import Call, Change
from reviewd.records.diff import Side


class _Draft(ForgeJson):
    id: int
    note: str = ""


class _Note(ForgeJson):
    id: int


class _Approvals(ForgeJson):
    user_has_approved: bool = False


class GitLabWriter:
    def __init__(self, forge: GitLab) -> None:
        self.forge = forge

    def has_pending(self, change: Change) -> bool:
        return any(not Marker.of(draft.note) for draft in self._drafts(change))

    def submit(self, change: Change, submission: Submission) -> str | None:
        self._write_drafts(change, submission)
        self._vote(change, submission)
        self._publish(change, submission)
        for reply in submission.replies:  # Published as a draft, a reply would reopen a thread that is resolved.
            self._note(f"{_route(change)}/discussions/{reply.thread.id}", reply.body)
        return f"{change.url}#note_{self._note(_route(change), submission.body)}"

    def _note(self, under: str, body: str) -> int:
        client = self.forge.client
        return client.parse(_Note, client.request("POST", f"{under}/notes", body={"body": body})).id

    def _drafts(self, change: Change) -> list[_Draft]:
        return self.forge.client.get(list[_Draft], f"{_route(change)}/draft_notes")

    def _write_drafts(self, change: Change, submission: Submission) -> None:
        """Drafts that an earlier attempt left are kept if they are still wanted, so that each attempt gets further."""
        refs = self.forge.client.get(MergeRequest, _route(change)).diff_refs
        if refs.head_sha != submission.head:
            message = f"{change.repo.host} does not have the diff of {submission.head[:7]} ready."
            raise Pause(message, fix="Try again in a moment.", cause=Cause.FORGE_DOWN)
        wanted = {each.body: _position(each, refs) for each in submission.comments}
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
            if not _may_not_approve(refusal):
                raise
            message = f"{change.repo.host} does not let you approve {change.label}."
            raise Failure(message, fix="Post it as a comment.", cause=Cause.REQUEST_REFUSED) from None

    def _publish(self, change: Change, submission: Submission) -> None:
        if submission.call is Call.APPROVE and not submission.comments:
            return
        if self.has_pending(change):
            raise Failure(f"You have begun a review of your own at {change.url}.", fix="Submit or discard it there.")
        state = {Call.COMMENT: "reviewed", Call.REQUEST_CHANGES: "requested_changes"}.get(submission.call)
        self.forge.client.request(
            "POST", f"{_route(change)}/draft_notes/bulk_publish", body={"reviewer_state": state} if state else {}
        )
        # A draft whose line GitLab cannot find is thrown away, and the answer does not say so.
        published = {marked.marker for marked in marked_comments(self.forge.marked_threads(change))}
        if lost := {each.finding for each in submission.comments if Marker.of(each.body) not in published}:
            raise CommentsRejected(change.repo.host, lost)


def _route(change: Change) -> str:
    return route(change.repo.name, change.number)


def _may_not_approve(refusal: Failure) -> bool:
    """403 for too low a role, and 401, although the token has just worked, for a rule of the project's."""
    if isinstance(refusal, RequestRefused):
        return refusal.status == 403 and "insufficient_scope" not in refusal.said
    return refusal.cause is Cause.BAD_TOKEN


def _position(comment: InlineComment, refs: DiffRefs) -> dict[str, object]:
    """An added line has only a new number, a removed one only an old number, and any other needs both."""
    lines = (
        {"new_line": comment.line, "old_line": comment.old_line}
        if comment.side is Side.NEW
        else {"old_line": comment.line}
    )
    paths = {"position_type": "text", "new_path": comment.path, "old_path": comment.old_path}
    return {**refs.model_dump(), **paths, **{name: line for name, line in lines.items() if line}}
