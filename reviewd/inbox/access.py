"""Access control: a request must come from this machine, carry the secret, and originate in the inbox's own pages."""

import hashlib
import hmac
import re
import secrets
import time
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reviewd.home import Home
from reviewd.records import Record
from reviewd.storage import write_atomically

HOST = "127.0.0.1"
COOKIE_SECONDS = 400 * 86400
"""The longest that browsers allow. Each visit to the inbox renews it."""
TICKET_SECONDS = 120

# Any port is allowed, so that a tunnel works. Checking the host name prevents DNS rebinding.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class InboxSecret(Record):
    """The contents of `inbox.json`. The secret survives restarts, so bookmarks do. Delete the file to get a new one."""

    format: int = 1
    secret: str = Field(pattern=r"^[\w-]{32,}$")
    port: int

    @classmethod
    def read(cls, home: Home) -> Self | None:
        """Returns the stored secret, or None if the file is missing or invalid."""
        try:
            return cls.model_validate_json(_path(home).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    @classmethod
    def create(cls, home: Home, port: int) -> Self:
        """Stores the port, with the existing secret or else a new one."""
        old = cls.read(home)
        new = cls(secret=old.secret if old else secrets.token_urlsafe(24), port=port)
        if new != old:
            write_atomically(_path(home), new.model_dump_json(indent=1))
        return new

    @property
    def link(self) -> str:
        return self._address(self.secret)

    def single_use_link(self) -> str:
        """Returns a link without the secret, for a browser's command line, which all users of the machine can read."""
        return self._address(self.ticket(time.time_ns()))

    def ticket(self, issued_ns: int) -> str:
        """Returns the time of issue, signed with the secret."""
        signature = hmac.digest(self.secret.encode(), b"%d" % issued_ns, "sha256")
        return f"{issued_ns}.{signature.hex()}"

    @property
    def cookie(self) -> str:
        """The cookie's name. Cookies are shared between ports, so the inboxes of two homes need different names."""
        return f"reviewd-{hashlib.sha256(self.secret.encode()).hexdigest()[:8]}"

    def _address(self, key: str) -> str:
        return f"http://{HOST}:{self.port}/?key={key}"


class AccessGuard:
    """ASGI middleware that refuses unauthorised requests, and adds the security headers and the cookie."""

    def __init__(self, app: ASGIApp, key: InboxSecret, opened_ns: int) -> None:
        """`opened_ns` is when the inbox started. It is passed in because Starlette builds this at the first request."""
        self._app = app
        self._key = key
        self._opened_ns = opened_ns
        self._used_tickets: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not refusal and (scope["path"] == "/" or "key" in request.query_params):
                    cookie = f"{self._key.cookie}={self._key.secret}; Max-Age={COOKIE_SECONDS}"
                    headers.append("set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        responder = refusal or _redirect_without_key(request) or self._app
        await responder(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse(f"The inbox answers only as {HOST} or localhost.", 403)
        own_origin = f"http://{host}"
        # Browsers send no Origin header when they navigate, so only requests that change something need one.
        assumed_origin = own_origin if request.method in ("GET", "HEAD") else ""
        if request.headers.get("origin", assumed_origin) != own_origin:
            return PlainTextResponse("The inbox takes requests only from its own pages.", 403)
        offered = request.query_params.get("key", "")
        cookie = request.cookies.get(self._key.cookie, "")
        if not (self._redeem(offered) or _matches(offered, self._key.secret) or _matches(cookie, self._key.secret)):
            return PlainTextResponse("This browser has not been let in. Run `reviewd open`, and follow its link.", 401)
        return None

    def _redeem(self, ticket: str) -> bool:
        """Returns whether the ticket is valid, and uses it up.

        A ticket admits one request, soon after it was issued. One that was issued before this start is refused,
        because it may have been used already.
        """
        match = re.match(r"([0-9]{1,20})\.", ticket)
        issued = int(match[1]) if match else 0
        fresh = issued >= max(self._opened_ns, time.time_ns() - TICKET_SECONDS * 10**9)
        if not fresh or ticket in self._used_tickets or not _matches(ticket, self._key.ticket(issued)):
            return False
        self._used_tickets.add(ticket)
        return True


def _matches(offered: str, right: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), right.encode())


def _redirect_without_key(request: Request) -> Response | None:
    """Returns a redirect that takes the secret out of the address bar, or None if it is not there."""
    if "key" not in request.query_params:
        return None
    return RedirectResponse(request.url.remove_query_params("key"), 303)


def _path(home: Home) -> Path:
    return home.data / "inbox.json"
