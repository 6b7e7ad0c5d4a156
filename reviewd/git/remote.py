"""Where git fetches from, and the credentials and network settings that it is given."""

import base64
import os
from dataclasses import dataclass, field

from reviewd.git.command import settings_environment

_LOOPBACK = "localhost,127.0.0.1,::1"
# Git's name for each variable that the HTTP clients of the forges and the models read.
_CERTIFICATE_VARIABLES = {"GIT_SSL_CAINFO": "SSL_CERT_FILE", "GIT_SSL_CAPATH": "SSL_CERT_DIR"}


@dataclass(frozen=True)
class Remote:
    """A repository that git can fetch from."""

    url: str
    """An address without credentials, or an absolute path."""
    token: str | None = field(default=None, repr=False)
    user: str = "x-access-token"
    follows_rewrites: bool = True
    """Whether the user's `url.<base>.insteadOf` settings may send a fetch to another address."""

    @property
    def environment(self) -> dict[str, str]:
        """The variables that give git the token. It is never put in an argument or a stored URL."""
        # A transfer that stalls for two minutes is given up.
        settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120")]
        # Of several rewrites git takes the longest match, so one of the whole address to itself overrides the user's.
        if not self.follows_rewrites:
            settings.append((f"url.{self.url}.insteadOf", self.url))
        if self.token:
            credentials = base64.b64encode(f"{self.user}:{self.token}".encode()).decode()
            header = f"http.{self.url}.extraHeader"
            # An empty value clears a list. After a refusal git would try the user's own login, and then erase it.
            settings += [("credential.helper", ""), (header, ""), (header, f"Authorization: Basic {credentials}")]
            # A push is made with the token, and never with the user's ssh key.
            settings.append((f"url.{self.url}.pushInsteadOf", self.url))
        return settings_environment(settings)


@dataclass(frozen=True)
class ChangeRefs:
    """Where git finds a change. `head` and `target` are each a full ref or a commit's id."""

    remote: Remote
    head: str
    target: str
    head_remote: Remote | None = None
    """The fork that has the head, if the repository itself has no ref for it."""


def network_environment() -> dict[str, str]:
    """Returns the variables that make git trust the same authorities as reviewd, and reach loopback without a proxy."""
    environment = {
        git_name: os.environ[name]
        for git_name, name in _CERTIFICATE_VARIABLES.items()
        if os.environ.get(name) and git_name not in os.environ
    }
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if unproxied != "*":
        environment["no_proxy"] = f"{unproxied},{_LOOPBACK}" if unproxied else _LOOPBACK
    return environment
