"""Runs the daemon as a launchd agent, on macOS."""

import os
import plistlib
import time
from pathlib import Path

from reviewd.service.interface import ServiceDefinition, run_command

LABEL = "local.reviewd"
LOG = "service.log"


class Launchd:
    """The `ServiceManager` that calls `launchctl`."""

    advice = f"Its log is {LOG}, in reviewd's folder."

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def render(self, definition: ServiceDefinition) -> str:
        agent = {
            "Label": LABEL,
            "ProgramArguments": definition.command,
            "WorkingDirectory": str(definition.folder),
            "EnvironmentVariables": definition.environment,
            "StandardErrorPath": str(definition.folder / LOG),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 30,
        }
        return plistlib.dumps(agent).decode()

    def start(self) -> None:
        self.stop()
        run_command("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        run_command("launchctl", "bootout", f"{self._domain}/{LABEL}", check=False)
        # `bootout` returns before the agent has gone, and until then the same label cannot be loaded.
        deadline = time.monotonic() + 10
        while self._state() and time.monotonic() < deadline:
            time.sleep(0.2)

    def is_running(self) -> bool:
        return "state = running" in self._state()

    def _state(self) -> str:
        return run_command("launchctl", "print", f"{self._domain}/{LABEL}", check=False)
