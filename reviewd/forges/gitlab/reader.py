"""Reads GitLab through its REST API."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from urllib.parse import quote

from pydantic import AliasPath, Field

from reviewd.forges.client import ForgeClient, ForgeJson, total
from reviewd.forges.hosted import conversation, looks_like_bot
from reviewd.forges.interface import OwnReview
from reviewd.forges.memory import stamp_of
from reviewd.forges.own_reviews import Push, TimedVote, gather, has_reviewed
from reviewd.forges.rest import ListedChange, RestForge
from reviewd.records.change import (
    Call,
    Change,
    ChangeState,
    CiState,
    Comment,
    Repo,
    RequestedFrom,
    Thread,
    ThreadOrigin,
)
from reviewd.records.diff import Side

_STATES = {"merged": ChangeState.MERGED, "closed": ChangeState.CLOSED}
"""The others are `opened`, and `locked` while a merge is under way."""
_CI = {"success": CiState.PASSING, "failed": CiState.FAILING, "canceled": None, "skipped": None, None: None}
"""Every other status means that the pipeline has not finished."""
_VOTES = {"approved this merge request": Call.APPROVE, "requested changes": Call.REQUEST_CHANGES}
"""The text of the system note for each vote. The API gives the time of a vote only there."""
_AWAITED = ("unreviewed", "review_started", "unapproved")
"""The states of a reviewer whose review is still wanted. The last follows a push that has reset their approval."""
_PAGE = 100


class _User(ForgeJson):
    username: str = ""


class _Project(ForgeJson):
    path_with_namespace: str


class _Group(ForgeJson):
    full_path: str


class DiffRefs(ForgeJson):
    base_sha: str | None = None
    start_sha: str | None = None
    head_sha: str | None = None


class MergeRequest(ForgeJson):
    """In a list it lacks `diff_refs` and the pipeline."""

    iid: int
    project_id: int
    title: str
    description: str = ""
    state: str
    draft: bool = False
    work_in_progress: bool = False
    author: _User = _User()
    reviewers: list[_User] = []
    source_branch: str
    target_branch: str
    source_project_id: int | None = None
    sha: str = ""
    diff_refs: DiffRefs = DiffRefs()
    labels: list[str] = []
    pipeline: str | None = Field(None, validation_alias=AliasPath("head_pipeline", "status"))
    reference: str = Field("", validation_alias=AliasPath("references", "full"))
    user_notes_count: int = 0
    created_at: datetime
    updated_at: datetime
    merged_at: datetime | None = None
    closed_at: datetime | None = None

    @property
    def repo_name(self) -> str:
        return self.reference.rpartition("!")[0]

    @property
    def ci(self) -> CiState | None:
        return _CI.get(self.pipeline, CiState.PENDING)


class _Reviewer(ForgeJson):
    user: _User
    state: str


class _Position(ForgeJson):
    head_sha: str | None = None
    """GitLab moves a thread to each new head for as long as its line is unchanged."""
    new_path: str | None = None
    old_path: str | None = None
    new_line: int | None = None
    old_line: int | None = None


class _Note(ForgeJson):
    id: str
    body: str = ""
    author: _User = _User()
    created_at: datetime
    system: bool = False
    resolvable: bool = False
    resolved: bool = False
    position: _Position | None = None


class _Discussion(ForgeJson):
    id: str
    notes: list[_Note] = []


class _Version(ForgeJson):
    head_commit_sha: str = ""
    created_at: datetime


def route(name: str, number: int | None = None) -> str:
    """Returns the API path of a project, or of one of its merge requests."""
    return f"/projects/{quote(name, safe='')}" + (f"/merge_requests/{number}" if number else "")


class GitLab(RestForge):
    head_ref = "refs/merge-requests/{}/head"

    @cached_property
    def login(self) -> str | None:
        """The person's login, or None without a token."""
        return self.client.get(_User, "/user").username if self.token.value else None

    def change(self, name: str, number: int) -> Change:
        request = self.client.get(MergeRequest, route(name, number))
        repo = self.repo(request.repo_name or name)
        state = _STATES.get(request.state, ChangeState.OPEN)
        discussions = self._discussions(repo.name, number)
        votes = self._votes(discussions)
        threads = self._threads(discussions)
        return Change(
            key=f"{repo.key}#{number}",
            repo=repo,
            number=number,
            url=f"{self.source.address}/{repo.name}/-/merge_requests/{number}",
            title=request.title,
            description=request.description,
            author=request.author.username,
            branch=request.source_branch,
            target=request.target_branch,
            head=request.sha,
            fork_point=request.diff_refs.base_sha if state is ChangeState.MERGED else None,
            state=state,
            draft=request.draft or request.work_in_progress,
            by_bot=_is_bot(request.author.username),
            by_person=request.author.username == self.login,
            from_fork=request.source_project_id != request.project_id,
            labels=request.labels,
            asked=self._asked(repo, request) if state is ChangeState.OPEN else None,
            reviewed_by_person=has_reviewed(threads, votes),
            ci=request.ci if state is ChangeState.OPEN else None,
            comments=len(votes) + sum(len(thread.comments) for thread in threads),
            created_at=request.created_at,
            updated_at=request.updated_at,
            closed_at=request.merged_at or request.closed_at,
        )

    def owner_names(self, repo: Repo) -> list[str]:
        groups = self.client.pages(_Group, "/groups", min_access_level=10, per_page=_PAGE)  # 10 is a guest.
        return [f"@{self.login}", *(f"@{group.full_path}" for group in groups)]

    def marked_threads(self, change: Change) -> list[Thread]:
        return self._threads(self._discussions(change.repo.name, change.number))

    def own_reviews(self, change: Change) -> list[OwnReview]:
        if not (discussions := self._discussions(change.repo.name, change.number)):
            return []
        versions = self.client.pages(_Version, f"{route(change.repo.name, change.number)}/versions", per_page=_PAGE)
        pushes = [Push(version.created_at, version.head_commit_sha) for version in versions]
        return gather(change, self._threads(discussions), self._votes(discussions), pushes)

    def _client(self) -> ForgeClient:
        # Not `PRIVATE-TOKEN`, which a redirect would carry to another host.
        headers = {"Authorization": f"Bearer {self.token.value}"} if self.token.value else {}
        return ForgeClient(self.source.host, f"{self.source.address}/api/v4", self.token, headers)

    def _list_open(self, name: str) -> list[ListedChange]:
        requests = self._list(name, state="opened", order_by="created_at", sort="asc")
        return [self._listed(name, request) for request in requests]

    def _list_merged(self, name: str) -> list[ListedChange]:
        # Older servers cannot sort by the time of the merge.
        requests = list(islice(self._list(name, state="merged", order_by="updated_at", sort="desc"), _PAGE))
        requests.sort(key=lambda request: (request.merged_at or request.updated_at, request.iid), reverse=True)
        return [self._listed(name, request) for request in requests]

    def _listed(self, name: str, request: MergeRequest) -> ListedChange:
        name = request.repo_name or name
        stamp = stamp_of(request.model_dump_json())
        return ListedChange(name, request.iid, stamp, partial(self.change, name, request.iid))

    def _is_current(self, change: Change) -> bool:
        return self.client.get(MergeRequest, route(change.repo.name, change.number)).ci == change.ci

    def _count(self, name: str) -> tuple[Repo, int]:
        repo = self.repo(self._full_name(name))
        params = {"state": "opened", "per_page": "1"}
        stated = total(self.client.request("GET", f"{route(repo.name)}/merge_requests", params=params))
        return repo, len(list(self._list(repo.name, state="opened"))) if stated is None else stated

    def _requested(self) -> list[tuple[str, int]]:
        wanted = {"scope": "all", "state": "opened", "reviewer_username": self.login or ""}
        listed = self.client.pages(MergeRequest, "/merge_requests", per_page=_PAGE, **wanted)
        return [(request.repo_name, request.iid) for request in listed]

    def _full_name(self, name: str) -> str:
        return self.client.get(_Project, route(name)).path_with_namespace

    def _list(self, name: str, **filters: str) -> Iterator[MergeRequest]:
        return self.client.pages(MergeRequest, f"{route(name)}/merge_requests", per_page=_PAGE, **filters)

    def _asked(self, repo: Repo, request: MergeRequest) -> RequestedFrom | None:
        """A reviewer stays listed after reviewing. GitLab has no requests to teams."""
        if all(reviewer.username != self.login for reviewer in request.reviewers):
            return None
        reviewers = self.client.pages(_Reviewer, f"{route(repo.name, request.iid)}/reviewers", per_page=_PAGE)
        waiting = {reviewer.user.username for reviewer in reviewers if reviewer.state in _AWAITED}
        return RequestedFrom.PERSON if self.login in waiting else None

    def _discussions(self, name: str, number: int | None) -> list[_Discussion]:
        """Even a public project shows them only to someone with a token."""
        path = f"{route(name, number)}/discussions"
        return list(self.client.pages(_Discussion, path, per_page=_PAGE)) if self.token.value else []

    def _votes(self, discussions: list[_Discussion]) -> list[TimedVote]:
        notes = (note for thread in discussions for note in thread.notes if note.author.username == self.login)
        return [TimedVote(note.created_at, _VOTES[note.body]) for note in notes if note.system and note.body in _VOTES]

    def _threads(self, discussions: list[_Discussion]) -> list[Thread]:
        general: list[Comment] = []
        inline = []
        for discussion in discussions:
            notes = [note for note in discussion.notes if not note.system]
            comments = list(map(self._comment, notes))
            if notes and (place := notes[0].position):
                side = Side.OLD if place.old_line and not place.new_line else Side.NEW
                path = place.new_path or place.old_path
                line = place.new_line or place.old_line
                inline.append(
                    Thread(
                        id=discussion.id,
                        path=path,
                        line=line,
                        side=side,
                        origin=ThreadOrigin.of(place.head_sha, line),
                        resolved=notes[0].resolved,
                        is_resolvable=notes[0].resolvable,
                        comments=comments,
                    )
                )
            else:
                general += comments
        return conversation(general) + inline

    def _comment(self, note: _Note) -> Comment:
        login = note.author.username
        return Comment(id=note.id, author=login, body=note.body, at=note.created_at, by_person=login == self.login)


def _is_bot(login: str) -> bool:
    """Also recognises the accounts of project tokens, group tokens and services, by the form of their names."""
    return looks_like_bot(login) or bool(re.match(r"(project|group)_\d+_bot|service_account_", login))
