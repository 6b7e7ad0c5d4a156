"""A loopback server that plays every model to the real SDKs and agent CLIs, scripted in terms of no one wire.

    def script(request):
        if request.submit == "submit_review" and not request.results:
            return Call("read_file", path="shop/cart.py")       # or a list of calls
        if request.submit == "submit_review":
            return Submit(purpose="Rounds refunds.", findings=[...])
        # None gives the default: the smallest valid submission, with no findings, or with each finding "plausible"

    with ModelServer(script) as server:
        settings = Settings(models=server.settings())           # or home.settings.write_text(server.toml())
        ...
        assert server.requests[0].model == server.reviewer

Other replies are `Think`, `Prose`, `CutOff`, `Refusal`, `Error` (see RETIRED, NO_CREDIT, …), `ErrorInside`,
`BrokenOff`, `Raw` and `Hang`. `server.script` may be replaced at any time, and `in_turn(a, b, …)` makes one from a
list. `server.faults[model] = NO_CREDIT` answers all calls to one model so until it is removed; `server.retire(model)`
and `server.catalogue[model]` change the catalogue. What the providers are documented to reject is rejected. An
exception in a script is raised again when the server closes.

Replies are streamed in pieces, and tokens are counted with a prompt cache as in `model_billing`. `model_reading` has a
script that reads and thinks as much as a real model might.
"""

import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit
from uuid import uuid4

import tomlkit

from reviewd.config.models import Models
from tests.standins.model_billing import Billing
from tests.standins.model_clouds import cloud_wire
from tests.standins.model_replies import (
    BAD_KEY,
    BAD_REQUEST,
    NO_CREDIT,
    NO_RETENTION,
    OVERLOADED,
    RATE_LIMITED,
    RETIRED,
    TOO_LONG,
    BrokenOff,
    Call,
    CutOff,
    Error,
    ErrorInside,
    Hang,
    Prose,
    Raw,
    Refusal,
    Request,
    Submit,
    Think,
    smallest,
)
from tests.standins.model_wires import Chat, Messages, Rejected, Responses

__all__ = [
    "BAD_KEY",
    "BAD_REQUEST",
    "NO_CREDIT",
    "NO_RETENTION",
    "OVERLOADED",
    "RATE_LIMITED",
    "RETIRED",
    "TOO_LONG",
    "BrokenOff",
    "Call",
    "CutOff",
    "Error",
    "ErrorInside",
    "Hang",
    "ModelServer",
    "Prose",
    "Raw",
    "Refusal",
    "Request",
    "Submit",
    "Think",
    "in_turn",
]

WIRES = {"/v1/messages": Messages(), "/responses": Responses(), "/chat/completions": Chat()}
MAKERS_MODELS = {"anthropic": "claude-fable-5-2", "openai": "gpt-6.3-astra"}
PRICE = {"input": 2, "output": 10}


def in_turn(*replies):
    """A script that gives these replies, and then the default."""
    remaining = iter(replies)
    return lambda request: next(remaining, None)


class ModelServer:
    reviewer, critic, triage = "qwen-reviewer", "llama-critic", "gemma-triage"

    def __init__(self, script=lambda request: None):
        self.script = script
        self.requests = []
        self.rejections = []
        """Why requests were turned down by the providers' own rules."""
        self.faults = {}
        self.catalogue = {}
        """Per model, fields such as `lifecycle`, `retires_at` or `shutdown_date`, or else an `Error` or `Raw`."""
        self.key = None
        """If set, any other key is refused."""
        self.billing = Billing()
        self.connections = []
        """All that were ever accepted."""
        self.closing = threading.Event()
        self._crashes = []

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.port = self._http.server_port
        # Ports come round again, and a process remembers which addresses have failed.
        self.url = f"http://127.0.0.1:{self.port}/{uuid4().hex[:8]}"
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._http.server_close()
        self._thread.join()
        if self._crashes:
            raise self._crashes[0]

    def settings(self, **options):
        """A `Models` value; takes what `tables` does."""
        return Models.model_validate(self.tables(**options))

    def toml(self, **options):
        """The `[models.…]` tables of config.toml; takes what `tables` does."""
        return tomlkit.dumps({"models": self.tables(**options)})

    def tables(self, reviewer="openai-compatible", critic="openai-compatible", triage=None, price=PRICE, **more):
        """The provider of each role, and settings for all of them. With `price=None`, the usual prices or none."""
        roles = {"reviewer": reviewer, "critic": critic, "triage": triage}
        common = {"base_url": f"{self.url}/v1", **({"price": price} if price else {}), **more}
        return {
            role: {"provider": provider, "model": MAKERS_MODELS.get(provider, getattr(self, role)), **common}
            for role, provider in roles.items()
            if provider
        }

    def environment(self):
        """The variables with which no settings file is needed."""
        keys = {"ANTHROPIC_API_KEY": "dummy-anthropic-key", "OPENAI_API_KEY": "dummy-openai-key"}
        return keys | {"ANTHROPIC_BASE_URL": self.url, "OPENAI_BASE_URL": f"{self.url}/v1"}

    def retire(self, model):
        """Undone by `restore`."""
        self.faults[model] = self.catalogue[model] = RETIRED

    def restore(self, model):
        self.faults.pop(model, None)
        self.catalogue.pop(model, None)

    def answer(self, wire, body, headers):
        request = replace(wire.read(body, headers), billing=self.billing)
        self.requests.append(request)
        try:
            wire.check(request)
            return wire.write(request, *self._reply(request))
        except Rejected as rejection:
            self.rejections.append(str(rejection))
            return wire.write(request, Error(400, str(rejection)))
        except BaseException as crash:  # pytest's own failures are no Exception.
            self._crashes.append(crash)
            return wire.write(request, Error(400, f"The script crashed: {crash!r}"))

    def look_up(self, wire, model, headers):
        entry = BAD_KEY if self._refuses(headers) else self.catalogue.get(model, {})
        if isinstance(entry, dict):
            return Raw(json.dumps(wire.entry(model) | entry))
        return entry if isinstance(entry, Raw) else wire.error(entry, model)

    def _refuses(self, headers):
        return self.key and headers.get("authorization") != f"Bearer {self.key}"

    def _reply(self, request):
        """Returns the reply, and the tokens of thinking before it."""
        if self._refuses(request.headers):
            return BAD_KEY, 0
        reply = self.faults.get(request.model) or self.script(request)
        if isinstance(reply, Hang):
            reply = reply.wait(self.closing)
        thinking = 0
        if isinstance(reply, Think):
            thinking, reply = reply.tokens, reply.then
        if reply is None:
            reply = Submit(**_default(request)) if request.submit else Prose("OK.")
        if isinstance(reply, Submit):
            reply = reply.as_given_to(request)
        return [reply] if isinstance(reply, Call) else reply, thinking


def _default(request):
    fields = smallest(request.schema)
    if request.submit == "submit_critique" and "grades" in fields:
        grade = smallest(request.schema["properties"]["grades"]["items"])
        ids = dict.fromkeys(re.findall(r"^### (F\d+)", "\n".join(request.prompts), re.MULTILINE))
        fields["grades"] = [grade | {"id": each, "grade": "plausible"} for each in ids]
    return fields | ({"purpose": "Changes the code."} if "purpose" in fields else {})


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.stand_in.connections.append(self.connection)
        with suppress(OSError):  # The client gave up, or was killed.
            super().handle()

    def do_GET(self):
        _, found, model = urlsplit(self.path).path.partition("/v1/models/")
        wire = WIRES["/v1/messages" if "anthropic-version" in self.headers else "/chat/completions"]
        self._send(self.server.stand_in.look_up(wire, unquote(model), self._headers()) if found else _NO_ROUTE)

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(length)) == length:
            path = urlsplit(self.path).path
            usual = next((wire for ending, wire in WIRES.items() if path.endswith(ending)), None)
            wire, fields = cloud_wire(path) or (usual, {})
            body = json.loads(body) | fields
            self._send(self.server.stand_in.answer(wire, body, self._headers()) if wire else _NO_ROUTE)

    def _headers(self):
        return {name.lower(): value for name, value in self.headers.items()} | {":path": self.path}

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, bytes) else raw.body.encode()
        self.send_response(raw.status)
        headers = {"content-type": raw.content_type, "retry-after": raw.retry_after}
        for name, value in (headers | {"content-length": 10**6 if raw.endless else len(body)}).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        while raw.endless and not self.server.stand_in.closing.wait(0.02):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


_NO_ROUTE = Raw("Not Found", status=404, content_type="text/plain")
