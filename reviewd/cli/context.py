"""Opens the home and the settings, which most commands start with."""

import os
from typing import TYPE_CHECKING

from reviewd.home import Home

if TYPE_CHECKING:
    from reviewd.config import Settings


def open_home() -> Home:
    """Returns the user's home, and adds the keys in its `keys.env` to the environment. The shell's values win."""
    home = Home.locate().create()
    for name, value in home.saved_keys().items():
        os.environ.setdefault(name, value)
    return home


def open_settings() -> tuple[Home, "Settings"]:
    from reviewd.config.started import settings_of

    home = open_home()
    return home, settings_of(home)
