"""Starts an agent CLI, once it is known to be safe, and turns the ways in which it ends into ours."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import from_json

from reviewd.agents.clis import process
from reviewd.agents.clis.cli import AgentCli, CliOutput, CliRequest, variables_like
from reviewd.agents.faults import classify, fault
from reviewd.errors import Cause, Failure, Pause

# What any program needs in order to run, to reach its provider and to open the keychain. No token is among them.
_BASIC = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
_QUICK = 60.0
"""Seconds, for a run that asks no model."""

_LOGGED_OUT = re.compile(r'not logged in|"loggedIn": ?false|no_credential|no authentication', re.IGNORECASE)
_UNKNOWN_FLAG = re.compile(r"(unknown (configuration field|feature|option)|unexpected argument) \S+", re.IGNORECASE)
_OFFLINE = re.compile(r"ECONN|ENOTFOUND|error sending request|stream disconnected|connect", re.IGNORECASE)

_vetted: set[tuple[Path, int]] = set()


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="reviewd-") as folder:
        (Path(folder) / "code").mkdir()
        yield Path(folder).resolve()


class CliRunner:
    def __init__(self, cli: AgentCli) -> None:
        self.cli = cli
        self.endpoint = cli.endpoint

    def program(self) -> Path:
        """Raises `Pause` if it is missing, or lacks a safeguard. Each version is asked once."""
        found = shutil.which(self.cli.command)
        if not found:
            setting = self.endpoint.setting("provider")
            message = f"{setting} is {self.endpoint.model.provider}, but {self.cli.command} is not on PATH."
            raise Pause(message, fix="Install it, or add its folder to reviewd's PATH.", cause=Cause.NO_MODEL)
        program = Path(found).absolute()
        version = (program.resolve(), program.stat().st_ctime_ns)
        if version not in _vetted:
            self._vet(program)
            _vetted.add(version)
        return program

    def check_login(self) -> None:
        keyed = (
            self.endpoint.key or self.endpoint.settings.base_url or any("_KEY" in name for name in self._environment())
        )
        if self.cli.login_status and not keyed and _LOGGED_OUT.search(self._ask(self.program(), self.cli.login_status)):
            raise self._fault(Cause.BAD_KEY, f"{self.cli.command} is not logged in")

    def run(
        self, job: CliRequest, prompt: str, report: CliOutput, *, enough: Callable[[], bool] = lambda: False
    ) -> None:
        """Fill in `report`, stopping the program if it has spent `enough`."""
        program = self.program()
        launch = self.cli.launch(job, program)
        report.session = launch.session

        def take(line: bytes) -> bool:
            self._note(line, report)
            report.out_of_budget |= not report.total and enough()
            return report.out_of_budget

        ending = process.run(
            [str(program), *launch.arguments],
            folder=launch.folder,
            environment=self._environment() | launch.variables,
            seconds=self.endpoint.settings.timeout.total_seconds(),
            take=take,
            stdin=prompt,
        )
        self.cli.finish(job, report)
        if ending.timed_out:
            raise self._fault(Cause.TIMEOUT, f"{self.cli.command} was stopped")
        if ending.code and (unknown := _UNKNOWN_FLAG.search(ending.complaint)):
            raise self._unsafe(program, f"does not know an argument ({unknown[0]})")
        if report.error or (ending.code and not report.out_of_budget and not report.total):
            said = report.error or f"{self.cli.command} ended with code {ending.code}: {_gist(ending.complaint)}"
            raise self._fault(_cause(report.status, said), said)

    def _note(self, line: bytes, report: CliOutput) -> None:
        if not line.startswith(b"{"):
            return
        try:
            self.cli.note(from_json(line), report)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            message = f"This version of {self.cli.command} prints events in a form that reviewd does not know."
            raise Failure(message, fix="Update both.", cause=Cause.NO_ANSWER) from error

    def _vet(self, program: Path) -> None:
        usage = self._ask(program, self.cli.help)
        needed = {word.partition("=")[0] for word in self.cli.safeguards if word.startswith("--")}
        listed = set(re.findall(r"--[\w-]+", usage))
        if missing := sorted(needed - listed):
            why = f"lacks {', '.join(missing)}" if needed & listed else f"does not start ({_gist(usage)})"
            raise self._unsafe(program, why)

    def _unsafe(self, program: Path, why: str) -> Pause:
        message = f"{program} ({self.endpoint.setting('provider')}) {why}, so it cannot be run safely."
        return Pause(message, fix=f"Install the latest {self.cli.command} and reviewd.", cause=Cause.NO_MODEL)

    def _ask(self, program: Path, arguments: tuple[str, ...]) -> str:
        lines: list[bytes] = []
        with scratch() as folder:
            try:
                ending = process.run(
                    [str(program), *arguments],
                    folder=folder,
                    environment=self._environment(),
                    seconds=_QUICK,
                    take=lines.append,
                )
            except OSError as error:
                return str(error)
        return b"\n".join(lines).decode(errors="replace") + ending.complaint

    def _environment(self) -> dict[str, str]:
        return variables_like(_BASIC) | self.cli.inherited(self.endpoint.settings)

    def _fault(self, cause: Cause, said: str) -> Failure:
        for name, value in self._environment().items():
            if value and re.search("KEY|TOKEN", name):
                said = said.replace(value, "[key]")
        return fault(self.endpoint, cause, said, log_in=self.cli.how_to_log_in())


def _cause(status: int | None, said: str) -> Cause:
    if _LOGGED_OUT.search(said):
        return Cause.BAD_KEY
    cause = classify(status, said)
    return Cause.NETWORK if cause is Cause.REQUEST_REFUSED and not status and _OFFLINE.search(said) else cause


def _gist(complaint: str) -> str:
    return " ".join(line.strip() for line in complaint.splitlines() if not line.lower().startswith("warning"))[:300]
