"""Where changes come from: a local clone, GitHub, Gitea, GitLab or Azure DevOps.

Everything here only reads; `writers` is the one exception. The caller closes a forge when done with it.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.forges import addresses
from reviewd.forges.interface import Forge
from reviewd.forges.local import LocalForge
from reviewd.forges.tokens import Token, read_token
from reviewd.records.change import Change, ForgeKind, Repo

if TYPE_CHECKING:
    from reviewd.forges.hosted import HostedForge


# By name, so that a local review does not import an HTTP library.
_HOSTED = {
    ForgeKind.GITHUB: "reviewd.forges.github:GitHub",
    ForgeKind.GITEA: "reviewd.forges.gitea:Gitea",
    ForgeKind.GITLAB: "reviewd.forges.gitlab:GitLab",
    ForgeKind.AZURE: "reviewd.forges.azure:Azure",
}


def connect(source: Source) -> Forge:
    """Never fails: no token is looked for and nothing is read until the forge is first used."""
    return LocalForge(source.path) if source.path else connect_hosted(source)


def connect_hosted(source: Source, token: Token | None = None) -> "HostedForge":
    kind: type[HostedForge] = resolve_name(_HOSTED[source.forge])
    return kind(source, token)


def source_of(repo: Repo, sources: Sequence[Source]) -> Source | None:
    """The source that names the repository, or else the first that can read it."""
    able = [source for source in sources if connect(source).serves(repo)]
    return max(able, key=lambda source: (source.names(repo.name), source.follows_requests), default=None)


def serving(repo: Repo, sources: Sequence[Source]) -> Forge:
    """The forge of a change that is already known, even if no source covers it."""
    if source := source_of(repo, sources):
        return connect(source)
    if repo.forge is ForgeKind.LOCAL:
        return LocalForge(repo.url)
    return _stranger(Source(forge=repo.forge, url=f"{repo.url.partition('://')[0]}://{repo.host}", repos=[repo.name]))


def locate(url: str, sources: Sequence[Source]) -> tuple[Forge, Change]:
    """The pull request at `url`, and its forge."""
    address = addresses.parse(url)
    if not address or not address.number or not address.forge:
        fix = "Copy it from the browser: it looks like https://github.com/OWNER/REPO/pull/123."
        raise Misuse("That is not the address of a pull request.", fix=fix)
    if known := address.within(sources):
        forge, name = connect_hosted(known[0]), known[1]
    else:
        forge = _stranger(address.source(address.forge))
        name = forge.source.repos[0]
    with ExitStack() as on_failure:
        on_failure.callback(forge.close)
        change = forge.change(name, address.number)
        on_failure.pop_all()
    return forge, change


def _stranger(source: Source) -> "HostedForge":
    return connect_hosted(source, read_token(source, chosen=False))
