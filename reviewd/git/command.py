"""Runs git with a deadline, without hooks, and without prompts."""

import os
import re
import signal
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reviewd.errors import Cause, Failure, Pause
from reviewd.git.failures import failure_of

DEADLINE = 120.0
"""Seconds, for any command that does not cross a network."""
OLDEST_VERSION = (2, 38)
"""The first with `merge-tree --write-tree` and `grep --max-count`."""

_OPTIONS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.attributesFile=/dev/null",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.version=2",
    "safe.bareRepository=all",
)

# These are removed from git's environment. If a hook calls reviewd, they point at the user's repository.
_INHERITED = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
}

IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "reviewd"), ("EMAIL", "reviewd@localhost"), ("DATE", "2000-01-01T00:00:00Z"))
}
"""The author and date of commits that reviewd makes for its own use, so that equal content gives an equal id."""

WITHOUT_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

_INSTALL_GIT = f"Install git {OLDEST_VERSION[0]}.{OLDEST_VERSION[1]} or later."
_checked_paths: set[str | None] = set()
"""The values of PATH on which a recent enough git has been found."""


def decode_path(raw: bytes) -> str:
    """Decodes a file name. Bytes that are not UTF-8 are escaped, which keeps names distinct and valid in JSON."""
    return raw.decode(errors="backslashreplace")


def configured(*settings: str) -> list[str]:
    """Returns the arguments with which these `name=value` settings override the user's own."""
    return [word for setting in settings for word in ("-c", setting)]


def settings_environment(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Returns the variables that pass settings to git. Unlike arguments, they are hidden from other users."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def require_recent_git() -> None:
    """Raises a `Pause` if git is too old. An old one would make the map, but fail a model's every search."""
    search_path = os.environ.get("PATH")
    if search_path in _checked_paths:
        return
    found = re.findall(r"\d+", Git(Path("/")).text("version"))[:2]
    if tuple(map(int, found)) < OLDEST_VERSION:
        raise Pause(f"git {'.'.join(found)} is too old.", fix=_INSTALL_GIT, cause=Cause.GIT)
    _checked_paths.add(search_path)


class Git:
    """Runs git commands in one folder."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
        deadline: float | None = None,
    ) -> bytes:
        """Returns the command's output. `ok` lists the exit codes that are answers and not failures."""
        with self._start(args, env or {}) as process:
            try:
                output, stderr = process.communicate(stdin, timeout=deadline or DEADLINE)
            except subprocess.TimeoutExpired as late:
                message = f"git {verb_of(args)} gave no answer within {late.timeout:.0f} s in {self.path}."
                raise Pause(message, cause=Cause.TIMEOUT) from None
            finally:
                # This is not `poll()`, because git may have ended and left a helper that keeps its output open.
                if process.returncode is None:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)
        self._check(args, stderr.decode(errors="replace"), succeeded=process.returncode in ok)
        return output

    def text(self, *args: str, ok: Collection[int] = (0,), env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, ok=ok, env=env).decode(errors="replace").strip()

    def commit(self, revision: str) -> str | None:
        """Returns the full id of the commit that `revision` names, or None if this repository has no such commit."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.text("rev-parse", *arguments, ok=(0, 1, 128)) or None

    def merge_bases(self, one: str, other: str) -> list[str]:
        return self.text("merge-base", "--all", one, other, ok=(0, 1)).split()

    def contains(self, tip: str, commit: str) -> bool:
        return commit in self.merge_bases(tip, commit)

    def _environment(self, args: tuple[str, ...]) -> dict[str, str]:
        """Returns the variables that a subclass adds to a command's environment."""
        return {}

    def _check(self, args: tuple[str, ...], stderr: str, *, succeeded: bool) -> None:
        if not succeeded:
            raise failure_of(verb_of(args), stderr)

    def _start(self, args: tuple[str, ...], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        environment |= {**self._environment(args), **env}
        try:
            return subprocess.Popen(
                ["git", "-C", str(self.path), *configured(*_OPTIONS), *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Pause("There is no git on PATH.", fix=_INSTALL_GIT, cause=Cause.GIT) from None
        except (OSError, ValueError) as error:
            raise Failure(f"git {verb_of(args)} could not be started: {error}.", cause=Cause.GIT) from None


def verb_of(args: tuple[str, ...]) -> str:
    """Returns the subcommand, such as `fetch`, which may follow `-c name=value` options."""
    return next(word for word in args if not word.startswith("-") and "=" not in word)
