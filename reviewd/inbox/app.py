"""Builds the inbox's web app from its screens, its static files and the access guard.

To add a screen, write a module with a `Screen` and its templates, and add one line to `SCREENS`.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reviewd.advice import with_runnable_command
from reviewd.artifacts.index import index_of
from reviewd.inbox import atlas, front, guidance, health, live, reading, review, sending, threads, words
from reviewd.inbox.access import AccessGuard, InboxSecret
from reviewd.inbox.health_cache import HealthCache
from reviewd.inbox.screen import InboxSite, Screen, ScreenRequest
from reviewd.pages.prose import ticked
from reviewd.pages.templating import asset, environment
from reviewd.stages.context import StageContext
from reviewd.storage import slug

SCREENS: list[Screen] = [
    front.screen,
    atlas.screen,
    guidance.screen,
    health.screen,
    review.screen,
    reading.screen,
    sending.screen,
    threads.screen,
    live.screen,
]
"""In the order of the navigation bar."""

MAX_FORM_BYTES = 2_000_000

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_site(current_context: Callable[[], StageContext]) -> InboxSite:
    """Loads the templates and the static files."""
    templates = environment(__package__)
    templates.filters |= words.FILTERS | {"slug": slug, "ticked": lambda text: ticked(with_runnable_command(text))}
    static_files = (files(__package__) / "static").iterdir()
    assets = {file.name: file.read_text("utf-8") for file in static_files if file.name.endswith(tuple(_MEDIA_TYPES))}
    assets |= {name: asset(name).text for name in ("page.css", "page.js")}
    version = hashlib.sha256("".join(assets.values()).encode()).hexdigest()[:10]
    return InboxSite(current_context, SCREENS, templates, assets, f"/static/{version}", HealthCache(current_context))


def create_app(site: InboxSite, secret: InboxSecret) -> Starlette:
    """Returns the ASGI app. Every request to it passes the access guard first."""
    routes = [route for screen in site.screens for route in screen.routes]
    app = Starlette(
        routes=[*routes, Route("/static/{version}/{name}", _static_file)],
        middleware=[Middleware(AccessGuard, secret, opened_ns=time.time_ns())],
        exception_handlers={404: _not_found},
        max_body_size=MAX_FORM_BYTES,
    )
    app.state.inbox = site
    return app


def warm_up(site: InboxSite) -> None:
    """Starts the health check, reads the index and compiles the templates, so that the first page need not wait."""
    site.health_cache.latest()
    with suppress(OSError):
        index_of(site.current_context().home).entries()
    for name in site.templates.list_templates():
        site.templates.get_template(name)


async def _static_file(request: Request) -> Response:
    site: InboxSite = request.app.state.inbox
    name = request.path_params["name"]
    if name not in site.assets:
        return Response(status_code=404)
    headers = {"cache-control": "private, max-age=31536000, immutable"}
    return Response(site.assets[name], headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


def _not_found(request: Request, _: Exception) -> Response:
    return ScreenRequest(request).render("problem.html", 404, problem="There is no such page.")
