"""The HTTP client that all APIs share: one pool of connections, and a deadline on each call."""

import atexit
import time
from collections.abc import Iterator
from functools import cache

import httpx2

from reviewd.network import RoutingTransport


@cache
def shared_client() -> httpx2.Client:
    client = httpx2.Client(transport=RoutingTransport(), event_hooks={"response": [_set_deadline]})
    atexit.register(client.close)
    return client


def timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, 10))


class _DeadlineStream(httpx2.SyncByteStream):
    """Ends a reply that takes too long in all. httpx2 times each read, which a server that only pings never fails."""

    def __init__(self, stream: httpx2.SyncByteStream, seconds: float) -> None:
        self._stream = stream
        self._deadline = time.monotonic() + seconds

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The reply did not end in time.")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _set_deadline(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _DeadlineStream(response.stream, response.request.extensions["timeout"]["read"])
