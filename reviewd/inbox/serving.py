"""Runs the inbox's web server in a thread, and finds the link to a running inbox."""

import errno
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.inbox.access import HOST, InboxSecret
from reviewd.inbox.app import create_app, create_site, warm_up
from reviewd.inbox.server import Server
from reviewd.stages.context import StageContext

STOP_SECONDS = 0.9
SWITCH_SECONDS = 0.001
"""While another thread parses code, a request waits this long for the GIL after each system call (default: 5 ms)."""


@contextmanager
def serve(current_context: Callable[[], StageContext], port: int) -> Iterator[str]:
    """Serves the inbox while the block runs, and yields its link. Port 0 means any free port."""
    sys.setswitchinterval(SWITCH_SECONDS)
    with _listen(port) as listener:
        secret = InboxSecret.create(current_context().home, port=listener.getsockname()[1])
        site = create_site(current_context)
        server = Server(create_app(site, secret), site.closing)
        thread = threading.Thread(target=server.run, args=[[listener]], name="inbox", daemon=True)
        thread.start()
        threading.Thread(target=warm_up, args=[site], name="inbox warm-up", daemon=True).start()
        try:
            yield secret.link
        finally:
            site.closing.set()
            thread.join(STOP_SECONDS)


def link(home: Home, *, once: bool = False) -> str:
    """Returns the link to the inbox that was last started. With `once`, it holds a ticket instead of the secret."""
    if not (secret := InboxSecret.read(home)):
        raise Failure("The inbox has not been started.", fix="Run `reviewd up`.")
    return secret.single_use_link() if once else secret.link


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use by another program" if error.errno == errno.EADDRINUSE else "cannot be opened by this user"
        fix = "Choose another with `reviewd up --port N`, or with port under [inbox] in the settings."
        raise Failure(f"Port {port} {why}.", fix=fix) from None
