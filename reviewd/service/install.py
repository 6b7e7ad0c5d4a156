"""Starts the daemon at login, as a systemd user unit or a launchd agent."""

import os
import sys

from reviewd.home import Home
from reviewd.service.launchd import Launchd
from reviewd.service.manager import ServiceDefinition, ServiceManager
from reviewd.service.systemd import Systemd

# A service has no shell. These say where its folders are, and where git, gh and the agent CLIs are.
_INHERITED = ("PATH", "LANG", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR")


def manager() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def job(home: Home) -> ServiceDefinition:
    """It holds no secret: those are in `keys.env`."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if os.environ.get("REVIEWD_HOME"):
        environment["REVIEWD_HOME"] = str(home.data)
    return ServiceDefinition([sys.executable, "-P", "-m", "reviewd", "up", "--no-open"], home.data, environment)
