"""Chooses the source to watch for a path or an address that the person has typed."""

from contextlib import suppress

from reviewd.config.forge_profile import hosted_profiles, profile_of
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.forges import addresses
from reviewd.forges.addresses import Address
from reviewd.forges.clone import Clone
from reviewd.forges.tokens import read_token, usual_variable
from reviewd.records.change import ForgeKind


def source_for(path_or_url: str) -> Source:
    """Returns the source for a repository's address. For a clone, that is its forge if a token is at hand."""
    if address := addresses.parse(path_or_url):
        return address.source(address.forge or _ask_server(address))
    if "://" in path_or_url and not path_or_url.startswith("file://"):
        raise Misuse("That is not a repository's address.", fix="Copy it from the browser, starting with https://.")
    clone = Clone.at(path_or_url.removeprefix("file://"))
    for remote in _remotes(clone):
        for forge in [remote.forge] if remote.forge else _forges_with_probe():
            with suppress(Misuse):
                source = remote.source(forge)
                if read_token(source, chosen=False).value:
                    return source
    return Source(forge=ForgeKind.LOCAL, path=clone.repo.url)


def how_to_connect(source: Source) -> str | None:
    """For a local source whose clone has a forge, returns advice on watching its pull requests instead."""
    if not source.path:
        return None
    for remote in _remotes(Clone.at(source.path)):
        with suppress(Misuse):
            advice = _token_advice(remote)
            return f"To watch its pull requests and not its branches, {advice} and run `reviewd add {remote}`."
    return None


def _token_advice(remote: Address) -> str:
    if not remote.forge:
        return "put a token in the forge's usual variable"
    variable = usual_variable(remote.source(remote.forge))
    login = profile_of(remote.forge).login_command()
    return f"set {variable} (or run `{login}`)" if login else f"set {variable}"


def _remotes(clone: Clone) -> list[Address]:
    ssh_command = clone.setting("core.sshCommand")
    urls = (clone.text("remote", "get-url", "--", name, ok=(0, 2)) for name in clone.remotes())
    return [address for url in urls if (address := addresses.parse_remote(url, ssh_command))]


def _forges_with_probe() -> list[ForgeKind]:
    return [kind for kind, profile in hosted_profiles().items() if profile.probe_route]


def _ask_server(address: Address) -> ForgeKind:
    """Tries each forge's own route. No token is sent, so a refusal may be the only sign that the route exists."""
    statuses = {forge: _probe(address, forge) for forge in _forges_with_probe()}
    answered = [forge for forge, status in statuses.items() if status == 200]
    likely = answered or [forge for forge, status in statuses.items() if status in (401, 403)]
    if len(likely) != 1:
        *others, last = (profile.title for profile in hosted_profiles().values())
        fix = "Write it as https://HOST/OWNER/REPO, give it a source in the settings, or clone it and name the clone."
        raise Misuse(f"{address} does not look like a repository on {', '.join(others)} or {last}.", fix=fix)
    return likely[0]


def _probe(address: Address, forge: ForgeKind) -> int | None:
    """Returns the status of the forge's own route, but only for JSON: many servers have a page for any address."""
    from reviewd.forges.connection import Connection  # Imported late, so that a local review loads no HTTP library.

    try:
        source = address.source(forge)
    except Misuse:
        return None
    with Connection(address.root, source.address) as connection:
        response = connection.send("GET", f"/{profile_of(forge).probe_route}", deadline=10)
    return response.status_code if "json" in response.headers.get("content-type", "") else None
