"""Runs one command in a throw-away copy of a commit."""

import os
import re
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from reviewd.config.sandbox import SandboxSettings
from reviewd.errors import Failure
from reviewd.git.tree import Tree
from reviewd.home import Home
from reviewd.sandbox import archives
from reviewd.sandbox.archives import ArchivedFile
from reviewd.sandbox.bubblewrap import Bubblewrap
from reviewd.sandbox.confinement import Confiner, RunLimits, SandboxAccess
from reviewd.sandbox.folders import readable_folders, remove_folder, search_path
from reviewd.sandbox.seatbelt import Seatbelt
from reviewd.sandbox.self_test import self_test
from reviewd.sandbox.supervisor import PassedLimit, Supervised, size_of, supervise
from reviewd.signals import redact
from reviewd.storage import locked, slug

COPY = "repo"
"""The folder of the commit's files, in the sandbox's root."""

# The command prints on standard error. Standard output has one line for its exit code, and then its reports.
_SCRIPT = """\
mkdir -p {root} && cd {root} && mkdir -p repo home tmp reports && tar -xf - && cd repo || exit
/bin/sh -c {command} </dev/null >&2
code=$?
if head -c 65536 /dev/zero >../room 2>/dev/null; then echo "$code"; else echo full; fi
cd {root} && tar -cf - reports {reports} 2>/dev/null
"""
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_STOPPED = {
    PassedLimit.TIME: "it ran out of time",
    PassedLimit.MEMORY: "it used too much memory",
    PassedLimit.PROCESSES: "it started too many processes",
    PassedLimit.DISK: "it filled its disk",
    PassedLimit.OUTPUT: "it printed too much",
}


class OutOfTime(Failure):
    """The round's time for running things is used up."""

    def __init__(self) -> None:
        super().__init__("The round's time in the sandbox was used up.", fix="Its limit is `round_timeout`.")


class TimeAllowance:
    """Seconds that several runs share, waiting included."""

    def __init__(self, seconds: float, per_command: float) -> None:
        self.left = seconds
        self.per_command = per_command


@dataclass(frozen=True)
class RunResult:
    """How a command ended. All of it is untrusted."""

    code: int | None
    """None if it was stopped."""
    output: str
    """The end of what it printed, not yet masked."""
    reports: Mapping[str, bytes] = field(default_factory=dict)
    stopped: PassedLimit | None = None

    @property
    def ending(self) -> str:
        """Completes a sentence that starts with the command."""
        if self.stopped:
            return f"was stopped: {_STOPPED[self.stopped]} (the limit is `{self.stopped}`)"
        return f"ended with exit code {self.code}"

    def tail(self, limit: int = 2000) -> str:
        text = masked(self.output[-2 * limit - 8000 :]).strip()
        return text if len(text) <= limit else f"…{text[-limit:]}"


def masked(text: str) -> str:
    """Returns text from the sandbox without secrets and terminal codes."""
    return redact("", _TERMINAL_CODES.sub("", text.encode(errors="replace").decode()))


class Sandbox:
    """The sandbox of one repository. It cannot be made unless it passes its self-test."""

    def __init__(self, home: Home, settings: SandboxSettings, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called while a command runs, and raises to end it."""
        self.settings = settings
        self.folder = home.cache / "sandbox" / slug(settings.repo)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.confiner = _confiner(self.folder)
        self.access = readable_folders(home, settings)
        self.installed_files: dict[str, ArchivedFile] = {}
        """The single files that `prepare` left in the copy. Its folders are in `access`."""
        self._slots = home.cache / "sandbox" / "slots"
        self._check = check
        self._archives: dict[str, IO[bytes]] = {}
        self._archives_lock = threading.Lock()
        self._open_files = ExitStack()
        self._limits = RunLimits(30, settings.memory, settings.disk, settings.processes, settings.output)
        self_test(self._run_probe, self.folder, self.confiner.name)

    @property
    def copy(self) -> Path:
        """Where commands see the commit's files."""
        return self.confiner.root / COPY

    def allowance(self) -> TimeAllowance:
        return TimeAllowance(self.settings.round_timeout.total_seconds(), self.settings.timeout.total_seconds())

    def close(self) -> None:
        self._open_files.close()

    def run(
        self,
        tree: Tree,
        command: str,
        allowance: TimeAllowance,
        files: Mapping[str, ArchivedFile] | None = None,
        access: SandboxAccess | None = None,
    ) -> RunResult:
        """Runs a shell command at the top of a fresh copy of `tree`. `files` are added, by their place in the root."""
        started = time.monotonic()
        deadline = started + allowance.left
        access = access or self.access
        try:
            with self._slot(deadline), TemporaryFile(dir=self.folder) as archive:
                with self._archives_lock:
                    self._write_archive(archive, tree, {**self.installed_files, **(files or {})})
                seconds = min(allowance.per_command, deadline - time.monotonic())
                reports = " ".join(f"{COPY}/{pattern}" for pattern in self.settings.reports)
                root = shlex.quote(str(self.confiner.root))
                script = _SCRIPT.format(root=root, command=shlex.quote(command), reports=reports)
                return _result(self._start(script, archive, access, replace(self._limits, seconds=seconds)))
        finally:
            allowance.left -= time.monotonic() - started

    def _run_probe(self, script: str) -> Supervised:
        with Path(os.devnull).open("rb") as nothing:
            # The probe needs no root, and on macOS another round may be using it.
            command = self.confiner.command(script, replace(self.access, placed={}), self._limits)
            return supervise(command, self._environment(), nothing, self._limits, None, self._check)

    def _start(self, script: str, archive: IO[bytes], access: SandboxAccess, limits: RunLimits) -> Supervised:
        command = self.confiner.command(script, access, limits)
        host_root = self.confiner.host_root
        if not host_root:
            return supervise(command, self._environment(), archive, limits, access.keep_in, self._check)
        remove_folder(host_root)
        host_root.mkdir()
        # The dependencies are copied into this folder, and do not count as written.
        shared = sum(map(size_of, access.placed.values()))
        try:
            limits = replace(limits, disk=limits.disk + shared)
            return supervise(command, self._environment(), archive, limits, host_root, self._check)
        finally:
            if access.keep_in:
                host_root.replace(access.keep_in)
            remove_folder(host_root)

    def _environment(self) -> dict[str, str]:
        root = self.confiner.root
        return {
            "PATH": search_path(self.copy, self.access.readable, self.confiner.system_folders),
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "REVIEWD_REPORTS": str(root / "reports"),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "CI": "true",
            "NO_COLOR": "1",
            # Without this, `uv run` would try to write to the installed dependencies.
            "UV_NO_SYNC": "1",
        }

    def _write_archive(self, archive: IO[bytes], tree: Tree, files: Mapping[str, ArchivedFile]) -> None:
        placed = tuple(f"{place}/" for place in self.access.placed)
        key = f"{tree.commit} {placed}"
        if key not in self._archives:
            kept = self._open_files.enter_context(TemporaryFile(dir=self.folder))  # noqa: SIM115
            entries = {path: entry for path, entry in tree.entries.items() if not f"{COPY}/{path}/".startswith(placed)}
            for batch in archives.files_of(tree, entries, self.settings.disk):
                archives.add_files(kept, {f"{COPY}/{path}": file for path, file in batch.items()})
            self._archives[key] = kept
        self._archives[key].seek(0)
        shutil.copyfileobj(self._archives[key], archive)
        archives.add_files(archive, files)
        archive.write(archives.END_OF_ARCHIVE)
        archive.seek(0)

    @contextmanager
    def holding(self, folders: Sequence[Path], deadline: float) -> Iterator[None]:
        """Locks one of the folders against other threads and processes, or raises `OutOfTime` at the deadline."""
        with ExitStack() as held:
            while time.monotonic() < deadline:
                if _try_to_lock(held, folders):
                    yield
                    return
                self._check()
                time.sleep(0.1)
        raise OutOfTime

    @contextmanager
    def _slot(self, deadline: float) -> Iterator[None]:
        """Waits for one of the slots that all repositories share. On macOS, runs of one repository share a root too."""
        slots = [self._slots / str(number) for number in range(self.settings.at_once)]
        own_turn = self.holding([self.folder], deadline) if self.confiner.host_root else nullcontext()
        with own_turn, self.holding(slots, deadline):
            yield


def _try_to_lock(held: ExitStack, folders: Sequence[Path]) -> bool:
    for folder in folders:
        try:
            held.enter_context(locked(folder, wait=False))
        except BlockingIOError:
            continue
        return True
    return False


def _confiner(folder: Path) -> Confiner:
    if sys.platform == "darwin":
        return Seatbelt(folder / "root")
    return Bubblewrap()


def _result(run: Supervised) -> RunResult:
    output = run.output.decode(errors="replace")
    status, _, reports = bytes(run.results).partition(b"\n")
    if run.stopped or status == b"full":
        return RunResult(None, output, stopped=run.stopped or PassedLimit.DISK)
    if not re.fullmatch(rb"\d{1,3}", status):
        raise Failure(f"The sandbox ended before its command did. {RunResult(None, output).tail(400)}".strip())
    return RunResult(int(status), output, archives.regular_files(reports))
