"""Starts an agent CLI, once it is known to be safe, and turns its errors into ours."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import from_json

from reviewd.agents.clis import process
from reviewd.agents.clis.interface import AgentCli, CliOutput, CliRequest, is_secret, variables_like
from reviewd.agents.faults import classify, fault, setup_fault
from reviewd.errors import Cause, Failure, Pause

# What any program needs in order to run, to reach its provider and to open the keychain. No token is among them.
_BASIC_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
_QUICK_SECONDS = 60.0
"""For a run that asks no model."""

_LOGGED_OUT = re.compile(r'not logged in|"loggedIn": ?false|no_credential|no authentication', re.IGNORECASE)
_UNKNOWN_FLAG = re.compile(r"(unknown (configuration field|feature|option)|unexpected argument) \S+", re.IGNORECASE)
_OFFLINE = re.compile(r"ECONN|ENOTFOUND|error sending request|stream disconnected|connect", re.IGNORECASE)

_checked_versions: set[tuple[Path, int]] = set()


@contextmanager
def scratch() -> Iterator[Path]:
    """Yields a private temporary folder, with an empty `code` folder in it."""
    with tempfile.TemporaryDirectory(prefix="reviewd-") as folder:
        (Path(folder) / "code").mkdir()
        yield Path(folder).resolve()


class CliRunner:
    """Runs one agent CLI for one model."""

    def __init__(self, cli: AgentCli) -> None:
        self.cli = cli
        self.endpoint = cli.endpoint

    def program(self) -> Path:
        """Returns its path, or raises `Pause` if it is missing or lacks a safeguard. Each version is checked once."""
        found = shutil.which(self.cli.command)
        if not found:
            setting = self.endpoint.setting("provider")
            message = f"{setting} is {self.endpoint.model.provider}, but {self.cli.command} is not on PATH."
            raise Pause(message, fix="Install it, or add its folder to reviewd's PATH.", cause=Cause.NO_MODEL)
        program = Path(found).absolute()
        version = (program.resolve(), program.stat().st_ctime_ns)
        if version not in _checked_versions:
            self._check_safeguards(program)
            _checked_versions.add(version)
        return program

    def check_login(self) -> None:
        """Raises `Pause` if the program needs its own login, and says that it has none."""
        if not self.cli.login_status or self.cli.has_outside_login():
            return
        if _LOGGED_OUT.search(self._output_of(self.program(), self.cli.login_status)):
            raise self._fault(Cause.BAD_KEY, f"{self.cli.command} is not logged in")

    def run(
        self, request: CliRequest, prompt: str, output: CliOutput, *, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        """Runs the program and fills in `output`. `should_stop` is asked after each line, until the run has ended."""
        program = self.program()
        command = self.cli.build_command(request, program)
        output.session = command.session

        def on_line(line: bytes) -> bool:
            self._read_line(line, output)
            if not output.total and should_stop():
                output.out_of_budget = True
            return output.out_of_budget

        ending = process.run(
            [str(program), *command.arguments],
            folder=command.folder,
            environment=self._environment() | command.variables,
            seconds=self.endpoint.settings.timeout.total_seconds(),
            on_line=on_line,
            stdin=prompt,
        )
        self.cli.finish(request, output)
        if ending.timed_out:
            raise self._fault(Cause.TIMEOUT, f"{self.cli.command} was stopped")
        if ending.code and (unknown := _UNKNOWN_FLAG.search(ending.stderr)):
            raise self._unsafe(program, f"does not know an argument ({unknown[0]})")
        if output.error or (ending.code and not output.out_of_budget and not output.total):
            error = output.error or f"{self.cli.command} ended with code {ending.code}: {_summary(ending.stderr)}"
            raise setup_fault(self.endpoint, self._masked(error)) or self._fault(_cause(output.status, error), error)

    def _read_line(self, line: bytes, output: CliOutput) -> None:
        if not line.startswith(b"{"):
            return
        try:
            self.cli.read_event(from_json(line), output)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            message = f"This version of {self.cli.command} prints events in a form that reviewd does not know."
            raise Failure(message, fix="Update both.", cause=Cause.NO_ANSWER) from error

    def _check_safeguards(self, program: Path) -> None:
        usage = self._output_of(program, self.cli.help)
        needed = {word.partition("=")[0] for word in self.cli.safeguards if word.startswith("--")}
        listed = set(re.findall(r"--[\w-]+", usage))
        if missing := sorted(needed - listed):
            why = f"lacks {', '.join(missing)}" if needed & listed else f"does not start ({_summary(usage)})"
            raise self._unsafe(program, why)

    def _unsafe(self, program: Path, why: str) -> Pause:
        message = f"{program} ({self.endpoint.setting('provider')}) {why}, so it cannot be run safely."
        return Pause(message, fix=f"Install the latest {self.cli.command} and reviewd.", cause=Cause.NO_MODEL)

    def _output_of(self, program: Path, arguments: tuple[str, ...]) -> str:
        lines: list[bytes] = []
        with scratch() as folder:
            try:
                ending = process.run(
                    [str(program), *arguments],
                    folder=folder,
                    environment=self._environment(),
                    seconds=_QUICK_SECONDS,
                    on_line=lines.append,
                )
            except OSError as error:
                return str(error)
        return b"\n".join(lines).decode(errors="replace") + ending.stderr

    def _environment(self) -> dict[str, str]:
        variables = variables_like(_BASIC_VARIABLES) | self.cli.inherited(self.endpoint.settings)
        exempt = variables.get("no_proxy") or variables.get("NO_PROXY")
        if exempt != "*" and any(name.upper().endswith("_PROXY") for name in variables):
            # A model on this machine is reached directly. Programs differ in which spelling they read.
            direct = ",".join(filter(None, [exempt, "localhost,127.0.0.1,::1"]))
            variables |= {"NO_PROXY": direct, "no_proxy": direct}
        return variables

    def _masked(self, text: str) -> str:
        for name, value in self._environment().items():
            if value and is_secret(name):
                text = text.replace(value, "[key]")
        return text

    def _fault(self, cause: Cause, detail: str) -> Failure:
        return fault(self.endpoint, cause, self._masked(detail), log_in=self.cli.how_to_log_in())


def _cause(status: int | None, error: str) -> Cause:
    if _LOGGED_OUT.search(error):
        return Cause.BAD_KEY
    cause = classify(status, error)
    return Cause.NETWORK if cause is Cause.REQUEST_REFUSED and not status and _OFFLINE.search(error) else cause


def _summary(stderr: str) -> str:
    return " ".join(line.strip() for line in stderr.splitlines() if not line.lower().startswith("warning"))[:300]
