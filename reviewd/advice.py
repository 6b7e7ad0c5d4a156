"""Makes the advice in messages fit this installation: where the command is, and where a key came from."""

import os
import re
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

from reviewd.home import Home

_COMMAND = re.compile(r"(`|\b(?:[Rr]un|back|Keep|Accept|undo|down): )reviewd(?= [a-z])")


def with_runnable_command(text: str) -> str:
    """Returns a message in which each `reviewd …` to be typed has the command's path, if it is not on the PATH."""
    return _COMMAND.sub(lambda match: match[1] + _command(os.environ.get("PATH", "")), text)


def how_to_change_model(role: str) -> str:
    return f"Set models.{role}.model to a current model: `reviewd model {role} NAME` does that."


def how_to_replace(variable: str) -> str:
    """Returns sentences that say where a refused key or token came from, and how to put a new one in force."""
    home = Home.locate()
    saved = home.saved_keys().get(variable)
    if not os.environ.get(variable):
        return f"It is not set, in the shell that started reviewd or in {home.keys}."
    if saved == os.environ.get(variable):
        # Without a settings file, the daemon asks for consent before it uses a new key.
        restart = "" if home.settings.exists() else ", and start reviewd again"
        return f"It came from {home.keys}: put a new value for {variable} there{restart}."
    origin = "It came from the shell that started reviewd"
    if saved:
        return f"{origin}, which wins over {home.keys}. Run `unset {variable}` in that shell, and start reviewd again."
    return f"{origin}: set a new {variable} in that shell, and start reviewd again."


@cache
def _command(search_path: str) -> str:
    if shutil.which("reviewd", path=search_path):
        return "reviewd"
    script = Path(sys.executable).with_name("reviewd")
    return shlex.quote(str(script)) if script.exists() else f"{shlex.quote(sys.executable)} -m reviewd"
