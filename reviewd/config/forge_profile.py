"""What sets one forge apart from the others: its addresses, its tokens and what it can do.

To add a forge, write the package `reviewd/forges/NAME` with a module `profile` that defines `PROFILE`, and add one line
to `records.change.ForgeKind`. Everything else finds the package by that name.
"""

import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

from reviewd.records.change import ForgeKind


class TokenVariables(NamedTuple):
    """The environment variables that a forge's own command-line tool reads."""

    names: tuple[str, ...]
    host_variable: str = ""
    """The variable that names the host whose token they hold."""
    default_host: str | None = None
    """That host if `host_variable` is not set, or None if it cannot be known."""


class ForgeProfile:
    """The defaults. A profile must be quick to import, so it names its classes and does not import them."""

    title: str
    reader: str
    """The `HostedForge` subclass, as `module:Class`."""
    writer: str
    """The `ForgeWriter`."""
    background: str | None = None
    """The `BackgroundReader`, for linked issues and failing CI checks."""
    controls: str | None = None
    """The `RepoControls`, if the operator works with this forge."""

    default_url: str | None = None
    """The address of a source that gives none."""
    example_url = "https://git.example.com"
    example_name = "owner/repo"
    example_path = "OWNER/REPO"
    name_pattern = r"[\w.+-]+/[\w.+-]+"

    public_hosts: tuple[str, ...] = ()
    address_pattern: str
    """Matches the start of `host/path` if the address alone shows that it is on this forge."""
    pull_request_pattern: str
    """Matches what stands between a repository's path and the number of a pull request."""
    probe_route: str | None = None
    """A route that only this forge has, by which an unknown server is recognised."""
    usual_tokens: TokenVariables

    comments_on_ranges = False
    has_replies = True
    """Without replies, a comment on the same line joins a thread, but only until a push moves that line."""
    has_suggestions = False
    """Whether the author can commit a block of code from a comment."""
    votes_on_drafts = True
    always_shows_requested_changes = True
    """If not, a review that requests changes also says so in its body."""

    codeowners_paths: tuple[str, ...] = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
    codeowners_uses_regex = False
    lists_own_teams = False
    """Whether the reader can ask for the names by which CODEOWNERS knows the person."""

    def suggestion_tag(self, line_count: int) -> str:
        """Returns what follows the opening fence of a suggestion that replaces this many lines."""
        return "suggestion"

    def normalise_url(self, url: str) -> str:
        """Returns a source's `url` in its one usual form. Raises `ValueError`, with advice, if it cannot be right."""
        if self.default_url and url.startswith(f"{self.default_url}/"):
            raise ValueError(f"write just {self.default_url}, and name the repository in repos")
        return url

    def web_location(self, location: str) -> str:
        """Rewrites `host/path` from this forge's other hosts, such as those for ssh, to the form in a browser."""
        for host in self.public_hosts:
            location = re.sub(rf"^(www|ssh|altssh)\.(?={re.escape(host)}/)", "", location)
        return location

    def repository_path(self, host: str, path: str) -> str:
        """Cuts the path of any page of a repository down to the repository's own."""
        return "/".join(path.split("/")[:2]) if host in self.public_hosts else path

    def split_path(self, path: str) -> tuple[str, str]:
        """Splits a repository's path into the folder that the forge is served from, and the repository's name."""
        parts = path.split("/")
        return "/".join(parts[:-2]), "/".join(parts[-2:])

    def repository_name(self, path: str) -> str:
        """Returns the name of the repository whose path, below the source's address, is `path`."""
        return path

    def token_variables(self, host: str) -> TokenVariables:
        return self.usual_tokens

    def login_command(self, host: str | None = None) -> str | None:
        """Returns the command that logs the forge's own tool in, if reviewd can use that tool's token."""
        return None

    def logged_in_token(self, host: str) -> str | None:
        """Returns the token that `login_command` has stored for a host."""
        return None


@cache
def profile_of(kind: ForgeKind) -> ForgeProfile:
    """Loads a forge's profile. The forges are plug-ins of this lower layer, which therefore imports none by itself."""
    if kind is ForgeKind.LOCAL:
        return ForgeProfile()
    profile: ForgeProfile = import_module(f"reviewd.forges.{kind}.profile").PROFILE
    return profile


def hosted_profiles() -> dict[ForgeKind, ForgeProfile]:
    """Returns the profile of every forge that runs on a server."""
    return {kind: profile_of(kind) for kind in ForgeKind if kind is not ForgeKind.LOCAL}
