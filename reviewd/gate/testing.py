"""Runs the person's own test command. This is the only place where reviewd runs a change's code."""

import os
import subprocess
from collections import deque
from collections.abc import Callable
from pathlib import Path

from reviewd.config.gate import GateSettings
from reviewd.errors import Failure, Misuse
from reviewd.forges.clone import Clone
from reviewd.signals.testruns import ran_no_tests

KEPT_LINES = 100_000


def command_for(clone: Clone, settings: GateSettings) -> str:
    """Returns the test command set for this clone, or else the general one."""
    own = (command for path, command in settings.tests.items() if _resolved(path) == _resolved(clone.repo.url))
    if command := next(own, settings.test):
        return command
    raise Misuse("No test command is set.", fix='Add [gate] with test = "make test" to config.toml.')


def run(command: str, clone: Clone, show: Callable[[str], None]) -> None:
    """Raises unless the command passes and runs some tests. Its output is shown as it comes."""
    # In a git hook, these variables would point the tests' own git commands at this repository.
    git_variables = set(clone.text("rev-parse", "--local-env-vars").split())
    environment = {name: value for name, value in os.environ.items() if name not in git_variables}
    lines: deque[str] = deque(maxlen=KEPT_LINES)
    with subprocess.Popen(
        command,
        shell=True,
        cwd=clone.text("rev-parse", "--show-toplevel"),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            show(line.removesuffix("\n"))
    if process.returncode:
        raise Failure(f"`{command}` failed with exit code {process.returncode}.")
    if ran_no_tests("".join(lines)):
        raise Failure(f"`{command}` reported that it ran no tests, which is not a pass.")


def _resolved(path: str) -> Path:
    return Path(path).expanduser().resolve()
