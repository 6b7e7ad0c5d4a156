"""Starts a confined command, watches it against its limits, and leaves none of its processes behind."""

import os
import selectors
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

import psutil

from reviewd.sandbox.confinement import RunLimits

KEPT_OUTPUT_BYTES = 256_000
MAX_RESULT_BYTES = 64_000_000
LOOK_SECONDS = 0.2
DISK_LOOK_SECONDS = 2

# Kills the process group when a pipe from reviewd closes, which happens even after kill -9.
_REAPER = 'read -r _; kill -s KILL -- "-$0"'


class PassedLimit(StrEnum):
    """The limit that a command passed. Each value is the name of its setting."""

    TIME = "timeout"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    OUTPUT = "output"


@dataclass
class Supervised:
    """What a command left. The script keeps its standard output for results, and prints on standard error."""

    results: bytearray
    output: bytearray
    """The end of what it printed."""
    printed: int = 0
    stopped: PassedLimit | None = None


def supervise(
    command: Sequence[str],
    environment: Mapping[str, str],
    stdin: IO[bytes],
    limits: RunLimits,
    written: Path | None,
    check: Callable[[], None],
) -> Supervised:
    """Runs the command to its end or to a limit. `written` is the host's folder that it writes to, if it has one."""
    run = Supervised(bytearray(), bytearray())
    with (
        Popen(command, cwd="/", env=environment, stdin=stdin, stdout=PIPE, stderr=PIPE, start_new_session=True) as top,
        Popen(["/bin/sh", "-c", _REAPER, str(top.pid)], env={}, stdin=PIPE, stderr=DEVNULL, start_new_session=True),
        selectors.DefaultSelector() as selector,
    ):
        assert top.stdout and top.stderr
        selector.register(top.stdout, selectors.EVENT_READ, run.results)
        selector.register(top.stderr, selectors.EVENT_READ, run.output)
        watch = _UsageWatch(top.pid, limits, written, check)
        try:
            while selector.get_map() and not run.stopped:
                has_ended = top.poll() is not None
                ready = selector.select(0.05)
                if has_ended and not ready:  # A child that it left behind still holds the pipes.
                    break
                for key, _ in ready:
                    chunk = os.read(key.fd, 1 << 20)
                    key.data.extend(chunk)
                    run.printed += len(chunk) if key.data is run.output else 0
                    if not chunk:
                        selector.unregister(key.fileobj)
                del run.output[:-KEPT_OUTPUT_BYTES]
                is_too_much = run.printed > limits.output or len(run.results) > MAX_RESULT_BYTES
                run.stopped = PassedLimit.OUTPUT if is_too_much else watch.passed_limit()
        finally:
            watch.kill_all()
    return run


class _UsageWatch:
    """Measures a process and its descendants from time to time."""

    def __init__(self, pid: int, limits: RunLimits, written: Path | None, check: Callable[[], None]) -> None:
        self._top = psutil.Process(pid)
        self._limits = limits
        self._written = written
        self._check = check
        self._seen: set[psutil.Process] = set()
        """On macOS an orphan leaves the tree, so each process is followed from when it is first seen."""
        now = time.monotonic()
        self._deadline = now + limits.seconds
        self._next_look = now + LOOK_SECONDS
        self._next_disk_look = now + DISK_LOOK_SECONDS

    def passed_limit(self) -> PassedLimit | None:
        now = time.monotonic()
        if now > self._deadline:
            return PassedLimit.TIME
        if now < self._next_look:
            return None
        self._check()
        threads, memory = self._usage()
        self._next_look = time.monotonic() + LOOK_SECONDS
        if threads > self._limits.processes:
            return PassedLimit.PROCESSES
        if memory > self._limits.memory:
            return PassedLimit.MEMORY
        if self._written and now > self._next_disk_look:
            size = size_of(self._written)
            self._next_disk_look = time.monotonic() + DISK_LOOK_SECONDS
            return PassedLimit.DISK if size > self._limits.disk else None
        return None

    def kill_all(self) -> None:
        """On Linux the kernel ends every process of the sandbox when the first one ends."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._top.pid, signal.SIGKILL)
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()

    def _usage(self) -> tuple[int, int]:
        with suppress(psutil.Error):
            self._seen.update(self._top.children(recursive=True))
        threads = memory = 0
        for process in list(self._seen):
            try:
                threads += process.num_threads()
                memory += process.memory_info().rss
            except psutil.Error:
                self._seen.discard(process)
        return threads, memory


def size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += Path(parent, name).lstat().st_blocks * 512
    return size
