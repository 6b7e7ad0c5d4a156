"""The local web app.

`door` guards it. Each screen is one module with a `Screen`, its templates, and one entry in `app.SCREENS`.
"""

import errno
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.inbox.access import HOST, InboxSecret
from reviewd.stages.context import StageContext

STOP_SECONDS = 0.9
SWITCH_SECONDS = 0.001
"""While another thread parses code, a page waits this long after each of its system calls. Python's own is 0.005."""


@contextmanager
def serve(current: Callable[[], StageContext], port: int) -> Iterator[str]:
    """Serve from a thread for as long as the block lasts, and give the link. Port 0 is any free one."""
    from reviewd.inbox.app import InboxApp
    from reviewd.inbox.server import Server

    sys.setswitchinterval(SWITCH_SECONDS)
    with _listening(port) as listener:
        inbox = InboxApp(current, InboxSecret.cut(current().home, listener.getsockname()[1]))
        server = Server(inbox.app, inbox.closing)
        thread = threading.Thread(target=server.run, args=[[listener]], name="inbox", daemon=True)
        thread.start()
        threading.Thread(target=inbox.warm_up, name="inbox warm-up", daemon=True).start()
        try:
            yield inbox.key.link
        finally:
            inbox.closing.set()
            thread.join(STOP_SECONDS)


def link(home: Home, *, once: bool = False) -> str:
    """That of the inbox which was last started. With `once`, one that holds no secret and soon stops working."""
    if not (key := InboxSecret.read(home)):
        raise Failure("The inbox has not been started.", fix="Run `reviewd up`.")
    return key.link_for_once() if once else key.link


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use by another program" if error.errno == errno.EADDRINUSE else "cannot be opened by this user"
        fix = "Choose another with `reviewd up --port N`, or with port under [inbox] in the settings."
        raise Failure(f"Port {port} {why}.", fix=fix) from None
