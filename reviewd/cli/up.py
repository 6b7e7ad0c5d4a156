"""`reviewd up` and `reviewd open`."""

import os
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING, Annotated

import typer

from reviewd.cli.context import open_home
from reviewd.cli.terminal import complain, progress, say
from reviewd.errors import Failure

if TYPE_CHECKING:
    from reviewd.records.outcome import Outcome
    from reviewd.stages.context import StageContext

app = typer.Typer()

STOP_SECONDS = 4
"""How long after Ctrl-C the process exits, whatever is still running."""
_LOGGED_STAGES = ("discovery", "review")


@app.command()
def up(
    places: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH_OR_URL]...",
            help="Repositories to watch besides those in the settings. With none in either, the one you are in.",
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The inbox's port; 0 takes any free one.")] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the inbox in a browser.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to the models and caps of a first run.")] = False,
) -> None:
    """Run the daemon and the inbox in the foreground, and print the inbox's link."""
    from reviewd.cli import first_run
    from reviewd.outcomes.heartbeat import Heartbeat
    from reviewd.stages.context import StageContext

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    home = open_home()
    with Heartbeat(home).alone():
        settings = first_run.prepare(home, places or [], yes=yes)
        context = StageContext(home, settings, report=_Log())
        _serve(context, settings.inbox.port if port is None else port, browse=not no_open)
        # A call to a model cannot be interrupted, and an ordinary exit would wait for it. Every store is safe to leave.
        os._exit(0)


@app.command("open")
def open_inbox() -> None:
    """Open the running daemon's inbox in a browser, and print its link."""
    from reviewd import inbox
    from reviewd.outcomes.heartbeat import Heartbeat

    home = open_home()
    if not Heartbeat(home).running():
        raise Failure("reviewd is not running.", fix="Start it with `reviewd up`.")
    say(inbox.link(home))
    _browse(inbox.link(home, once=True))


def _serve(context: "StageContext", port: int, browse: bool) -> None:
    from reviewd import inbox
    from reviewd.daemon import Daemon
    from reviewd.daemon.serving import running

    daemon = Daemon(context)
    with inbox.serve(lambda: daemon.context, port) as link, running(daemon):
        try:
            say(f"Inbox: {link}", bold=True)
            if browse:
                _browse(inbox.link(context.home, once=True))
            while True:
                time.sleep(1)
        except KeyboardInterrupt:
            # A second signal ends the process at once.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            threading.Timer(STOP_SECONDS, os._exit, [0]).start()
            progress("Stopping. Unfinished reviews go on from their last step at the next start.")


def _browse(link: str) -> None:
    import webbrowser

    # Without a desktop, webbrowser would start a text browser in this very terminal.
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(link)


class _Log:
    """Prints an outcome only if it differs from the stage's last one, so that a service's log stays short."""

    def __init__(self) -> None:
        self._last: dict[str, Outcome] = {}

    def __call__(self, outcome: "Outcome") -> None:
        previous = self._last.get(outcome.stage)
        self._last[outcome.stage] = outcome
        previous_fault = previous.fault if previous else None
        line = f"{outcome.at.astimezone():%H:%M} {outcome}"
        if outcome.fault:
            if outcome.fault != previous_fault:
                complain(line)
        elif previous_fault or (outcome.stage in _LOGGED_STAGES and str(previous) != str(outcome)):
            progress(line)
