"""Which of the host's folders the sandbox may read, and where it finds programs."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reviewd.config.sandbox import SandboxSettings
from reviewd.home import Home
from reviewd.sandbox.confinement import SandboxAccess, SandboxUnavailable

_HOLD_SOCKETS = ("/", "/dev", "/proc", "/run", "/sys", "/tmp", "/var")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_INSTALLED_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
_DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv")


def clone_path(settings: SandboxSettings) -> Path | None:
    """Returns None if `repo` is the name of a repository on a forge."""
    return Path(settings.repo).expanduser().resolve() if settings.repo.startswith(("/", "~", ".")) else None


def readable_folders(home: Home, settings: SandboxSettings) -> SandboxAccess:
    """Returns what the settings let a command read. A clone's own dependencies also appear in the copy."""
    user_home = Path.home().resolve()
    ours = [folder.resolve() for folder in (home.data, home.config, home.cache)]
    clone = clone_path(settings)
    readable: list[Path] = []
    placed = {}
    for written in settings.read:
        named = Path(os.path.normpath(Path(written).expanduser()))
        folder = named.resolve()
        if not folder.is_dir():
            raise SandboxUnavailable(f"There is no folder {written}.", fix="Correct `read` under [[sandbox]].")
        is_ours = any(folder.is_relative_to(own) for own in ours)
        if is_ours or user_home.is_relative_to(folder) or str(folder) in _HOLD_SOCKETS:
            message = f"The sandbox may not read {written}, which holds your home, your sockets or reviewd's files."
            raise SandboxUnavailable(message, fix="Under `read`, name only the folders of the tools.")
        # Programs may refer to a linked folder by either name.
        readable += [folder, named]
        if clone and named.name in _DEPENDENCY_FOLDERS and named.parent.resolve().is_relative_to(clone):
            placed[f"repo/{(named.parent.resolve() / named.name).relative_to(clone)}"] = folder
    return SandboxAccess(list(dict.fromkeys(readable)), list(dict.fromkeys([user_home, *ours])), placed)


def search_path(copy: Path, readable: Sequence[Path], system: Sequence[Path]) -> str:
    """Returns the sandbox's PATH: the installed dependencies, then the folders under `read`, and then the system."""
    on_path = [Path(entry) for entry in os.get_exec_path()]
    folders = [copy / name for name in _INSTALLED_PROGRAMS]
    for folder in readable:
        folders += [entry for entry in on_path if entry.is_relative_to(folder)]
        folders += [folder / name for name in ("shims", "bin", ".bin") if (folder / name).is_dir()]
    folders += [entry for entry in on_path if any(entry.is_relative_to(folder) for folder in system)]
    return os.pathsep.join(dict.fromkeys([*map(str, folders), *_SYSTEM_PATH]))


def remove_folder(folder: Path) -> None:
    """Removes a folder that a command has written, in which it may have made folders read-only, as Go does."""
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
