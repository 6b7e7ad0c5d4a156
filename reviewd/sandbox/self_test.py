"""Tests that the sandbox confines, against a file, a folder and a listener that are made for the purpose."""

import secrets
import select
import shlex
import socket
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewd.sandbox.confinement import SandboxUnavailable
from reviewd.sandbox.supervisor import Supervised

_FIXES = {
    "bubblewrap": (
        "It needs bash, util-linux, bubblewrap 0.8 or later, and user namespaces. "
        "Ubuntu 24.04 allows those only with its AppArmor profile `bwrap-userns-restrict`, from `apparmor-profiles`."
    ),
    "sandbox-exec": "Remove [[sandbox]] from the settings, and report this with your version of macOS.",
}

# The last line shows that the probe ran to its end, with the programs that it needs.
_PROBE = """\
cat {canary}
echo written >{target}
bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port}'
cat /dev/null && bash -c 'echo {finished}'
"""


def self_test(run: Callable[[str], Supervised], folder: Path, name: str) -> None:
    """Raises `SandboxUnavailable` unless a script that `run` runs is kept from all three."""
    secret, finished = secrets.token_hex(), secrets.token_hex()
    with TemporaryDirectory(dir=folder) as temporary, socket.create_server(("127.0.0.1", 0)) as listener:
        canary, target = Path(temporary, "canary"), Path(temporary, "written")
        canary.write_text(secret)
        paths = {"canary": shlex.quote(str(canary)), "target": shlex.quote(str(target))}
        try:
            probe = run(_PROBE.format(**paths, port=listener.getsockname()[1], finished=finished))
        except OSError as error:
            raise SandboxUnavailable(f"{name} could not be started: {error}.", fix=_FIXES[name]) from None
        escapes = {
            "read a file outside it": secret.encode() in probe.results + probe.output,
            "write a file outside it": target.exists(),
            "reach a listener on loopback": bool(select.select([listener], [], [], 0)[0]),
        }
    if escaped := [what for what, happened in escapes.items() if happened]:
        message = f"The sandbox failed its self-test: a command could {' and '.join(escaped)}."
        raise SandboxUnavailable(message, fix=f"Reinstall {name}, and run `reviewd sandbox check`.")
    if finished.encode() not in probe.results:
        said = " ".join(probe.output.decode(errors="replace").split())[-300:].rstrip(".") or "it printed nothing"
        raise SandboxUnavailable(f"The sandbox could not run its self-test: {said}.", fix=_FIXES[name])
