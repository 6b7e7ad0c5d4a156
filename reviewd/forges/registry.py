"""Opens the reader of a source. The caller closes it when done. Writing is in `writers`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from reviewd.config.forge_profile import profile_of
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.forges import addresses
from reviewd.forges.interface import Forge
from reviewd.forges.local import LocalForge
from reviewd.forges.tokens import Token, read_token
from reviewd.records.change import Change, ForgeKind, Repo

if TYPE_CHECKING:
    from reviewd.forges.hosted import HostedForge


def connect(source: Source) -> Forge:
    """Returns the source's reader. It never fails, because it looks for no token until it is first used."""
    return LocalForge(source.path) if source.path else connect_hosted(source)


def connect_hosted(source: Source, token: Token | None = None) -> "HostedForge":
    kind: type[HostedForge] = resolve_name(profile_of(source.forge).reader)
    return kind(source, token)


def source_of(repo: Repo, sources: Sequence[Source]) -> Source | None:
    """Returns the source that names the repository, or else the first that can read it."""
    able = [source for source in sources if connect(source).serves(repo)]
    return max(able, key=lambda source: (source.names(repo.name), source.follows_requests), default=None)


def serving(repo: Repo, sources: Sequence[Source]) -> Forge:
    """Returns a reader for the repository of a known change, even if no source covers it."""
    if source := source_of(repo, sources):
        return connect(source)
    if repo.forge is ForgeKind.LOCAL:
        return LocalForge(repo.url)
    scheme = repo.url.partition("://")[0]
    return _connect_unconfigured(Source(forge=repo.forge, url=f"{scheme}://{repo.host}", repos=[repo.name]))


def locate(url: str, sources: Sequence[Source]) -> tuple[Forge, Change]:
    """Reads the pull request at `url`. Returns the reader that was used, and the change."""
    address = addresses.parse(url)
    if not address or not address.number or not address.forge:
        fix = "Copy it from the browser: it looks like https://github.com/OWNER/REPO/pull/123."
        raise Misuse("That is not the address of a pull request.", fix=fix)
    if known := address.within(sources):
        source, name = known
        forge = connect_hosted(source)
    else:
        forge = _connect_unconfigured(address.source(address.forge))
        name = forge.source.repos[0]
    with ExitStack() as on_failure:
        on_failure.callback(forge.close)
        change = forge.change(name, address.number)
        on_failure.pop_all()
    return forge, change


def _connect_unconfigured(source: Source) -> "HostedForge":
    return connect_hosted(source, read_token(source, chosen=False))
