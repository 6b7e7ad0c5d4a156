"""The screens, put together behind the door."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reviewd.artifacts.index import index_of
from reviewd.inbox import atlas, front, guidance, health, live, review, sending, words
from reviewd.inbox.access import AccessGuard, InboxSecret
from reviewd.inbox.health_cache import HealthCache
from reviewd.inbox.screen import Screen, ScreenRequest
from reviewd.pages.templating import asset, environment
from reviewd.stages.context import StageContext
from reviewd.storage import slug

SCREENS: list[Screen] = [
    front.screen,
    atlas.screen,
    guidance.screen,
    health.screen,
    review.screen,
    sending.screen,
    live.screen,
]
"""In the order of the bar at the top."""

LARGEST_FORM = 2_000_000

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class InboxApp:
    def __init__(self, current: Callable[[], StageContext], key: InboxSecret) -> None:
        self.current = current
        self.key = key
        self.screens = SCREENS
        self.closing = threading.Event()
        self.health_cache = HealthCache(current)
        self.templates = environment(__package__)
        self.templates.filters |= words.FILTERS | {"slug": slug}
        self.assets = {each.name: each.read_text("utf-8") for each in (files(__package__) / "static").iterdir()}
        self.assets |= {name: asset(name).text for name in ("page.css", "page.js")}
        self.static = f"/static/{hashlib.sha256(''.join(self.assets.values()).encode()).hexdigest()[:10]}"
        """It changes with the files, so that a browser may keep them for good."""
        routes = [route for screen in SCREENS for route in screen.routes]
        self.app = Starlette(
            routes=[*routes, Route("/static/{version}/{name}", self._asset)],
            middleware=[Middleware(AccessGuard, key, opened_ns=time.time_ns())],
            exception_handlers={404: _not_found},
            max_body_size=LARGEST_FORM,
        )
        self.app.state.inbox = self

    def warm_up(self) -> None:
        """Do at the start what the first page would otherwise wait for."""
        self.health_cache.latest()
        with suppress(OSError):
            index_of(self.current().home).entries()
        for name in self.templates.list_templates():
            self.templates.get_template(name)

    async def _asset(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self.assets:
            return Response(status_code=404)
        kept = {"cache-control": "private, max-age=31536000, immutable"}
        return Response(self.assets[name], headers=kept, media_type=_TYPES[name.rpartition(".")[2]])


def _not_found(request: Request, _: Exception) -> Response:
    return ScreenRequest(request).render("problem.html", 404, problem="There is no such page.")
