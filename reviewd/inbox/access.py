"""Who may come in: a browser on this machine that has been given the link, acting from the inbox's own pages."""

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

# Any port, so that a tunnel works. The name is what stops a site that points its own name at this machine.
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
    """`inbox.json`. The secret outlives restarts, so that a bookmark does; delete the file to have a new one."""

    format: int = 1
    secret: str = Field(pattern=r"^[\w-]{32,}$")
    port: int

    @classmethod
    def read(cls, home: Home) -> Self | None:
        try:
            return cls.model_validate_json(_path(home).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    @classmethod
    def cut(cls, home: Home, port: int) -> Self:
        old = cls.read(home)
        key = cls(secret=old.secret if old else secrets.token_urlsafe(24), port=port)
        if key != old:
            write_atomically(_path(home), key.model_dump_json(indent=1))
        return key

    @property
    def link(self) -> str:
        return self._address(self.secret)

    def link_for_once(self) -> str:
        """For a browser's arguments, which every user of the machine can read for as long as it runs."""
        return self._address(self.ticket(time.time_ns()))

    def ticket(self, issued_ns: int) -> str:
        return f"{issued_ns}.{hmac.digest(self.secret.encode(), b'%d' % issued_ns, 'sha256').hex()}"

    @property
    def cookie(self) -> str:
        """Cookies do not tell ports apart, so the inboxes of two homes need two names."""
        return f"reviewd-{hashlib.sha256(self.secret.encode()).hexdigest()[:8]}"

    def _address(self, key: str) -> str:
        return f"http://{HOST}:{self.port}/?key={key}"


class AccessGuard:
    def __init__(self, app: ASGIApp, key: InboxSecret, opened_ns: int) -> None:
        """Starlette builds this at the first request, so the caller says when the inbox opened."""
        self._app = app
        self._key = key
        self._opened_ns = opened_ns
        self._used: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not refusal and (scope["path"] == "/" or "key" in request.query_params):
                    cookie = f"{self._key.cookie}={self._key.secret}; Max-Age={COOKIE_SECONDS}"
                    headers.append("set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        await (refusal or _without_key(request) or self._app)(scope, receive, guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse(f"The inbox answers only as {HOST} or localhost.", 403)
        own = f"http://{host}"
        if request.headers.get("origin", own if request.method in ("GET", "HEAD") else "") != own:
            return PlainTextResponse("The inbox takes requests only from its own pages.", 403)
        offered, cookie = request.query_params.get("key", ""), request.cookies.get(self._key.cookie, "")
        if not (self._redeem(offered) or _same(offered, self._key.secret) or _same(cookie, self._key.secret)):
            return PlainTextResponse("This browser has not been let in. Run `reviewd open`, and follow its link.", 401)
        return None

    def _redeem(self, ticket: str) -> bool:
        """A ticket lets one request in, soon after it was issued. One from before this start may have been used."""
        issued = int(match[1]) if (match := re.match(r"([0-9]{1,20})\.", ticket)) else 0
        fresh = issued >= max(self._opened_ns, time.time_ns() - TICKET_SECONDS * 10**9)
        if not fresh or ticket in self._used or not _same(ticket, self._key.ticket(issued)):
            return False
        self._used.add(ticket)
        return True


def _same(offered: str, right: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), right.encode())


def _without_key(request: Request) -> Response | None:
    """Takes the secret out of the address bar."""
    if "key" not in request.query_params:
        return None
    return RedirectResponse(request.url.remove_query_params("key"), 303)


def _path(home: Home) -> Path:
    return home.data / "inbox.json"
