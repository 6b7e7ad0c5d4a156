"""Installs, checks and removes the service."""

import os
import sys

from reviewd.config import Settings
from reviewd.errors import Failure, Misuse
from reviewd.home import Home
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.service import keys
from reviewd.service.interface import ServiceDefinition, ServiceManager
from reviewd.service.launchd import Launchd
from reviewd.service.systemd import Systemd
from reviewd.storage import write_atomically

# A service has no shell. These say where its folders are, and where git, gh and the agent CLIs are.
_INHERITED = ("PATH", "LANG", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR")


def manager() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def definition(home: Home) -> ServiceDefinition:
    """Returns how the service starts the daemon. It holds no secret: those are in `keys.env`."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if os.environ.get("REVIEWD_HOME"):
        environment["REVIEWD_HOME"] = str(home.data)
    return ServiceDefinition([sys.executable, "-P", "-m", "reviewd", "up", "--no-open"], home.data, environment)


def install(manager: ServiceManager, home: Home, settings: Settings) -> list[str]:
    """Saves the keys that the service needs, and installs and starts it. Returns the names of the keys it saved."""
    if not home.settings.exists() or not settings.sources:
        raise Misuse("A service cannot ask what to watch or what to spend.", fix="Run `reviewd init` first.")
    if missing := keys.absent(settings):
        raise Misuse(f"The settings name {', '.join(missing)}, which this shell lacks.", fix="Set that, and try again.")
    if not manager.is_running() and Heartbeat(home).running():
        raise Failure("reviewd is running in a terminal.", fix="Stop it first.")
    if unsaved := keys.unsaved(home, settings):
        keys.save(home, unsaved)
    write_atomically(manager.path, manager.render(definition(home)))
    manager.start()
    return unsaved


def problems(manager: ServiceManager, home: Home, settings: Settings) -> list[str]:
    """Returns one message for each thing that is wrong with the service. Raises if it is not installed."""
    if not manager.path.exists():
        raise Failure("The service is not installed.", fix="Run `reviewd service install`.")
    found = [] if manager.is_running() else ["It is not running."]
    if lacking := [*keys.absent(settings), *keys.unsaved(home, settings)]:
        found.append(f"It lacks this shell's {', '.join(lacking)}. Set that, and run `reviewd service install` again.")
    if home.keys.exists() and home.keys.stat().st_mode & 0o077:
        found.append(f"Others can read {home.keys}. Run chmod 600 on it.")
    return found


def uninstall(manager: ServiceManager) -> None:
    if manager.path.exists():
        manager.stop()
        manager.path.unlink()
