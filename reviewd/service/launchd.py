"""A launchd agent."""

import os
import plistlib
import time
from pathlib import Path

from reviewd.service.manager import ServiceDefinition, call

LABEL = "local.reviewd"
LOG = "service.log"


class Launchd:
    advice = f"Its log is {LOG}, in reviewd's folder."

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def describe(self, job: ServiceDefinition) -> str:
        agent = {
            "Label": LABEL,
            "ProgramArguments": job.command,
            "WorkingDirectory": str(job.folder),
            "EnvironmentVariables": job.environment,
            "StandardErrorPath": str(job.folder / LOG),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 30,
        }
        return plistlib.dumps(agent).decode()

    def start(self) -> None:
        self.stop()
        call("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        call("launchctl", "bootout", f"{self._domain}/{LABEL}", check=False)
        # It returns before the agent has gone, and until then the same label cannot be loaded.
        deadline = time.monotonic() + 10
        while self._state() and time.monotonic() < deadline:
            time.sleep(0.2)

    def running(self) -> bool:
        return "state = running" in self._state()

    def _state(self) -> str:
        return call("launchctl", "print", f"{self._domain}/{LABEL}", check=False)
