"""Runs a program in a process group of its own, with a deadline, and leaves nothing of it behind."""

import os
import selectors
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

_GRACE_SECONDS = 2.0
"""Seconds in which a program that is told to stop may save its session."""

# Kills the process group when a pipe from reviewd closes. That happens even after kill -9, so nothing goes on spending.
_REAPER = 'read -r _; kill -s KILL -- "-$0"'


@dataclass(frozen=True)
class ProcessExit:
    code: int
    stderr: str
    timed_out: bool


def run(
    command: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    on_line: Callable[[bytes], bool | None],
    stdin: str = "",
) -> ProcessExit:
    """Runs the command, and passes each line of its output to `on_line`, which may return True to stop the program."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        with (
            Popen(
                command, cwd=folder, env=environment, stdin=given, stdout=PIPE, stderr=errors, start_new_session=True
            ) as process,
            Popen(["/bin/sh", "-c", _REAPER, str(process.pid)], stdin=PIPE, stderr=DEVNULL, start_new_session=True),
        ):
            timed_out = False
            try:
                for line in _lines(process, time.monotonic() + seconds):
                    if on_line(line):
                        break
            except TimeoutError:
                timed_out = True
            finally:
                _ask_to_stop(process)
        errors.seek(0)
        return ProcessExit(process.returncode, errors.read().decode(errors="replace"), timed_out)


def _lines(process: Popen[bytes], deadline: float) -> Iterator[bytes]:
    """Yields lines until the program ends, even if a child that it left behind still holds the pipe."""
    assert process.stdout
    rest = b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            ended = process.poll() is not None
            chunk = os.read(process.stdout.fileno(), 1 << 20) if selector.select(0.05) else b""
            *lines, rest = (rest + chunk).split(b"\n")
            yield from lines
            if not chunk:
                if ended:
                    yield rest
                    return
                time.sleep(0.01)
    raise TimeoutError


def _ask_to_stop(process: Popen[bytes]) -> None:
    # macOS gives a PermissionError for a group that has just ended.
    with suppress(ProcessLookupError, PermissionError, TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(_GRACE_SECONDS)
