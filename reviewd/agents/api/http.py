"""What the wires share: one pool of connections, a deadline on each call, and the reading of errors."""

import atexit
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

import httpx2

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import classify, fault
from reviewd.errors import Cause, Failure, Pause


@cache
def pool() -> httpx2.Client:
    try:
        client = httpx2.Client(event_hooks={"response": [_set_deadline]})
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):  # Their messages may hold a proxy's password.
        fix = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. A SOCKS proxy needs the package socksio."
        raise Pause("The proxy or certificate settings cannot be used.", fix=fix, cause=Cause.NETWORK) from None
    atexit.register(client.close)
    return client


def timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, 10))


class _Deadline(httpx2.SyncByteStream):
    """A time-out applies to each read, so a server that only sends keep-alives would never meet it."""

    def __init__(self, stream: httpx2.SyncByteStream, seconds: float) -> None:
        self._stream = stream
        self._end = time.monotonic() + seconds

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._end:
                raise httpx2.ReadTimeout("The reply did not end in time.")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _set_deadline(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _Deadline(response.stream, response.request.extensions["timeout"]["read"])


def rejected(endpoint: ModelEndpoint, response: httpx2.Response, body: object) -> Failure:
    """For an error with any status: one that comes after the reply has begun arrives inside a 200."""
    error = body.get("error") or body if isinstance(body, dict) else body
    parts = [error.get(part) for part in ("type", "code", "message", "details")] if isinstance(error, dict) else []
    said = " ".join(str(part) for part in parts if part) or str(error or "")
    status, wait = response.status_code, _told_to_wait(response.headers)
    return fault(endpoint, classify(status, said), f"HTTP {status} {said}", retry_after=wait)


def _told_to_wait(headers: httpx2.Headers) -> timedelta | None:
    """As the SDKs read it: milliseconds first, and either may have a fraction."""
    for name, unit in (("retry-after-ms", timedelta(milliseconds=1)), ("retry-after", timedelta(seconds=1))):
        if re.fullmatch(r"\d{1,7}(\.\d+)?", headers.get(name, "")):
            return unit * float(headers[name])
    return None


def unreachable(endpoint: ModelEndpoint, error: BaseException) -> Failure:
    reason = error.__cause__ or error
    if isinstance(reason, httpx2.ReadTimeout):
        return fault(endpoint, Cause.TIMEOUT)
    return fault(endpoint, Cause.NETWORK, str(reason))


@contextmanager
def understood(endpoint: ModelEndpoint) -> Iterator[None]:
    """Around the reading of a reply, which from a proxy or a wrong address can be anything."""
    try:
        yield
    except (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise Failure(
            f"The server of the model {endpoint} sent a reply that is not in the {endpoint.model.provider} format.",
            fix=f"Check {endpoint.setting('provider')} and {endpoint.setting('base_url')}.",
            cause=Cause.NO_ANSWER,
        ) from error
