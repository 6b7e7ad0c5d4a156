"""Confines a command on macOS, with `sandbox-exec`. It has not been run on a Mac: the self-test guards it."""

import json
import os
import shlex
from pathlib import Path

import psutil

from reviewd.sandbox.confinement import SPARE_PROCESSES, RunLimits, SandboxAccess, SandboxUnavailable

PROGRAM = Path("/usr/bin/sandbox-exec")

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"),
    *(f"/opt/homebrew/{name}" for name in ("bin", "Cellar", "lib", "opt", "share")),
    *("/private/etc/ssl", "/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select"),
)
_ALWAYS = """\
(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.maxfilesperproc" "kern.usrstack64"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero" "/private/etc/hosts"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))"""
_NETWORK = """\
(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))"""


class Seatbelt:
    name = "sandbox-exec"
    system_folders = tuple(map(Path, _SYSTEM))

    def __init__(self, root: Path) -> None:
        """macOS cannot mount a folder in another place, so `root` is a folder of the host."""
        if not PROGRAM.exists():
            raise SandboxUnavailable(f"There is no {PROGRAM}.", fix="It is part of macOS, and cannot be installed.")
        self.root = self.host_root = root.resolve()

    def command(self, script: str, access: SandboxAccess, limits: RunLimits) -> list[str]:
        # This limit counts all of the user's processes.
        owners = [process.info["uids"] for process in psutil.process_iter(["uids"])]
        running = sum(owner.real == os.getuid() for owner in owners if owner)
        lines = [f"ulimit -c 0 -u {running + limits.processes + SPARE_PROCESSES} -f {limits.disk // 1024}"]
        for place, folder in {**access.placed, **access.copied}.items():
            target = self.root / place
            # With -c the copy shares its blocks with the original, and takes no space.
            copy = shlex.join(["cp", "-cR", str(folder), str(target)])
            lines.append(f"mkdir -p {shlex.quote(str(target.parent))} && {copy}")
        return [str(PROGRAM), "-p", profile(self.root, access), "/bin/sh", "-c", "\n".join([*lines, script])]


def profile(root: Path, access: SandboxAccess) -> str:
    """Returns the sandbox's rules. The last rule that matches decides, so inner folders follow outer ones."""
    readable = [*map(Path, _SYSTEM), *access.readable, *access.placed.values(), *access.copied.values()]
    verbs = dict.fromkeys(readable, "allow") | dict.fromkeys(access.hidden, "deny")
    by_depth = sorted(verbs, key=lambda folder: len(folder.parts))
    rules = [f"({verbs[folder]} file-read* {_subpath(folder)})" for folder in by_depth]
    rules += ["(allow file-read-metadata)", f"(allow file-read* file-write* {_subpath(root)})"]
    return "\n".join([_ALWAYS, *rules, *([_NETWORK] if access.network else [])])


def _subpath(folder: Path) -> str:
    return f"(subpath {json.dumps(str(folder), ensure_ascii=False)})"
