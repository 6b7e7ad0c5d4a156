"""The table `[[operate]]`: the repositories in which the operator merges."""

import re
from collections.abc import Sequence
from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from reviewd.config.forge_profile import hosted_profiles, profile_of
from reviewd.config.section import AnyCase, Duration, SettingsTable
from reviewd.config.sources import Source
from reviewd.errors import Misuse


class MergeAuthority(StrEnum):
    APPROVED = "approved"
    REVIEWED = "reviewed"


class MergeMethod(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class OperatorSettings(SettingsTable):
    repo: str
    """A repository that a GitHub or Gitea source names: `owner/repo`, or `host/owner/repo` if two sources do."""
    branch: str | None = Field(None, pattern=r"^[^\s~^:?*\[\\]+$")
    """Only pull requests into this branch are operated. By default, the repository's default branch."""
    merge: Annotated[MergeAuthority, AnyCase] = MergeAuthority.APPROVED
    """What lets a change merge: `approved`, by you; or `reviewed`, where a complete, passing review is enough."""
    wait_for_ci: bool = True
    """Merge only once CI has passed on the head. Even without this, a head whose CI has failed is not merged."""
    method: Annotated[MergeMethod, AnyCase] = MergeMethod.MERGE
    """`merge`, `squash` or `rebase`."""
    send_back: bool = True
    """Tell the author of blocking findings that the critic has confirmed."""
    resolve_conflicts: bool = True
    """Have the models resolve a conflict that is all that keeps a change from merging."""
    fix_ci: bool = True
    """Have the models open a pull request that fixes a mechanical failure of CI after a merge."""
    ci_timeout: Duration = timedelta(hours=2)
    """How long CI may take after a merge before you are told."""
    deploy_command: str | None = Field(None, min_length=1)
    """A shell command to run once after merges."""
    deploy_workflow: str | None = None
    """Or a workflow to dispatch, by its file's name, such as `deploy.yml`."""
    deploy_on_green: bool = True
    """Deploy only while CI passes on the branch's tip. Without this, at the end of the cycle that merged."""
    deploy_timeout: Duration = Field(timedelta(minutes=30), gt=timedelta(0))
    """How long `deploy_command` may run."""
    max_revert_rate: float = Field(0.1, ge=0, le=1)
    """Merging pauses once more than this share of the last 30 days' merges has been reverted."""
    every: Duration = timedelta(minutes=10)
    """The time between two cycles. At least `"1s"`."""

    @property
    def deploys(self) -> bool:
        return bool(self.deploy_command or self.deploy_workflow)

    def source(self, sources: Sequence[Source]) -> Source:
        """Returns the source that names this repository, narrowed to it. One that can write is preferred."""
        found = {
            source.host: source.model_copy(update={"repos": [name], "review_requests": False})
            for source in sorted(sources, key=lambda source: bool(source.write_token_env))
            for name in source.repos
            if self.repo.casefold() in (name.casefold(), f"{source.host}/{name}".casefold())
        }
        if not found:
            raise Misuse(f"[[operate]] names {self.repo}, and no source does.", fix="Add it to a source's repos.")
        source, *others = found.values()
        if others:
            raise Misuse(f"{self.repo} is on {' and '.join(found)}.", fix=f'Write repo = "{source.host}/{self.repo}".')
        if not profile_of(source.forge).controls:
            supported = " and ".join(profile.title for profile in hosted_profiles().values() if profile.controls)
            raise Misuse(f"{self.repo} is on {source.forge}, and the operator works only with {supported}.")
        return source

    @field_validator("repo")
    @classmethod
    def _name(cls, repo: str) -> str:
        name = re.sub(r"^https?://", "", repo).strip("/").removesuffix(".git")
        if not re.fullmatch(r"[\w.:+-]+(/[\w.+-]+)+", name):
            raise ValueError("write owner/repo, as in the source's repos")
        return name

    @field_validator("deploy_workflow")
    @classmethod
    def _file_name(cls, workflow: str) -> str:
        name = workflow.rpartition("/")[2]
        if not re.fullmatch(r"[\w .+-]+\.ya?ml", name):
            raise ValueError("write the name of the workflow's file, such as deploy.yml")
        return name

    @field_validator("every")
    @classmethod
    def _not_a_busy_loop(cls, every: timedelta) -> timedelta:
        if every < timedelta(seconds=1):
            raise ValueError('the shortest interval is "1s"')
        return every

    @model_validator(mode="after")
    def _one_way_to_deploy(self) -> Self:
        if self.deploy_command and self.deploy_workflow:
            raise ValueError("set deploy_command or deploy_workflow, and not both")
        return self
