"""The selections that are sent to GitHub's GraphQL API, each beside the type that parses its answer."""

import json
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import AliasPath, Field

from reviewd.forges.client import CamelCaseJson

T = TypeVar("T")


class GitHubPage(CamelCaseJson, Generic[T]):
    nodes: list[T | None] = []
    """Null stands for what the token may not see."""
    has_next: bool = Field(False, validation_alias=AliasPath("pageInfo", "hasNextPage"))
    cursor: str | None = Field(None, validation_alias=AliasPath("pageInfo", "endCursor"))

    @property
    def items(self) -> list[T]:
        return [node for node in self.nodes if node is not None]


def page(field: str, selection: str, size: int, after: str | None = None, arguments: str = "") -> str:
    rest = f"nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}"
    return f"{field}(first: {size}, after: {json.dumps(after)} {arguments}) {{ {rest} }}"


def repository(name: str, selection: str) -> str:
    owner, _, repo = name.partition("/")
    return f"repository(owner: {json.dumps(owner)}, name: {json.dumps(repo)}) {{ nameWithOwner {selection} }}"


class GitHubActor(CamelCaseJson):
    kind: str = Field("", alias="__typename")
    login: str = "ghost"
    is_viewer: bool = False


class GitHubLabel(CamelCaseJson):
    name: str


class GitHubReviewRequest(CamelCaseJson):
    requested_reviewer: GitHubActor = GitHubActor()


PULL = """fragment Pull on PullRequest {
  number title body state isDraft isCrossRepository viewerDidAuthor createdAt updatedAt closedAt
  headRefName headRefOid baseRefName baseRefOid totalCommentsCount
  repository { nameWithOwner }
  author { __typename login }
  labels(first: 50) { nodes { name } }
  reviewRequests(first: 50) { nodes { requestedReviewer { __typename ... on User { isViewer } } } }
  reviews(states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }
  viewerLatestReview { state }
  statusCheckRollup { state }
  mergeCommit { oid parents(first: 1) { nodes { oid } } }
}"""
PULL_NAME = "... on PullRequest { number repository { nameWithOwner } }"


class GitHubPullName(CamelCaseJson):
    number: int
    repo: str = Field(validation_alias=AliasPath("repository", "nameWithOwner"))


class GitHubPull(GitHubPullName):
    title: str
    body: str
    state: str
    is_draft: bool
    is_cross_repository: bool
    viewer_did_author: bool
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None
    head_ref_name: str
    head_ref_oid: str
    base_ref_name: str
    base_ref_oid: str
    total_comments_count: int = 0
    author: GitHubActor = GitHubActor()
    labels: GitHubPage[GitHubLabel] = GitHubPage[GitHubLabel]()
    review_requests: GitHubPage[GitHubReviewRequest] = GitHubPage[GitHubReviewRequest]()
    review_count: int = Field(0, validation_alias=AliasPath("reviews", "totalCount"))
    own_review: str | None = Field(None, validation_alias=AliasPath("viewerLatestReview", "state"))
    ci: str = Field("", validation_alias=AliasPath("statusCheckRollup", "state"))
    landed_as: str | None = Field(None, validation_alias=AliasPath("mergeCommit", "oid"))
    landed_on: str | None = Field(None, validation_alias=AliasPath("mergeCommit", "parents", "nodes", 0, "oid"))


PULL_FIELDS = {"open", "merged", "pullRequest", "pullRequests"}
"""The fields of a repository that hold pull requests."""


class GitHubRepository(CamelCaseJson):
    name_with_owner: str
    open: GitHubPage[GitHubPull] = GitHubPage[GitHubPull]()
    merged: GitHubPage[GitHubPull] = GitHubPage[GitHubPull]()
    pull_request: GitHubPull | None = None
    open_count: int = Field(0, validation_alias=AliasPath("pullRequests", "totalCount"))


TEAM = "combinedSlug ancestors(first: 20) { nodes { combinedSlug } }"


class GitHubTeamName(CamelCaseJson):
    combined_slug: str


class GitHubTeam(GitHubTeamName):
    ancestors: GitHubPage[GitHubTeamName] = GitHubPage[GitHubTeamName]()


COMMENT = "fullDatabaseId body createdAt viewerDidAuthor author { login }"


class GitHubComment(CamelCaseJson):
    id: str = Field(alias="fullDatabaseId")
    body: str
    created_at: datetime
    viewer_did_author: bool
    author: GitHubActor = GitHubActor()


REVIEW = f"{COMMENT} state url submittedAt commit {{ oid }}"


class GitHubReview(GitHubComment):
    state: str
    url: str
    submitted_at: datetime | None = None
    head: str = Field("", validation_alias=AliasPath("commit", "oid"))


INLINE = f"{COMMENT} state diffHunk originalCommit {{ oid }} pullRequestReview {{ fullDatabaseId }}"


class GitHubReviewComment(GitHubComment):
    state: str
    diff_hunk: str = ""
    original_commit: str = Field("", validation_alias=AliasPath("originalCommit", "oid"))
    review: str = Field("", validation_alias=AliasPath("pullRequestReview", "fullDatabaseId"))


THREAD = f"id path line originalLine diffSide isResolved {page('comments', INLINE, 100)}"


class GitHubThread(CamelCaseJson):
    id: str
    path: str
    line: int | None = None
    original_line: int | None = None
    diff_side: str
    is_resolved: bool
    comments: GitHubPage[GitHubReviewComment]
