"""The table `[[sources]]`: where changes come from."""

import re
from enum import StrEnum
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import ValidationInfo, field_validator, model_validator

from reviewd.config.checks import Pattern
from reviewd.config.forge_profile import ForgeProfile, profile_of
from reviewd.config.section import AnyCase, SettingsTable
from reviewd.records.change import ForgeKind

_TOKEN = re.compile(r"gh[pousr]_|github_pat_|[0-9a-f]{32,}$|[A-Za-z0-9]{40,}$")


class SourceScope(StrEnum):
    ALL = "all"
    MINE = "mine"


class Trigger(StrEnum):
    EVERY_PUSH = "every_push"
    ONCE = "once"
    MANUAL = "manual"


class Source(SettingsTable):
    forge: Annotated[ForgeKind, AnyCase]
    """`local`, `github`, `gitea`, `gitlab` or `azure`."""
    path: str | None = None
    """For `local`: the clone. Each of its unmerged branches is a change."""
    url: str | None = None
    """The forge's address, as in a browser; for Azure DevOps, with the organization. Not needed for github.com and
    gitlab.com."""
    repos: list[str] = []
    """The repositories to watch: `owner/repo`, GitLab's `group/subgroup/project`, Azure DevOps' `project/repo`."""
    review_requests: bool | None = None
    """Also watch whatever you are asked to review, in any repository. By default, only if `repos` is empty."""
    token_env: str | None = None
    """The name of the variable that holds a token for reading. By default, the forge's usual variables are tried."""
    write_token_env: str | None = None
    """The name of the variable that holds a token for posting. Without it, reviews are offered as Markdown to copy."""
    scope: Annotated[SourceScope, AnyCase] = SourceScope.ALL
    """`all`, or `mine`: only changes that you are asked to review or have reviewed. The rest get map-only pages."""
    trigger: Annotated[Trigger, AnyCase] = Trigger.EVERY_PUSH
    """When a change is reviewed unasked: on `every_push`, only `once`, or never (`manual`)."""
    paths: list[Pattern] = []
    """Your part of the repositories, as patterns like those in `.gitignore`. A change that touches none of it gets a
    page and no review, unless you are asked to review it."""
    codeowners: bool | list[str] = False
    """Count as your part whatever CODEOWNERS gives to you and your teams. `true` asks the forge who those are, or you
    can list them: `["@alice", "@acme/payments"]`."""

    @property
    def address(self) -> str:
        """The forge's address, without a closing slash."""
        return self.url or profile_of(self.forge).default_url or ""

    @property
    def host(self) -> str:
        """The address without its scheme: how the keys of this source's changes start."""
        return self.address.partition("://")[2]

    @property
    def follows_requests(self) -> bool:
        return not self.repos if self.review_requests is None else self.review_requests

    @property
    def is_limited(self) -> bool:
        """Whether only a part of each repository is the person's."""
        return bool(self.paths or self.codeowners)

    def names(self, repo: str) -> bool:
        """Whether `repos` has this name, in any letter case."""
        return repo.casefold() in map(str.casefold, self.repos)

    @field_validator("url")
    @classmethod
    def _normalised_url(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        address = _web_address(url)
        return profile_of(info.data["forge"]).normalise_url(address) if "forge" in info.data else address

    @field_validator("repos", "paths", "codeowners", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("repos")
    @classmethod
    def _repository_names(cls, repos: list[str], info: ValidationInfo) -> list[str]:
        if "forge" not in info.data or "url" not in info.data or info.data["forge"] is ForgeKind.LOCAL:
            return repos  # The fault lies elsewhere, and is reported there.
        profile = profile_of(info.data["forge"])
        site = info.data["url"] or profile.default_url
        if not site:
            return repos
        names = [_repository_name(repo, profile, site, position) for position, repo in enumerate(repos, 1)]
        return list({name.casefold(): name for name in names}.values())

    @field_validator("token_env", "write_token_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is None:
            return None
        name = name.removeprefix("$")
        if _TOKEN.match(name) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("write the name of a variable that holds the token, such as SHOP_TOKEN, and not the token")
        return name

    @model_validator(mode="after")
    def _has_required_settings(self) -> Self:
        if self.forge is not ForgeKind.LOCAL:
            if self.path:
                raise ValueError('path belongs to forge = "local"; name the repositories of a forge in repos')
            if not self.address:
                raise ValueError(f'a {self.forge} source needs a url, such as "{profile_of(self.forge).example_url}"')
            if not self.repos and not self.follows_requests:
                raise ValueError("there is nothing to watch: name some repos, or leave review_requests out")
        elif not self.path:
            raise ValueError('a local source needs a path, such as "~/src/shop"')
        elif self.url or self.repos or self.token_env or self.write_token_env:
            raise ValueError("a local source takes a path, and no url, repos or tokens")
        if self.codeowners is True and not profile_of(self.forge).lists_own_teams:
            raise ValueError('this source cannot tell your teams: write codeowners = ["@alice", "@acme/web"]')
        return self


def _web_address(url: str) -> str:
    """Returns the address in lower case, without a default port, a closing slash or the path of the API."""
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        port = parts.port
    except ValueError:
        raise ValueError("this is not an address") from None
    if "@" in parts.netloc or parts.query:
        raise ValueError("leave credentials and parameters out of the address, and name a variable in token_env")
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
        raise ValueError("write the address that you open in a browser, starting with https://")
    host = parts.netloc.lower()
    if (parts.scheme, port) in (("http", 80), ("https", 443)):
        host = host.rpartition(":")[0]
    folder = re.sub(r"/api(/v[134]|/graphql)?$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{host}{folder}"


def _repository_name(written: str, profile: ForgeProfile, site: str, position: int) -> str:
    """Returns the name in an entry of `repos`, which may be an address. Errors omit the entry: it may hold a token."""
    if re.match(r"https?://[^/]*:[^/]*@", written):
        raise ValueError(f"entry {position} holds credentials: leave them out, and name a variable in token_env")
    parts = urlsplit(site)
    host = re.escape(parts.hostname or "")
    folder = re.escape(parts.path.lstrip("/"))
    name = re.sub(rf"(?i)^(\w+://)?([^/@]+@)?(www\.)?{host}(:\d+(?=/))?[:/]({folder}/)?", "", written)
    if ":" in name:
        raise ValueError(f"entry {position} is not on {parts.netloc}: give it a source of its own, with its url")
    name = profile.repository_name(unquote(name).strip("/").removesuffix(".git"))
    if not re.fullmatch(profile.name_pattern, name) or {".", "..", "-"} & set(name.split("/")):
        raise ValueError(f"entry {position} is not a repository's name: write {profile.example_name}")
    return name
