"""Parses the address of a repository or a pull request, as copied from a browser or found in a git remote."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from reviewd.config.forge_profile import hosted_profiles, profile_of
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.records.change import ForgeKind

# `user@host:path`. Without a user the host needs a dot, or else a typed word with a colon would count as an address.
_SCP = re.compile(r"(?:[^/@:\s]+@([\w.-]+)|([\w-]+(?:\.[\w-]+)+)):(?!\d+/)(.+)")
_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")


class Address(NamedTuple):
    """A repository on a server, and perhaps one of its pull requests."""

    root: str
    """The scheme and the host, without credentials."""
    path: str
    """Up to the end of the repository's name."""
    forge: ForgeKind | None
    """None if the address does not show it."""
    number: int | None = None

    def __str__(self) -> str:
        return f"{self.root}/{self.path}"

    def source(self, forge: ForgeKind) -> Source:
        """Returns a source for just this repository."""
        profile = profile_of(forge)
        folder, name = profile.split_path(self.path)
        try:
            return Source(forge=forge, url=f"{self.root}/{folder}".rstrip("/"), repos=[name])
        except ValidationError:
            fix = f"Write it as {self.root}/{profile.example_path}."
            raise Misuse(f"{self} is not a repository's address.", fix=fix) from None

    def within(self, sources: Sequence[Source]) -> tuple[Source, str] | None:
        """Returns the source on this forge, preferably one that names the repository, and its name there."""
        location = f"{self.root.partition('://')[2]}/{self.path}"
        matches = []
        for source in sources:
            prefix = f"{source.host}/"
            if source.host and location.casefold().startswith(prefix.casefold()):
                matches.append((source, profile_of(source.forge).repository_name(location[len(prefix) :])))
        return max(matches, key=lambda match: match[0].names(match[1]), default=None)


def parse(text: str, ssh_command: str = "") -> Address | None:
    """Returns None for what is not an address, such as a path. `ssh_command` is a clone's `core.sshCommand`."""
    try:
        parts = urlsplit(_with_scheme(text.strip()))
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https", "ssh", "git") or not parts.hostname:
        return None
    host = _ssh_host(parts.hostname, ssh_command) if parts.scheme == "ssh" else parts.hostname
    location = f"{host}/{unquote(parts.path).strip('/')}"
    for profile in hosted_profiles().values():
        location = profile.web_location(location)
    host, _, path = location.partition("/")

    is_web = parts.scheme in ("http", "https")
    scheme = parts.scheme if is_web and host not in _public_hosts() else "https"
    netloc = f"[{host}]" if ":" in host else host
    if is_web and port not in (None, 80, 443):
        netloc += f":{port}"
    return _identify(f"{scheme}://{netloc}", host, path)


def parse_remote(url: str, ssh_command: str) -> Address | None:
    """Like `parse`, for the URL of a git remote, where `alias:owner/repo` needs no user."""
    return parse(f"git@{url}" if re.match(r"[\w-]+:(?!//)", url) else url, ssh_command)


def _public_hosts() -> list[str]:
    return [host for profile in hosted_profiles().values() for host in profile.public_hosts]


def _with_scheme(text: str) -> str:
    if scp := _SCP.fullmatch(text):
        return f"ssh://{scp[1] or scp[2]}/{scp[3].lstrip('/')}"
    host, slash, _ = text.lower().removeprefix("www.").partition("/")
    return f"https://{text}" if slash and host in _public_hosts() else text


def _ssh_host(alias: str, ssh_command: str) -> str:
    """Returns the host that the user's ssh settings give for a name. `ssh -G` prints them, and connects to nothing."""
    if alias in _public_hosts() or alias.startswith("-"):
        return alias
    program = os.environ.get("GIT_SSH_COMMAND") or ssh_command or "ssh"
    command = ["sh", "-c", f'{program} -G "$1"', "ssh", alias]  # Git too runs that setting through a shell.
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=5, check=True)
    except (OSError, ValueError, subprocess.SubprocessError):
        return alias
    setting = re.search(r"(?m)^hostname (\S+)", done.stdout.decode(errors="replace"))
    # A full host name is a better web address than the IP address that ssh is sent to.
    if not setting or ("." in alias and _IP_ADDRESS.fullmatch(setting[1])):
        return alias
    return setting[1].lower()


def _identify(root: str, host: str, path: str) -> Address:
    """Finds the forge, and the number of a pull request, as far as the address shows them."""
    profiles = hosted_profiles()
    for kind, profile in profiles.items():
        if match := re.fullmatch(rf"(?i)(.+?/.+?){profile.pull_request_pattern}/([1-9]\d{{0,8}})(?:[/.].*)?", path):
            return Address(root, match[1], kind, int(match[2]))
    # No repository is called "-". GitLab, which may run on any host, puts that before each of a repository's pages.
    path = path.partition("/-/")[0]
    for kind, profile in profiles.items():
        if re.match(profile.address_pattern, f"{host}/{path}"):
            return Address(root, profile.repository_path(host, path).removesuffix(".git"), kind)
    return Address(root, path.removesuffix(".git"), None)
