"""Reads GitHub through its GraphQL API."""

import json
from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeClient
from reviewd.forges.github import queries
from reviewd.forges.github.graphql import GraphQlClient, SubQuery
from reviewd.forges.github.queries import (
    GitHubComment,
    GitHubPage,
    GitHubPull,
    GitHubPullName,
    GitHubRepository,
    GitHubReview,
    GitHubReviewComment,
    GitHubTeam,
    GitHubThread,
)
from reviewd.forges.hosted import LATELY_MERGED, REQUESTS, HostedForge, conversation, looks_like_bot, number_of
from reviewd.forges.interface import OwnReview, Scan
from reviewd.forges.markers import Marker
from reviewd.forges.memory import ScanMemory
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

T = TypeVar("T")

_CALLS = {"APPROVED": Call.APPROVE, "COMMENTED": Call.COMMENT, "CHANGES_REQUESTED": Call.REQUEST_CHANGES}
_CI = {
    "SUCCESS": CiState.PASSING,
    "PENDING": CiState.PENDING,
    "EXPECTED": CiState.PENDING,
    "FAILURE": CiState.FAILING,
    "ERROR": CiState.FAILING,
}
_ASKED_OF_ME = "is:pr is:open archived:false review-requested:@me"
"""Finds requests to the person's teams too."""
_OLDEST_OPEN = "states: OPEN, orderBy: {field: CREATED_AT, direction: ASC}"
_LAST_MERGED = "states: MERGED, orderBy: {field: UPDATED_AT, direction: DESC}"


class GitHub(HostedForge):
    @property
    def api(self) -> str:
        return f"https://api.{self.source.host}" if self._has_api_host else f"{self.source.address}/api"

    @property
    def rest(self) -> str:
        """What REST routes start with, below `api`."""
        return "" if self._has_api_host else "/v3"

    @property
    def graphql(self) -> GraphQlClient:
        return GraphQlClient(self.client, self.source.host, self.token)

    def change(self, name: str, number: int) -> Change:
        pull = self._repository(name, f"pullRequest(number: {number}) {{ ...Pull }}").pull_request
        if not pull:
            raise Failure(f"{self.source.host}/{name} has no pull request {number}.", cause=Cause.NOT_FOUND)
        requested: list[GitHubPullName] = []
        if _asks_a_team(pull):
            self.graphql.many([self._search(requested, f"{_ASKED_OF_ME} repo:{pull.repo}")], {})
        return self._change(pull, {(found.repo, found.number) for found in requested})

    def count_open(self) -> dict[str, int]:
        answers: list[Any] = []
        fields = {
            name: queries.repository(name, "pullRequests(states: OPEN) { totalCount }") for name in self.source.repos
        }
        self.graphql.many([SubQuery.plain(name, field, answers.append) for name, field in fields.items()], {})
        repos = (self.client.validate(GitHubRepository, answer) for answer in answers)
        return {self.repo(repo.name_with_owner).key: repo.open_count for repo in repos}

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        # GitHub cannot sort by the time of the merge, and a comment makes an old pull request the last updated.
        selection = queries.page("merged: pullRequests", "...Pull", min(limit + 20, 100), arguments=_LAST_MERGED)
        pulls = self._repository(repo.name, selection).merged.items
        pulls.sort(key=lambda pull: (pull.closed_at or pull.updated_at, pull.number), reverse=True)
        return [self._change(pull) for pull in pulls[:limit]]

    def owner_names(self, repo: Repo) -> list[str]:
        """A team's members also belong to the teams above it. A repository that a user owns has no teams."""
        login = self.graphql.one("viewer { login }")["login"]
        teams = queries.page("teams", queries.TEAM, 100, arguments=f"userLogins: [{json.dumps(login)}]")
        owner = json.dumps(repo.name.partition("/")[0])
        answer = self.graphql.one(f"repositoryOwner(login: {owner}) {{ login ... on Organization {{ {teams} }} }}")
        own_teams = self.client.validate(GitHubPage[GitHubTeam], answer.get("teams") or {}).items
        slugs = [team.combined_slug for own in own_teams for team in (own, *own.ancestors.items)]
        return [f"@{name}" for name in (login, *slugs)]

    def reviews(self, change: Change) -> list[GitHubReview]:
        return list(self._all(GitHubReview, change, "reviews", queries.REVIEW))

    def marked_threads(self, change: Change) -> list[Thread]:
        reviews = [
            _comment(review).but(at=review.submitted_at) for review in self.reviews(change) if review.submitted_at
        ]
        general = map(_comment, self._all(GitHubComment, change, "comments", queries.COMMENT))
        inline = [_thread(thread, thread.line or thread.original_line, said) for thread, said in self._inline(change)]
        return conversation([*general, *reviews]) + inline

    def own_reviews(self, change: Change) -> list[OwnReview]:
        own = [review for review in self.reviews(change) if review.viewer_did_author and not Marker.of(review.body)]
        inline = list(self._inline(change)) if own else []
        return [
            OwnReview(
                id=review.id,
                head=review.head,
                call=_CALLS[review.state],
                at=review.submitted_at,
                url=review.url,
                body=review.body,
                threads=[
                    _thread(thread, thread.original_line, said[:1])
                    for thread, said in inline
                    if said[0].review == review.id
                ],
            )
            for review in own
            if review.submitted_at and review.state in _CALLS
        ]

    @property
    def _has_api_host(self) -> bool:
        return self.source.host == "github.com" or self.source.host.endswith(".ghe.com")

    def _client(self) -> ForgeClient:
        headers = {"Authorization": f"Bearer {self.token.value}", "X-GitHub-Api-Version": "2022-11-28"}
        return ForgeClient(self.source.host, self.api, self.token, headers)

    def _list_changes(self, scan: Scan, tracked: Sequence[Change], memory: ScanMemory) -> None:
        """The lists hold every detail, so `memory` only decides which repositories come first."""
        requested: list[GitHubPullName] = []
        pages: dict[str, list[GitHubRepository]] = {name: [] for name in memory.in_turn(self.source.repos)}
        search = self._search(requested, _ASKED_OF_ME, whole=self.source.follows_requests)
        try:
            self.graphql.many([search, *(self._listing(name, found) for name, found in pages.items())], scan.failures)
        finally:
            self._add_listed(scan, requested, pages, memory)

    def _add_listed(
        self, scan: Scan, requested: list[GitHubPullName], pages: dict[str, list[GitHubRepository]], memory: ScanMemory
    ) -> None:
        """Adds what has been read, which after a rate limit is only some of the repositories."""
        if not self.source.follows_requests:
            scan.failures.pop(REQUESTS, None)  # The search then only shows which teams are the person's.
        # The search index lags, so a repository's own list comes later and overrides it.
        pulls = [pull for pull in requested if isinstance(pull, GitHubPull) and pull.state == "OPEN"]
        for name, found in pages.items():
            if name not in scan.failures:
                if not found or found[-1].open.has_next:
                    continue
                scan.repos.append(self.repo(found[0].name_with_owner))
            memory.end_turn(name)
            pulls += [pull for page in found for pull in page.open.items + page.merged.items]
        requested_numbers = {(pull.repo, pull.number) for pull in requested}
        scan.changes += [self._change(pull, requested_numbers) for pull in pulls]

    def _look_up(self, changes: Sequence[Change], scan: Scan) -> None:
        def subquery(before: Change) -> SubQuery:
            def take(answer: Any) -> None:
                pull = self.client.validate(GitHubRepository, answer).pull_request
                if not pull:
                    scan.changes.append(before.but(state=ChangeState.CLOSED))
                    return
                # No search is made for this change, so a request to a team is assumed to be the same one as before.
                requested = {(pull.repo, pull.number)} if before.asked is RequestedFrom.TEAM else set()
                scan.changes.append(self._change(pull, requested).but(key=before.key))

            field = queries.repository(before.repo.name, f"pullRequest(number: {number_of(before)}) {{ ...Pull }}")
            return SubQuery.plain(before.repo.name, field, take)

        self.graphql.many(map(subquery, changes), scan.failures)

    def _listing(self, name: str, found: list[GitHubRepository], after: str | None = None) -> SubQuery:
        def field(size: int) -> str:
            merged = queries.page("merged: pullRequests", "...Pull", LATELY_MERGED, arguments=_LAST_MERGED)
            opened = queries.page("open: pullRequests", "...Pull", size, after, _OLDEST_OPEN)
            return queries.repository(name, opened if after else f"{opened} {merged}")

        def take(answer: Any) -> SubQuery | None:
            found.append(self.client.validate(GitHubRepository, answer))
            self.client.check_page(len(found))
            return self._listing(name, found, found[-1].open.cursor) if found[-1].open.has_next else None

        return SubQuery(name, field, take)

    def _search(
        self, found: list[GitHubPullName], text: str, *, whole: bool = False, after: str | None = None
    ) -> SubQuery:
        """Returns the subquery that adds the search's results to `found`: with `whole` as full pull requests."""
        selection = "...Pull" if whole else queries.PULL_NAME
        arguments = f"type: ISSUE, query: {json.dumps(text)}"

        def take(answer: Any) -> SubQuery | None:
            page = (
                self.client.validate(GitHubPage[GitHubPull], answer)
                if whole
                else self.client.validate(GitHubPage[GitHubPullName], answer)
            )
            found.extend(page.items)
            return self._search(found, text, whole=whole, after=page.cursor) if page.has_next else None

        return SubQuery(REQUESTS, lambda size: queries.page("search", selection, size, after, arguments), take)

    def _repository(self, name: str, selection: str) -> GitHubRepository:
        return self.client.validate(GitHubRepository, self.graphql.one(queries.repository(name, selection)))

    def _all(self, kind: type[T], change: Change, connection: str, selection: str) -> Iterator[T]:
        after = None
        for number in count(1):
            inner = queries.page(f"list: {connection}", selection, 50, after)
            field = queries.repository(change.repo.name, f"pullRequest(number: {number_of(change)}) {{ {inner} }}")
            pull = self.graphql.one(field).get("pullRequest") or {"list": {}}
            page = self.client.validate(GitHubPage[kind], pull["list"])  # type: ignore[valid-type]
            yield from page.items
            if not page.has_next:
                return
            self.client.check_page(number)
            after = page.cursor

    def _inline(self, change: Change) -> Iterator[tuple[GitHubThread, list[GitHubReviewComment]]]:
        """Yields each thread with its comments, except those in a review that the person has not submitted yet."""
        for thread in self._all(GitHubThread, change, "reviewThreads", queries.THREAD):
            pages = [thread.comments]
            while pages[-1].has_next:
                self.client.check_page(len(pages))
                more = queries.page("comments", queries.INLINE, 100, pages[-1].cursor)
                node = self.graphql.one(
                    f"node(id: {json.dumps(thread.id)}) {{ ... on PullRequestReviewThread {{ {more} }} }}"
                )
                pages.append(self.client.validate(GitHubPage[GitHubReviewComment], node["comments"]))
            if said := [comment for page in pages for comment in page.items if comment.state != "PENDING"]:
                yield thread, said

    def _change(self, pull: GitHubPull, requested: Container[tuple[str, int]] = ()) -> Change:
        repo = self.repo(pull.repo)
        state = ChangeState(pull.state.lower())
        return Change(
            key=f"{repo.key}#{pull.number}",
            repo=repo,
            number=pull.number,
            url=f"{self.source.address}/{repo.name}/pull/{pull.number}",
            title=pull.title,
            description=pull.body,
            author=pull.author.login,
            branch=pull.head_ref_name,
            target=pull.base_ref_name,
            head=pull.head_ref_oid,
            fork_point=_fork_point(pull) if state is ChangeState.MERGED else None,
            state=state,
            draft=pull.is_draft,
            by_bot=pull.author.kind == "Bot" or looks_like_bot(pull.author.login),
            by_person=pull.viewer_did_author,
            from_fork=pull.is_cross_repository,
            labels=[label.name for label in pull.labels.items],
            asked=_asked(pull, requested) if state is ChangeState.OPEN else None,
            reviewed_by_person=pull.own_review not in (None, "PENDING"),
            ci=_CI.get(pull.ci) if state is ChangeState.OPEN else None,
            comments=pull.total_comments_count + pull.review_count,
            created_at=pull.created_at,
            updated_at=pull.updated_at,
            closed_at=pull.closed_at,
        )


def _fork_point(pull: GitHubPull) -> str:
    """Returns the target's commit before the merge. If the head itself was pushed there, no merge commit has it."""
    return pull.landed_on if pull.landed_on and pull.landed_as != pull.head_ref_oid else pull.base_ref_oid


def _asked(pull: GitHubPull, requested: Container[tuple[str, int]]) -> RequestedFrom | None:
    if any(request.requested_reviewer.is_viewer for request in pull.review_requests.items):
        return RequestedFrom.PERSON
    return RequestedFrom.TEAM if _asks_a_team(pull) and (pull.repo, pull.number) in requested else None


def _asks_a_team(pull: GitHubPull) -> bool:
    """A token that may not read the organization sees a team as null."""
    requests = pull.review_requests.nodes
    return any(
        not request or request.requested_reviewer.kind not in ("User", "Bot", "Mannequin") for request in requests
    )


def _comment(said: GitHubComment) -> Comment:
    return Comment(
        id=said.id, author=said.author.login, body=said.body, at=said.created_at, by_person=said.viewer_did_author
    )


def _thread(thread: GitHubThread, line: int | None, said: Sequence[GitHubReviewComment]) -> Thread:
    side = Side.OLD if thread.diff_side == "LEFT" else Side.NEW
    comments = list(map(_comment, said))
    origin = ThreadOrigin.of(said[0].original_commit, thread.original_line, said[0].diff_hunk)
    return Thread(
        id=thread.id,
        path=thread.path,
        line=line,
        side=side,
        origin=origin,
        resolved=thread.is_resolved,
        is_resolvable=True,
        comments=comments,
    )
