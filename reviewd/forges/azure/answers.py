"""The parts of Azure DevOps' answers that reviewd reads."""

from datetime import datetime
from typing import Generic, TypeVar

from pydantic import AliasPath, Field

from reviewd.forges.client import CamelCaseJson

T = TypeVar("T")


class AzureList(CamelCaseJson, Generic[T]):
    value: list[T]


class AzureIdentity(CamelCaseJson):
    id: str = ""
    display_name: str = ""


class AzureConnection(CamelCaseJson):
    authenticated_user: AzureIdentity


class AzureReviewer(AzureIdentity):
    vote: int = 0
    has_declined: bool = False
    is_container: bool = False
    is_required: bool = False


class AzureNamed(CamelCaseJson):
    id: str = ""
    name: str = ""


class AzureRepository(AzureNamed):
    project: AzureNamed = AzureNamed()

    @property
    def full_name(self) -> str:
        return f"{self.project.name or self.project.id}/{self.name or self.id}"


class AzureFork(CamelCaseJson):
    name: str
    repository: AzureRepository


class AzurePull(CamelCaseJson):
    pull_request_id: int
    repository: AzureRepository
    status: str
    title: str
    description: str = ""
    created_by: AzureIdentity = AzureIdentity()
    source_ref_name: str
    target_ref_name: str
    fork_source: AzureFork | None = None
    is_draft: bool = False
    supports_iterations: bool = False
    labels: list[AzureNamed] = []
    reviewers: list[AzureReviewer] = []
    merged_source: str = Field("", validation_alias=AliasPath("lastMergeSourceCommit", "commitId"))
    merged_target: str | None = Field(None, validation_alias=AliasPath("lastMergeTargetCommit", "commitId"))
    creation_date: datetime
    closed_date: datetime | None = None


class AzureIteration(CamelCaseJson):
    id: int
    head: str = Field(validation_alias=AliasPath("sourceRefCommit", "commitId"))
    created_date: datetime


class AzureStatus(CamelCaseJson):
    id: int
    state: str = "notSet"
    iteration_id: int | None = None
    genre: str | None = Field(None, validation_alias=AliasPath("context", "genre"))
    name: str | None = Field(None, validation_alias=AliasPath("context", "name"))


class AzurePolicyEvaluation(CamelCaseJson):
    status: str = ""
    policy: str = Field("", validation_alias=AliasPath("configuration", "type", "id"))


class AzureComment(CamelCaseJson):
    id: int
    author: AzureIdentity = AzureIdentity()
    content: str = ""
    comment_type: str = "text"
    is_deleted: bool = False
    published_date: datetime


class AzureThreadContext(CamelCaseJson):
    file_path: str = ""
    new_line: int | None = Field(None, validation_alias=AliasPath("rightFileStart", "line"))
    old_line: int | None = Field(None, validation_alias=AliasPath("leftFileStart", "line"))


class AzureThread(CamelCaseJson):
    id: str
    status: str = "unknown"
    is_deleted: bool = False
    published_date: datetime
    thread_context: AzureThreadContext = AzureThreadContext()
    iteration: int | None = Field(
        None, validation_alias=AliasPath("pullRequestThreadContext", "iterationContext", "secondComparingIteration")
    )
    """The push whose line numbers `thread_context` has."""
    comments: list[AzureComment] = []
    vote: int = Field(0, validation_alias=AliasPath("properties", "CodeReviewVoteResult", "$value"))
    voter: str | None = Field(None, validation_alias=AliasPath("properties", "CodeReviewVotedByTfId", "$value"))
    voter_slot: str = Field("", validation_alias=AliasPath("properties", "CodeReviewVotedByIdentity", "$value"))
    """Newer servers name the voter by a key of `identities`."""
    identities: dict[str, AzureIdentity] = {}

    @property
    def voted_by(self) -> str | None:
        return self.voter or self.identities.get(self.voter_slot, AzureIdentity()).id or None
