"""A uvicorn server that uses no CPU while it is idle."""

import asyncio
import threading

import uvicorn
from starlette.types import ASGIApp


class Server(uvicorn.Server):
    """Waits for an event in order to stop.

    uvicorn's own main loop polls ten times a second, which would be most of an idle daemon's CPU time.
    """

    def __init__(self, app: ASGIApp, closing: threading.Event) -> None:
        # Logging is off because the link holds the secret. The Date header is off because only uvicorn's own main
        # loop updates it.
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            proxy_headers=False,
            date_header=False,
        )
        super().__init__(config)
        self._closing = closing

    async def main_loop(self) -> None:
        await asyncio.to_thread(self._closing.wait)
