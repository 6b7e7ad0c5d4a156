"""The HTTP client that all APIs share: one pool of connections, and a deadline on each call."""

import atexit
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import httpx2

from reviewd.network import RoutingTransport

_LAST_EVENT = b"data: [DONE]\n\n"
_SECONDS_FOR_END = 1.0
"""How long a server may keep a body open after its last event."""


@cache
def shared_client() -> httpx2.Client:
    client = httpx2.Client(transport=RoutingTransport(), event_hooks={"response": [_wrap_stream]})
    atexit.register(client.close)
    return client


def timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, 10))


class _ReplyStream(httpx2.SyncByteStream):
    """Ends a reply that takes too long in all, and keeps the connection of a finished one for the next call."""

    def __init__(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        self._stream = response.stream
        self._chunks = iter(response.stream)
        self._connection = response.extensions["network_stream"]
        # httpx2 times each read, which a server that only pings never fails.
        self._deadline = time.monotonic() + response.request.extensions["timeout"]["read"]
        self._is_at_last_event = False

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The reply did not end in time.")
            self._is_at_last_event = chunk.endswith(_LAST_EVENT)
            yield chunk

    def close(self) -> None:
        if self._is_at_last_event:
            self._read_to_end()
        self._stream.close()

    def _read_to_end(self) -> None:
        """OpenAI's SDK stops reading at the last event, and the pool drops a connection whose body has not ended."""
        give_up = threading.Timer(_SECONDS_FOR_END, self._hang_up)
        give_up.start()
        try:
            with suppress(httpx2.TransportError):
                for _ in self._chunks:
                    pass
        finally:
            give_up.cancel()
            give_up.join()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._connection.get_extra_info("socket").shutdown(socket.SHUT_RDWR)


def _wrap_stream(response: httpx2.Response) -> None:
    response.stream = _ReplyStream(response)
