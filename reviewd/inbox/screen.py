"""What a screen is made of. A handler is a plain function, run in a thread; a `Failure` is shown as its message.

screen = Screen("Atlas", "/atlas", key="a")

@screen.get("/atlas/{name}")
def atlas(visit: Visit) -> Response:
    return visit.render("atlas.html", name=visit.path["name"])

@screen.post("/atlas/forget", Forgetting)      # a Record, with the fields of a <form method="post">
def forget(visit: Visit, form: Forgetting) -> Told:
    return Told(message="Forgotten.")
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.inbox.rows import InboxListing
from reviewd.records import Record
from reviewd.records.outcome import Fault

if TYPE_CHECKING:
    from reviewd.inbox.app import InboxApp

Form = TypeVar("Form", bound=Record)
View = Callable[["ScreenRequest"], Response]


class Toast(Record):
    """The answer to a form. The page shows the message, and then goes to the address or brings itself up to date."""

    message: str = ""
    link: str | None = None
    """Offered with the message."""
    warning: bool = False
    """The message stays until it is dismissed."""
    go: str | None = None


class ScreenRequest:
    """One request."""

    def __init__(self, request: Request, screen: "Screen | None" = None) -> None:
        self.inbox: InboxApp = request.app.state.inbox
        self.context = self.inbox.current()
        self.now = self.context.clock()
        self.path = request.path_params
        self.query = request.query_params
        self.headers = request.headers
        self.screen = screen

    @cached_property
    def board(self) -> InboxListing:
        return InboxListing(self.context)

    def render(self, template: str, code: int = 200, /, **values: object) -> HTMLResponse:
        """The template extends `frame.html`, and is given `visit` besides the values."""
        page = self.inbox.templates.get_template(template).render(visit=self, **values)
        return HTMLResponse(page.encode(errors="replace"), code)


@dataclass
class Screen:
    name: str = ""
    """With a name, it is in the bar at the top."""
    address: str = ""
    key: str = ""
    """`g` and then this key goes there."""
    count: Callable[[ScreenRequest], int] = lambda visit: 0
    """How much waits there. Every page asks, so it must be quick."""
    routes: list[Route] = field(default_factory=list)

    def get(self, path: str) -> Callable[[View], View]:
        def register(view: View) -> View:
            def endpoint(request: Request) -> Response:
                visit = ScreenRequest(request, self)
                try:
                    return view(visit)
                except Exception as error:
                    return visit.render("problem.html", _code(error), problem=str(Fault.of(error)))

            self.routes.append(Route(path, endpoint))
            return view

        return register

    def post(self, path: str, form: type[Form]) -> Callable[[Callable[[ScreenRequest, Form], Toast]], object]:
        def register(act: Callable[[ScreenRequest, Form], Toast]) -> object:
            async def endpoint(request: Request) -> Response:
                body = await request.body()
                try:
                    told = await run_in_threadpool(act, ScreenRequest(request, self), _parsed(form, body))
                except Exception as error:
                    return JSONResponse(Toast(message=str(Fault.of(error)), warning=True).model_dump(), _code(error))
                return JSONResponse(told.model_dump())

            self.routes.append(Route(path, endpoint, methods=["POST"]))
            return act

        return register


def _parsed(form: type[Form], body: bytes) -> Form:
    try:
        return form.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "form"
        raise Misuse(f"The {where} could not be read: {fault['msg']}.") from None


def _code(error: Exception) -> int:
    """The page offers to try again what gets a 5xx."""
    if not isinstance(error, Failure):
        return 500
    if error.cause is Cause.NOT_FOUND:
        return 404
    return 400 if isinstance(error, Misuse) else 503 if isinstance(error, Pause) else 409
