"""The event stream that tells an open page that something may have changed. The page then fetches itself again."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

import watchfiles
from starlette.responses import Response, StreamingResponse

from reviewd.guidance.proposals import Proposals
from reviewd.inbox.screen import Screen, ScreenRequest

screen = Screen()

POLL_MS = 400
"""How often an idle stream checks for a new health status, and whether the inbox is closing."""


@screen.get("/events")
def events(visit: ScreenRequest) -> Response:
    return StreamingResponse(_changes(visit), media_type="text/event-stream")


async def _changes(visit: ScreenRequest) -> AsyncIterator[str]:
    """Yields an event whenever a watched folder or the health status changes.

    The first event is sent once the watch is set up, so no change is missed between loading the page and its stream.
    If the system has no file watches left, the stream ends, and the browser's attempts to reopen it serve as polling.
    """
    inbox = visit.inbox
    home = visit.context.home
    folders = [home.queue, home.artifacts, home.runs, Proposals(home).folder]
    yield "retry: 2000\n\n"
    with suppress(OSError, RuntimeError):
        for folder in folders:
            folder.mkdir(exist_ok=True)
        # The thousands of subfolders need no watch: each write to a change's folder is also noted in the journal
        # at the top of the artifacts.
        watch = watchfiles.awatch(
            *folders, recursive=False, debounce=300, rust_timeout=POLL_MS, yield_on_timeout=True, watch_filter=None
        )
        last_health = None
        async with aclosing(watch):
            async for changes in watch:
                if inbox.closing.is_set():
                    return
                if changes:
                    inbox.health_cache.invalidate()
                health = inbox.health_cache.latest()
                if changes or health != last_health:
                    last_health = health
                    yield "data: changed\n\n"
