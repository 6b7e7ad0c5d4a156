"""Sends HTTP requests to one forge, each within a deadline."""

import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Self

import httpx2

from reviewd.errors import Cause, Pause
from reviewd.git.failures import CERTIFICATE_FIX
from reviewd.network import PROXY_ADVICE, RoutingTransport, UnusableProxy

DEADLINE = 60.0
"""Seconds for a whole request, from connecting to the last byte of the answer."""


class Connection:
    """An HTTP client for one host. It follows the environment's proxies and certificates."""

    def __init__(
        self, host: str, base_url: str, headers: Mapping[str, str] = {}, params: Mapping[str, str] = {}
    ) -> None:
        self._host = host
        self._options: dict[str, Any] = {"base_url": base_url, "headers": headers, "params": params}
        self._http: httpx2.Client | None = None

    def send(self, method: str, path: str, *, deadline: float | None = None, **options: Any) -> httpx2.Response:
        """Returns the answer, whatever its status. Raises a `Pause` if there is none. `options` are httpx2's."""
        deadline = deadline or DEADLINE
        if not self._http:
            self._http = httpx2.Client(transport=RoutingTransport(), **self._options)
        timeout = httpx2.Timeout(deadline, connect=10)
        # The library's timeout starts again with every byte, so only waiting from another thread can limit the total.
        answer = Future[httpx2.Response]()
        arguments = (answer, self._http, method, path, {**options, "timeout": timeout})
        threading.Thread(target=_request_into, args=arguments, name="request", daemon=True).start()
        try:
            return answer.result(deadline)
        except (TimeoutError, httpx2.ReadTimeout):
            self.close()  # This also ends the other thread, at its next read.
            message = f"{self._host} gave no complete answer within {deadline:.0f} s."
            raise Pause(message, fix="Check the forge, and any proxy or VPN before it.", cause=Cause.TIMEOUT) from None
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            raise self._unreachable(error) from None

    def close(self) -> None:
        if self._http:
            self._http.close()
            self._http = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _unreachable(self, error: Exception) -> Pause:
        # An invalid header is quoted in its error, and a header may hold the token.
        detail = "" if isinstance(error, httpx2.LocalProtocolError) else str(error)[:300].rstrip(".")
        message = f"{self._host} could not be reached: {detail or type(error).__name__}."
        fix = "Check the network, your proxy's variables and the source's url."
        if _is_certificate_error(error):
            fix = CERTIFICATE_FIX
        elif isinstance(error, UnusableProxy | httpx2.ProxyError):
            fix = PROXY_ADVICE
        return Pause(message, fix=fix, cause=Cause.NETWORK)


def _request_into(
    answer: Future[httpx2.Response], http: httpx2.Client, method: str, path: str, options: dict[str, Any]
) -> None:
    try:
        answer.set_result(http.request(method, path, **options))
    except Exception as error:
        answer.set_exception(error)


def _is_certificate_error(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
