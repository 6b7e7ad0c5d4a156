"""Sends notifications to the desktop and to Apprise URLs, and pings a dead-man's switch.

The URLs contain secrets, so an error names only the variable that holds the URL.
"""

import html
import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from reviewd.config.health import NotifySettings
from reviewd.errors import Cause, Misuse, Pause

TIMEOUT_SECONDS = 15

_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_MENTION = re.compile(r"(?<!\w)@(?=\S)|<(?=[!@#])")


@dataclass(frozen=True)
class Notification:
    """A message to the person. It is plain text, and is never interpreted as markup."""

    title: str
    lines: list[str]
    alarming: bool = False

    @property
    def body(self) -> str:
        return "\n".join(map(_printable, self.lines))


Channel = Callable[[Notification | None], None]
"""Sends a notification, or raises `Failure`. Given None, it only checks that the channel is set up properly."""


def channels(settings: NotifySettings) -> dict[str, Channel]:
    """Returns the configured channels, each under a name that stays the same from run to run."""
    found: dict[str, Channel] = {name: partial(_to_url, name) for name in settings.urls_env}
    return {"desktop": _to_desktop, **found} if settings.desktop and _has_desktop() else found


def ping(variable: str) -> None:
    """Tells a dead-man's switch that all is well."""
    import httpx2  # Takes about 60 ms to import, and most users of this module never ping.

    try:
        httpx2.get(
            _address(variable, "dead_man_env"), timeout=TIMEOUT_SECONDS, follow_redirects=True
        ).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        why = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else "no answer"
        raise _undelivered(f"The dead-man's address in {variable} gave {why}.") from None


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _has_desktop() -> bool:
    session = ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform == "darwin" or any(map(os.environ.get, session))


def _to_desktop(message: Notification | None) -> None:
    """Runs the desktop's notifier. Apprise's desktop support is not used, because it needs native libraries.

    This channel is on by default, so a missing notifier is not an error.
    """
    if not message:
        return
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, message.title, message.body]
    else:
        # notify-send reads backslashes in a body as escapes, and the desktop then reads it as markup.
        body = html.escape(message.body, quote=False).replace("\\", "\\\\")
        urgency = "critical" if message.alarming else "normal"
        command = ["notify-send", "--app-name=reviewd", f"--urgency={urgency}", "--", message.title, body]
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)


def _to_url(variable: str, message: Notification | None) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType  # Takes about 100 ms to import.

    service = Apprise()
    if not service.add(_address(variable, "urls_env")):
        raise Misuse(f"{variable} does not hold a URL that Apprise knows.", fix="Write it as Apprise's manual has it.")
    if message:
        # Apprise escapes plain text for each service, but a chat would still notify everyone at an `@everyone`.
        body = _MENTION.sub("\\g<0>\u200b", message.body)
        kind = NotifyType.FAILURE if message.alarming else NotifyType.INFO
        if not service.notify(body, message.title, kind, body_format=NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS):
            raise _undelivered(f"A notification could not be delivered to the URL in {variable}.")


def _address(variable: str, setting: str) -> str:
    if address := os.environ.get(variable, "").strip():
        return address
    raise Misuse(f"{variable} is not set, and notify.{setting} names it.", fix="Set it in keys.env.")


def _undelivered(message: str) -> Pause:
    return Pause(message, fix="Check that address and the network. It is tried again.", cause=Cause.NETWORK)
