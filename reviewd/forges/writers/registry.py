"""Opens the writer of a source."""

from pkgutil import resolve_name

from reviewd import forges
from reviewd.config.forge_profile import profile_of
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.forges.tokens import named_token
from reviewd.forges.writers.interface import ForgeWriter


def connect(source: Source) -> ForgeWriter:
    """Returns the writer. It uses no other token than the one that `write_token_env` names."""
    if not source.write_token_env:
        raise Misuse(f"The source for {source.host} has no write_token_env, so reviewd cannot post there.")
    reader = forges.connect_hosted(source, named_token(source.write_token_env))
    writer: ForgeWriter = resolve_name(profile_of(source.forge).writer)(reader)
    return writer
