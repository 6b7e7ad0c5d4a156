"""Tells an open page that something may have changed. The page then fetches itself, and takes what is new."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

import watchfiles
from starlette.responses import Response, StreamingResponse

from reviewd.guidance.proposals import Proposals
from reviewd.inbox.screen import Screen, ScreenRequest

screen = Screen()

LOOK_UP_MS = 400
"""How soon a quiet watch notices a new state of health, or that the inbox is closing."""


@screen.get("/events")
def events(visit: ScreenRequest) -> Response:
    return StreamingResponse(_changes(visit), media_type="text/event-stream")


async def _changes(visit: ScreenRequest) -> AsyncIterator[str]:
    """The first event comes once the watch stands, so nothing is missed between the page and its stream.

    If the system has no watch to spare the stream ends, and the browser's attempts to reopen it serve as polling.
    """
    inbox, home = visit.inbox, visit.context.home
    folders = [home.queue, home.artifacts, home.runs, Proposals(home).folder]
    yield "retry: 2000\n\n"
    with suppress(OSError, RuntimeError):
        for folder in folders:
            folder.mkdir(exist_ok=True)
        # Only these folders, and not the thousands below them: a write to a dossier is noted in their journal.
        watch = watchfiles.awatch(
            *folders, recursive=False, debounce=300, rust_timeout=LOOK_UP_MS, yield_on_timeout=True, watch_filter=None
        )
        told = None
        async with aclosing(watch):
            async for changes in watch:
                if inbox.closing.is_set():
                    return
                if changes:
                    inbox.health_cache.doubt()
                if (health := inbox.health_cache.latest()) != told or changes:
                    told = health
                    yield "data: changed\n\n"
