"""Confines a command on Linux, in namespaces of its own.

Its writable folders are file systems in memory, of a fixed size, so nothing that it writes reaches the host's disk.
"""

import os
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from reviewd.sandbox.confinement import SPARE_PROCESSES, RunLimits, SandboxAccess, SandboxUnavailable

INSTALL = "Install bubblewrap 0.8 or later: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."
NOBODY = 65534
SMALL_FOLDER_BYTES = 64_000_000
NODE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")
"""The folders in `node_modules` that tools write to."""

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc, where package managers and services keep credentials.
_SETTINGS = ("alternatives", "ld.so.*", "localtime", "mime.types", "os-release", "protocols", "services", "java*")
_SETTINGS_FOR_NAMES = ("passwd", "group", "hosts", "nsswitch.conf", "resolv.conf")
_CERTIFICATES = ("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "ca-certificates")


class Bubblewrap:
    name = "bubblewrap"
    root = Path("/sandbox")
    host_root = None
    system_folders = tuple(map(Path, _PROGRAMS))

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if not program:
            raise SandboxUnavailable("There is no `bwrap` on PATH.", fix=INSTALL)
        self._program = program
        self._system = _system_mounts()

    def command(self, script: str, access: SandboxAccess, limits: RunLimits) -> list[str]:
        originals = [*access.readable, *access.placed.values(), *access.copied.values(), Path(self._program)]
        originals += [access.keep_in] if access.keep_in else []
        is_root = os.geteuid() == 0
        sources = {path: f"/sources/{number}" if is_root else str(path) for number, path in enumerate(originals)}

        command = [sources[Path(self._program)], "--unshare-all", "--unshare-user", "--disable-userns"]
        command += ["--die-with-parent", "--new-session", "--hostname", "sandbox"]
        command += ["--share-net"] if access.network else []
        command += [*self._system, "--proc", "/proc", "--dev", "/dev"]
        command += [*_tmpfs("/dev/shm", SMALL_FOLDER_BYTES), *_tmpfs("/tmp", limits.disk // 4)]
        command += self._host_folders(access, sources)
        if access.keep_in:
            command += ["--bind", sources[access.keep_in], str(self.root)]
        else:
            command += _tmpfs(self.root, limits.disk)
        for place, folder in access.placed.items():
            command += ["--ro-bind", sources[folder], str(self.root / place)]
            for name in _node_caches(folder):
                command += _tmpfs(self.root / place / name, SMALL_FOLDER_BYTES)
        for number, (place, folder) in enumerate(access.copied.items()):
            command += ["--ro-bind", sources[folder], f"/caches/{number}"]
            target = shlex.quote(str(self.root / place))
            script = f"mkdir -p {target} && cp -R /caches/{number}/. {target}\n{script}"
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]

        # The supervisor adds up the memory of all processes. This limit is for one that grows between two looks.
        command += ["prlimit", f"--data={2 * limits.memory + 1_000_000_000}", "--core=0"]
        command += [f"--nproc={limits.processes + SPARE_PROCESSES}", f"--fsize={limits.disk}", "/bin/sh", "-c", script]
        return self._as_nobody(command, sources, access.keep_in) if is_root else command

    def _host_folders(self, access: SandboxAccess, sources: dict[Path, str]) -> list[str]:
        """Mounts outer folders before inner ones, so that the innermost decides what is seen."""
        visible = [*self.system_folders, *access.readable]
        covered = [folder for folder in access.hidden if folder.is_dir() and _is_within(folder, visible)]
        arguments = []
        for folder in sorted([*access.readable, *covered], key=lambda folder: len(folder.parts)):
            arguments += _tmpfs(folder, 4096) if folder in covered else ["--ro-bind", sources[folder], str(folder)]
        return arguments

    def _as_nobody(self, command: list[str], sources: dict[Path, str], writable: Path | None) -> list[str]:
        """The kernel does not limit root's processes, so for root the sandbox is started by the user `nobody`.

        An outer bubblewrap first mounts the folders where that user can reach them.
        """
        outer = [self._program, "--die-with-parent", "--unshare-pid", *self._system, "--dev", "/dev", "--dir", "/tmp"]
        # The kernel lets the inner one mount /proc only if it can see one with nothing mounted over it.
        outer += ["--proc", "/proc", "--bind", "/proc", "/host-proc", "--perms", "0755", "--dir", "/sources"]
        for original, source in sources.items():
            outer += ["--bind" if original == writable else "--ro-bind", str(original), source]
        outer += ["--chdir", "/", "--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        outer += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
        return outer + command


def _system_mounts() -> list[str]:
    arguments = []
    for folder in map(Path, _PROGRAMS):
        if folder.is_symlink():
            arguments += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            arguments += ["--ro-bind", str(folder), str(folder)]
    patterns = (*_SETTINGS, *_SETTINGS_FOR_NAMES, *_CERTIFICATES)
    files = [file for pattern in patterns for file in Path("/etc").glob(pattern) if file.exists()]
    # Left to itself, bubblewrap would create these folders for their owner alone.
    for parent in sorted({parent for file in files for parent in file.parents[:-1]}):
        arguments += ["--perms", "0755", "--dir", str(parent)]
    for file in files:
        arguments += ["--ro-bind", str(file), str(file)]
    return arguments


def _tmpfs(place: str | Path, size: int) -> list[str]:
    return ["--size", str(size), "--tmpfs", str(place)]


def _node_caches(folder: Path) -> list[str]:
    names = NODE_CACHES if folder.name == "node_modules" else ()
    return [name for name in names if (folder / name).is_dir() and not (folder / name).is_symlink()]


def _is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
