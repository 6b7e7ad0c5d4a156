"""Copies the variables that the daemon needs into `keys.env`, because a service starts without the shell's."""

import os

from dotenv import set_key

from reviewd import agents
from reviewd.config import Settings
from reviewd.forges import tokens
from reviewd.home import Home

# Without them the service would reach the servers by another route. A proxy's address may hold a password.
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")


def wanted(settings: Settings) -> set[str]:
    """Returns the variables that these settings name, or fall back on."""
    usual = (name for source in settings.sources for name in tokens.variables(source))
    return {
        *settings.named_variables(),
        *agents.variables(settings),
        *usual,
        *_PROXIES,
        *map(str.lower, _PROXIES),
        *_CERTIFICATES,
    }


def unsaved(home: Home, settings: Settings) -> list[str]:
    """Returns the wanted variables that this shell has, and that `keys.env` lacks or has another value for."""
    saved = home.saved_keys()
    return sorted(name for name in wanted(settings) if os.environ.get(name) and os.environ[name] != saved.get(name))


def absent(settings: Settings) -> list[str]:
    """Returns the variables that the settings name, and that are set nowhere."""
    return sorted(name for name in set(settings.named_variables()) if not os.environ.get(name))


def save(home: Home, names: list[str]) -> None:
    home.keys.touch(0o600)
    home.keys.chmod(0o600)
    for name in names:
        set_key(home.keys, name, os.environ[name])
