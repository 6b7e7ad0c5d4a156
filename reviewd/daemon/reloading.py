"""Reloads the settings and the keys while the daemon runs."""

import os
from contextlib import suppress
from pathlib import Path

from reviewd.config import Settings
from reviewd.config.started import settings_of
from reviewd.errors import Misuse
from reviewd.home import Home


class SettingsFiles:
    """Notices edits to `config.toml` and `keys.env`, and loads them."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._seen = self._contents()
        self._keys = self._home.saved_keys()
        self._had_settings = bool(self._seen[0].strip())

    def have_changed(self) -> bool:
        """Returns whether either file has changed since the last call."""
        previous = self._seen
        self._seen = self._contents()
        return previous != self._seen

    def load(self) -> Settings:
        """Returns the new settings. Raises if they are broken, so that the caller keeps the last good ones."""
        has_settings = bool(self._seen[0].strip())
        # An editor empties a file before it writes it, and the defaults would send code to other models.
        if self._had_settings and not has_settings:
            raise Misuse(f"{self._home.settings} is empty or gone.", fix="Restore it, or restart for the defaults.")
        settings = settings_of(self._home)
        self._had_settings = has_settings
        # Without a settings file, a new key must wait until `up` has asked whether it may be used.
        if has_settings:
            self._load_keys()
        return settings

    def _load_keys(self) -> None:
        """Copies `keys.env` into the environment. As at the start, a variable that the shell has set wins."""
        before = self._keys
        self._keys = self._home.saved_keys()
        for name in before.keys() | self._keys.keys():
            if os.environ.get(name) in (None, before.get(name)):
                if value := self._keys.get(name):
                    os.environ[name] = value
                else:
                    os.environ.pop(name, None)

    def _contents(self) -> tuple[bytes, bytes]:
        return _content(self._home.settings), _content(self._home.keys)


def _content(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""
