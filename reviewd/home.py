"""Where reviewd keeps what it stores."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from reviewd.errors import Misuse


@dataclass(frozen=True)
class Home:
    data: Path
    config: Path
    cache: Path
    """The only folder that is safe to delete."""

    @classmethod
    def at(cls, root: Path) -> Self:
        return cls(data=root, config=root, cache=root / "cache")

    @classmethod
    def locate(cls) -> Self:
        """`REVIEWD_HOME`, or else the platform's usual folders."""
        if root := os.environ.get("REVIEWD_HOME"):
            return cls.at(Path(root).expanduser().absolute())
        folders = platformdirs.PlatformDirs("reviewd")
        return cls(folders.user_data_path, folders.user_config_path, folders.user_cache_path)

    def create(self) -> Self:
        """Make the folders, private to the user: they hold other people's code."""
        for folder in (self.data, self.config, self.cache):
            folder.mkdir(parents=True, exist_ok=True)
            if folder.stat().st_mode & 0o077:
                folder.chmod(0o700)
        return self

    def saved_keys(self) -> dict[str, str]:
        if not self.keys.exists():
            return {}
        from dotenv import dotenv_values  # Most homes have no such file, and need not pay for this import.

        try:
            saved = dotenv_values(self.keys, encoding="utf-8-sig", interpolate=False)
        except UnicodeDecodeError:
            raise Misuse(f"{self.keys} is not UTF-8 text.", fix="Save it as UTF-8.") from None
        return {name: value for name, value in saved.items() if value}

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def keys(self) -> Path:
        """Optional `NAME=value` lines, for a service that starts without a shell's variables."""
        return self.config / "keys.env"

    @property
    def guidance(self) -> Path:
        return self.data / "guidance"

    @property
    def queue(self) -> Path:
        return self.data / "queue"

    @property
    def artifacts(self) -> Path:
        return self.data / "artifacts"

    @property
    def runs(self) -> Path:
        return self.data / "runs"

    @property
    def repos(self) -> Path:
        return self.data / "repos"

    @property
    def atlas(self) -> Path:
        return self.data / "atlas"

    @property
    def operator(self) -> Path:
        return self.data / "operator"
