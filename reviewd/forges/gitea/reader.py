"""Reads Gitea through its REST API."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, cached_property, partial
from itertools import islice
from typing import Literal

from reviewd.errors import Cause
from reviewd.forges.client import ForgeClient, ForgeJson, RequestRefused
from reviewd.forges.hosted import conversation, looks_like_bot
from reviewd.forges.interface import OwnReview
from reviewd.forges.markers import Marker, marker_of
from reviewd.forges.memory import stamp_of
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
from reviewd.records.decision import SentKind
from reviewd.records.diff import Side
from reviewd.records.threads import thread_name

CALLS = {"APPROVED": Call.APPROVE, "COMMENT": Call.COMMENT, "REQUEST_CHANGES": Call.REQUEST_CHANGES}

_CI = {"success": CiState.PASSING, "pending": CiState.PENDING, "failure": CiState.FAILING, "error": CiState.FAILING}
_PAGE = 50


class _User(ForgeJson):
    login: str = ""


class _Named(ForgeJson):
    name: str


class _Repository(ForgeJson):
    full_name: str
    empty: bool = False
    open_pr_counter: int = 0


class _Branch(ForgeJson):
    label: str = ""
    sha: str = ""
    repo_id: int = 0


class _Base(_Branch):
    repo: _Repository


class _Pull(ForgeJson):
    number: int
    title: str
    body: str = ""
    user: _User = _User()
    state: Literal["open", "closed"]
    merged: bool = False
    draft: bool = False
    head: _Branch
    base: _Base
    merge_base: str | None = None
    labels: list[_Named] = []
    comments: int = 0
    review_comments: int = 0
    requested_reviewers: list[_User] = []
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None


class _Organization(ForgeJson):
    name: str = ""
    username: str = ""


class _Team(_Named):
    organization: _Organization = _Organization()


class _Issue(ForgeJson):
    number: int
    repository: _Repository


class _Status(ForgeJson):
    state: str = ""
    total_count: int = 0


class _Comment(ForgeJson):
    id: int
    user: _User = _User()
    body: str = ""
    created_at: datetime
    path: str = ""
    position: int = 0
    original_position: int = 0
    diff_hunk: str = ""
    resolver: _User | None = None
    head: str = ""
    """Its review's commit. The comment's own `commit_id` is the commit that last changed the line."""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.path, self.position, self.original_position


class _Version(ForgeJson):
    version: str = ""


class GiteaReview(ForgeJson):
    id: str
    user: _User = _User()
    team: _Named | None = None
    state: str
    body: str = ""
    commit_id: str = ""
    comments_count: int = 0
    submitted_at: datetime
    html_url: str | None = None


class Gitea(RestForge):
    @cached_property
    def login(self) -> str | None:
        """The person's login, or None without a token."""
        return self.client.get(_User, "/user").login if self.token.value else None

    def change(self, name: str, number: int) -> Change:
        return self._change(self.client.get(_Pull, f"/repos/{name}/pulls/{number}"), self._requested)

    def owner_names(self, repo: Repo) -> list[str]:
        teams = self.client.pages(_Team, "/user/teams", limit=_PAGE)
        team_names = [f"@{team.organization.name or team.organization.username}/{team.name}" for team in teams]
        return [f"@{self.login}", *team_names]

    def reviews(self, change: Change) -> list[GiteaReview]:
        return self._reviews(change.repo.name, change.number)

    def marked_threads(self, change: Change) -> list[Thread]:
        reviews = [review for review in self.reviews(change) if review.state in CALLS]
        general = self.client.get(list[_Comment], f"/repos/{change.repo.name}/issues/{change.number}/comments")
        on_the_whole = [*map(self._comment, general), *map(self._summary, reviews)]
        inline = [comment for review in reviews for comment in self._inline(change, review)]
        return conversation(on_the_whole) + self._grouped(inline)

    def own_reviews(self, change: Change) -> list[OwnReview]:
        reviews = [review for review in self.reviews(change) if review.state in CALLS]
        own = [review for review in reviews if review.user.login == self.login and not Marker.of(review.body)]
        inline = {review.id: self._inline(change, review) for review in reviews} if own else {}
        threads = self._grouped([comment for comments in inline.values() for comment in comments])
        opened = {thread.comments[0].id: thread.but(comments=thread.comments[:1]) for thread in threads}
        return [
            OwnReview(
                id=review.id,
                head=review.commit_id,
                call=CALLS[review.state],
                at=review.submitted_at,
                url=review.html_url,
                body=review.body,
                threads=[opened[str(comment.id)] for comment in inline[review.id] if str(comment.id) in opened],
            )
            for review in own
        ]

    def _client(self) -> ForgeClient:
        headers = {"Authorization": f"token {self.token.value}"} if self.token.value else {}
        return ForgeClient(self.source.host, f"{self.source.address}/api/v1", self.token, headers)

    def _full_name(self, name: str) -> str:
        return self.client.get(_Repository, f"/repos/{name}").full_name

    def _list_open(self, name: str) -> list[ListedChange]:
        requested = cache(self._requested)
        # Oldest first, so that a pull request opened meanwhile does not shift the pages.
        return [self._listed(pull, requested) for pull in self._pulls(name, None, state="open", sort="oldest")]

    def _list_merged(self, name: str) -> list[ListedChange]:
        merged = [pull for pull in self._pulls(name, _PAGE, state="closed", sort="recentupdate") if pull.merged]
        merged.sort(key=lambda pull: (pull.closed_at or pull.updated_at, pull.number), reverse=True)
        return [self._listed(pull, set) for pull in merged]

    def _pulls(self, name: str, limit: int | None, **filters: str) -> list[_Pull]:
        try:
            return list(islice(self.client.pages(_Pull, f"/repos/{name}/pulls", limit=_PAGE, **filters), limit))
        except RequestRefused as refusal:
            # A repository without commits has no list of pull requests.
            if refusal.cause is Cause.NOT_FOUND and self.client.get(_Repository, f"/repos/{name}").empty:
                return []
            raise

    def _listed(self, pull: _Pull, requested: Callable[[], set[tuple[str, int]]]) -> ListedChange:
        # The rest of `base` changes with every push to the target, and with every other pull request.
        stamp = stamp_of(pull.model_dump_json(exclude={"base"}), pull.base.label)
        return ListedChange(pull.base.repo.full_name, pull.number, stamp, partial(self._change, pull, requested))

    def _is_current(self, change: Change) -> bool:
        return self._ci(change.repo, change.head) == change.ci

    def _count(self, name: str) -> tuple[Repo, int]:
        found = self.client.get(_Repository, f"/repos/{name}")
        return self.repo(found.full_name), found.open_pr_counter

    def _requested(self) -> set[tuple[str, int]]:
        path = "/repos/issues/search"
        issues = self.client.pages(_Issue, path, type="pulls", state="open", review_requested="true", limit=_PAGE)
        return {(issue.repository.full_name, issue.number) for issue in issues}

    def _change(self, pull: _Pull, requested: Callable[[], set[tuple[str, int]]]) -> Change:
        repo = self.repo(pull.base.repo.full_name)
        reviews = self._reviews(repo.name, pull.number)
        submitted = [review for review in reviews if review.state in CALLS]
        state = ChangeState.MERGED if pull.merged else ChangeState(pull.state)
        return Change(
            key=f"{repo.key}#{pull.number}",
            repo=repo,
            number=pull.number,
            url=f"{self.source.address}/{repo.name}/pulls/{pull.number}",
            title=pull.title,
            description=pull.body,
            author=pull.user.login,
            branch=pull.head.label,
            target=pull.base.label,
            head=pull.head.sha,
            fork_point=pull.merge_base if pull.merged else None,
            state=state,
            draft=pull.draft,
            by_bot=looks_like_bot(pull.user.login),
            by_person=pull.user.login == self.login,
            from_fork=pull.head.repo_id != pull.base.repo_id,
            labels=[label.name for label in pull.labels],
            asked=self._asked(pull, reviews, requested) if state is ChangeState.OPEN else None,
            reviewed_by_person=any(review.user.login == self.login for review in submitted),
            ci=self._ci(repo, pull.head.sha) if state is ChangeState.OPEN else None,
            comments=pull.comments + sum(1 + review.comments_count for review in submitted),
            created_at=pull.created_at,
            updated_at=pull.updated_at,
            closed_at=pull.closed_at,
        )

    def _asked(
        self, pull: _Pull, reviews: list[GiteaReview], requested: Callable[[], set[tuple[str, int]]]
    ) -> RequestedFrom | None:
        """Uses the reviews, because `requested_reviewers` keeps those who have answered, and in a list has no teams."""
        rows = [review.state for review in reviews if review.user.login == self.login and review.state != "PENDING"]
        if rows[-1:] == ["REQUEST_REVIEW"]:
            return RequestedFrom.PERSON
        teams = any(review.team for review in reviews)
        if self.login and teams and (pull.base.repo.full_name, pull.number) in requested():
            return RequestedFrom.TEAM
        return None

    def _ci(self, repo: Repo, head: str) -> CiState | None:
        """Ignores a refusal, so that one pull request with a broken head does not make its repository unreadable."""
        try:
            status = self.client.get(_Status, f"/repos/{repo.name}/commits/{head}/status")
        except RequestRefused:
            return None
        return _CI.get(status.state) if status.total_count else None

    def _reviews(self, name: str, number: int | None) -> list[GiteaReview]:
        reviews = self.client.pages(GiteaReview, f"/repos/{name}/pulls/{number}/reviews", limit=_PAGE)
        return sorted(reviews, key=lambda review: (review.submitted_at, int(review.id)))

    def _inline(self, change: Change, review: GiteaReview) -> list[_Comment]:
        path = f"/repos/{change.repo.name}/pulls/{change.number}/reviews/{review.id}/comments"
        comments = self.client.get(list[_Comment], path) if review.comments_count else []
        in_order = sorted(comments, key=lambda comment: comment.id)
        return [comment.model_copy(update={"head": review.commit_id}) for comment in in_order]

    def _grouped(self, comments: list[_Comment]) -> list[Thread]:
        """Groups comments into threads by their line, as Gitea has no threads. Each finding on a line gets its own.

        A reply that was posted on the line's new number, after a push, names its thread in its marker.
        """
        groups: list[list[_Comment]] = []
        by_place: dict[tuple[str, int, int], list[_Comment]] = {}
        by_name: dict[str, list[_Comment]] = {}
        for comment in sorted(comments, key=lambda comment: comment.id):
            marker = marker_of(self._comment(comment))
            if not marker:
                group = by_place.get(comment.place)
            else:
                group = None if marker.kind == SentKind.FINDING else by_name.get(marker.name)
            if group is None:
                group = by_name[thread_name(str(comment.id))] = []
                groups.append(group)
            if marker:
                by_name[marker.name] = group
            by_place[comment.place] = group
            group.append(comment)
        resolved_places = {comment.place for comment in comments if comment.resolver}
        return [self._thread(group, resolved=group[0].place in resolved_places) for group in groups]

    def _thread(self, comments: list[_Comment], *, resolved: bool) -> Thread:
        first = comments[0]
        line = first.position or first.original_position or None
        return Thread(
            id=str(first.id),
            path=first.path,
            line=line,
            side=Side.OLD if first.original_position else Side.NEW,
            origin=ThreadOrigin.of(first.head, line, first.diff_hunk),
            resolved=resolved,
            is_resolvable=self._can_resolve,
            comments=list(map(self._comment, comments)),
        )

    @cached_property
    def _can_resolve(self) -> bool:
        """The route came with Gitea 1.26. Forgejo's version ends in that of the Gitea whose API it has."""
        version = self.client.get(_Version, "/version").version.rpartition("gitea-")[2]
        return [int(number) for number in re.findall(r"\d+", version)[:2]] >= [1, 26]

    def _comment(self, comment: _Comment) -> Comment:
        login = comment.user.login
        return Comment(
            id=str(comment.id), author=login, body=comment.body, at=comment.created_at, by_person=login == self.login
        )

    def _summary(self, review: GiteaReview) -> Comment:
        login = review.user.login
        return Comment(
            id=f"review-{review.id}",
            author=login,
            body=review.body,
            at=review.submitted_at,
            by_person=login == self.login,
        )
