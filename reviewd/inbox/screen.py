"""The parts of a screen: its routes, the request that a handler gets, and the reply to a form.

A handler is a plain function that runs in a worker thread. If it raises, the person sees the error's message.

    screen = Screen("Atlas", "/atlas", key="a")

    @screen.get("/atlas/{name}")
    def atlas(visit: ScreenRequest) -> Response:
        return visit.render("atlas.html", name=visit.path["name"])

    @screen.post("/atlas/forget", ForgetForm)  # A Record with the fields of a <form method="post">.
    def forget(visit: ScreenRequest, form: ForgetForm) -> Toast:
        return Toast(message="Forgotten.")
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from jinja2 import Environment
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from reviewd.advice import with_runnable_command
from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.inbox.health_cache import HealthCache
from reviewd.inbox.rows import InboxListing
from reviewd.records import Record
from reviewd.records.outcome import Fault
from reviewd.stages.context import StageContext

Form = TypeVar("Form", bound=Record)
View = Callable[["ScreenRequest"], Response]


class Toast(Record):
    """The reply to a form. The page shows the message, and then goes to `go` or refreshes itself."""

    message: str = ""
    link: str | None = None
    """An address to show next to the message."""
    warning: bool = False
    """Whether the message stays until it is dismissed."""
    go: str | None = None
    resend_with: dict[str, str] | None = None
    """If set, the form was refused. These values go into its fields, and the person can send it again."""


@dataclass(frozen=True)
class InboxSite:
    """What all requests to one running inbox share."""

    current_context: Callable[[], StageContext]
    """Returns the daemon's context, which is replaced whenever the settings change."""
    screens: list["Screen"]
    templates: Environment
    assets: dict[str, str]
    """The text of each static file, by name."""
    static: str
    """The URL prefix of the static files. It changes with their content, so browsers may cache them indefinitely."""
    health_cache: HealthCache
    closing: threading.Event = field(default_factory=threading.Event)
    """Set when the inbox is shutting down."""


class ScreenRequest:
    """One HTTP request, with the context and the time at which it arrived."""

    def __init__(self, request: Request, screen: "Screen | None" = None) -> None:
        self.inbox: InboxSite = request.app.state.inbox
        self.context = self.inbox.current_context()
        self.now = self.context.clock()
        self.path = request.path_params
        self.query = request.query_params
        self.headers = request.headers
        self.screen = screen

    @cached_property
    def listing(self) -> InboxListing:
        """The inbox's rows, read at most once per request."""
        return InboxListing(self.context)

    def render(self, template: str, code: int = 200, /, **values: object) -> HTMLResponse:
        """Renders a template that extends `frame.html`. It is given this request as `visit`, besides the values."""
        page = self.inbox.templates.get_template(template).render(visit=self, **values)
        return HTMLResponse(page.encode(errors="replace"), code)


@dataclass
class Screen:
    """A group of routes, and optionally a link to them in the navigation bar."""

    name: str = ""
    """The label in the navigation bar. A screen without one is not listed there."""
    address: str = ""
    key: str = ""
    """Pressing `g` and then this key opens the screen."""
    count: Callable[[ScreenRequest], int] = lambda visit: 0
    """Returns the number shown next to the label. It is called for every page, so it must be quick."""
    routes: list[Route] = field(default_factory=list)

    def get(self, path: str) -> Callable[[View], View]:
        """Returns a decorator that registers the handler of a page."""

        def register(view: View) -> View:
            def endpoint(request: Request) -> Response:
                visit = ScreenRequest(request, self)
                try:
                    return view(visit)
                except Exception as error:
                    return visit.render("problem.html", _status_code(error), problem=str(Fault.of(error)))

            self.routes.append(Route(path, endpoint))
            return view

        return register

    def post(self, path: str, form: type[Form]) -> Callable[[Callable[[ScreenRequest, Form], Toast]], object]:
        """Returns a decorator that registers the handler of a form, which is sent as JSON."""

        def register(handler: Callable[[ScreenRequest, Form], Toast]) -> object:
            async def endpoint(request: Request) -> Response:
                body = await request.body()
                try:
                    fields = _parse_form(form, body)
                    toast = await run_in_threadpool(handler, ScreenRequest(request, self), fields)
                except Exception as error:
                    warning = Toast(message=with_runnable_command(str(Fault.of(error))), warning=True)
                    return JSONResponse(warning.model_dump(), _status_code(error))
                return JSONResponse(toast.model_dump(), 409 if toast.resend_with else 200)

            self.routes.append(Route(path, endpoint, methods=["POST"]))
            return handler

        return register


def _parse_form(form: type[Form], body: bytes) -> Form:
    try:
        return form.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "form"
        raise Misuse(f"The {where} could not be read: {fault['msg']}.") from None


def _status_code(error: Exception) -> int:
    """Returns the HTTP status for an error. The page offers to retry a request that gets a 5xx."""
    if not isinstance(error, Failure):
        return 500
    if error.cause is Cause.NOT_FOUND:
        return 404
    if isinstance(error, Misuse):
        return 400
    return 503 if isinstance(error, Pause) else 409
