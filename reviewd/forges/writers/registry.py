"""Writing to a forge, with the write token. Only `posting` and `merging` may import this."""

from pkgutil import resolve_name

from reviewd import forges
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.forges.tokens import named_token
from reviewd.forges.writers.interface import ForgeWriter
from reviewd.records.change import ForgeKind

_WRITERS = {
    ForgeKind.GITHUB: "reviewd.forges.writers.github:GitHubWriter",
    ForgeKind.GITEA: "reviewd.forges.writers.gitea:GiteaWriter",
    ForgeKind.GITLAB: "reviewd.forges.writers.gitlab:GitLabWriter",
    ForgeKind.AZURE: "reviewd.forges.writers.azure:AzureWriter",
}


def connect(source: Source) -> ForgeWriter:
    """No token but the one that `write_token_env` names is ever used to write."""
    if not source.write_token_env:
        raise Misuse(f"The source for {source.host} has no write_token_env, so reviewd cannot post there.")
    writer: ForgeWriter = resolve_name(_WRITERS[source.forge])(
        forges.connect_hosted(source, named_token(source.write_token_env))
    )
    return writer
