"""`[[sources]]`."""

import re
from enum import StrEnum
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import ValidationInfo, field_validator, model_validator

from reviewd.config.section import AnyCase, SettingsTable
from reviewd.records.change import ForgeKind

PUBLIC = {ForgeKind.GITHUB: "https://github.com", ForgeKind.GITLAB: "https://gitlab.com"}

_EXAMPLES = {ForgeKind.GITEA: "https://git.example.com", ForgeKind.AZURE: "https://dev.azure.com/ORGANIZATION"}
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

    @property
    def address(self) -> str:
        """The forge's address, without a closing slash."""
        return self.url or PUBLIC.get(self.forge, "")

    @property
    def host(self) -> str:
        """The address without its scheme: how the keys of this source's changes start."""
        return self.address.partition("://")[2]

    @property
    def follows_requests(self) -> bool:
        return not self.repos if self.review_requests is None else self.review_requests

    def names(self, repo: str) -> bool:
        return repo.casefold() in map(str.casefold, self.repos)

    @field_validator("url")
    @classmethod
    def _site(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        site = _normal(url)
        forge = info.data.get("forge")
        if forge is ForgeKind.GITHUB:
            site = re.sub(r"://(?:api|www)\.(github\.com|[^./]+\.ghe\.com)", r"://\1", site)
        if forge in PUBLIC and site.startswith(f"{PUBLIC[forge]}/"):
            raise ValueError(f"write just {PUBLIC[forge]}, and name the repository in repos")
        if forge is ForgeKind.AZURE:
            site = re.sub(r"://([^./]+)\.visualstudio\.com(/DefaultCollection)?", r"://dev.azure.com/\1", site)
        if forge is ForgeKind.AZURE and site.startswith("https://dev.azure.com"):
            if site.count("/") != 3:
                raise ValueError(f"write {_EXAMPLES[forge]}, and name the project in repos")
            return site.lower()
        return site

    @field_validator("repos", mode="before")
    @classmethod
    def _listed(cls, repos: Any) -> Any:
        return [repos] if isinstance(repos, str) else repos

    @field_validator("repos")
    @classmethod
    def _names(cls, repos: list[str], info: ValidationInfo) -> list[str]:
        if "forge" not in info.data or "url" not in info.data or info.data["forge"] is ForgeKind.LOCAL:
            return repos  # The fault lies elsewhere, and is reported there.
        forge = info.data["forge"]
        if not (site := info.data["url"] or PUBLIC.get(forge)):
            return repos
        names = [_name(repo, forge, site, place) for place, repo in enumerate(repos, 1)]
        return list({name.casefold(): name for name in names}.values())

    @field_validator("token_env", "write_token_env")
    @classmethod
    def _variable(cls, name: str | None) -> str | None:
        if name is None:
            return None
        name = name.removeprefix("$")
        if _TOKEN.match(name) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("write the name of a variable that holds the token, such as SHOP_TOKEN, and not the token")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.forge is not ForgeKind.LOCAL:
            if self.path:
                raise ValueError('path belongs to forge = "local"; name the repositories of a forge in repos')
            if not self.address:
                raise ValueError(f'a {self.forge} source needs a url, such as "{_EXAMPLES[self.forge]}"')
            if not self.repos and not self.follows_requests:
                raise ValueError("there is nothing to watch: name some repos, or leave review_requests out")
        elif not self.path:
            raise ValueError('a local source needs a path, such as "~/src/shop"')
        elif self.url or self.repos or self.token_env or self.write_token_env:
            raise ValueError("a local source takes a path, and no url, repos or tokens")
        return self


def _normal(url: str) -> str:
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
    return f"{parts.scheme}://{host}{re.sub(r'/api(/v[134]|/graphql)?$', '', parts.path.rstrip('/'))}"


def _name(written: str, forge: ForgeKind, site: str, place: int) -> str:
    """A repository's name, also from its web or clone address. Errors do not repeat it, as it may hold a token."""
    if re.match(r"https?://[^/]*:[^/]*@", written):
        raise ValueError(f"entry {place} holds credentials: leave them out, and name a variable in token_env")
    parts = urlsplit(site)
    host, folder = re.escape(parts.hostname or ""), re.escape(parts.path)
    name = re.sub(rf"(?i)^(\w+://)?([^/@]+@)?(www\.)?{host}(:\d+(?=/))?[:/]({folder.lstrip('/')}/)?", "", written)
    if ":" in name:
        raise ValueError(f"entry {place} is not on {parts.netloc}: give it a source of its own, with its url")
    name = unquote(name).strip("/").removesuffix(".git").replace("/_git/", "/")
    word = r"[^/\\?#:\x00-\x1f]+" if forge is ForgeKind.AZURE else r"[\w.+-]+"
    shape = rf"{word}(/{word})+" if forge is ForgeKind.GITLAB else rf"{word}/{word}"
    if not re.fullmatch(shape, name) or {".", "..", "-"} & set(name.split("/")):
        example = "project/repo" if forge is ForgeKind.AZURE else "owner/repo"
        raise ValueError(f"entry {place} is not a repository's name: write {example}")
    return name
