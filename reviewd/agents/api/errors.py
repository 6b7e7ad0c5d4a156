"""Reads the errors of HTTP APIs, whose bodies differ by provider and may come from a proxy."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import httpx2

from reviewd.agents.answers import Json
from reviewd.agents.api.interface import CloudLogin
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import classify, fault, setup_fault
from reviewd.errors import Cause, Failure, Pause
from reviewd.network import PROXY_ADVICE, UnusableProxy


@dataclass
class ErrorResponse(Exception):
    """An error that a server sent, with any status. One that comes after the reply has begun arrives inside a 200."""

    status: int
    fields: Json
    retry_after: timedelta | None

    @classmethod
    def of(cls, response: httpx2.Response, body: object) -> Self:
        if isinstance(body, list) and body:  # Google wraps its error in a list.
            body = body[0]
        error = body.get("error") or body if isinstance(body, dict) else body
        fields: Json = error if isinstance(error, dict) else {"message": error}
        status = response.status_code
        # A gateway that has already sent its 200 gives the real status as the code.
        if status == 200 and isinstance(fields.get("code"), int):
            status = fields["code"]
        return cls(status, fields, _requested_wait(response.headers, fields))

    @property
    def words(self) -> str:
        parts = (self.fields.get(name) for name in ("type", "code", "status", "message", "details"))
        return " ".join(str(part) for part in parts if part) or str(self.fields)

    @property
    def shows_model_is_unusable(self) -> bool:
        """For an error from a catalogue. A server may have none, and a key may be good for calls but not for it."""
        cause = classify(self.status, self.words)
        if cause is Cause.MODEL_RETIRED:
            return bool(re.search("model_not_found|not_found_error model:", self.words))
        if cause is Cause.BAD_KEY:
            return self.status == 401 and "scope" not in self.words
        return cause in (Cause.TIMEOUT, Cause.NO_CREDIT)

    def as_failure(self, endpoint: ModelEndpoint, login: CloudLogin | None = None) -> Failure:
        detail = f"HTTP {self.status} {self.words}"
        cause = classify(self.status, self.words)
        log_in = login.advice if login else ""
        return setup_fault(endpoint, detail) or fault(
            endpoint, cause, detail, retry_after=self.retry_after, log_in=log_in
        )


@contextmanager
def translating_errors(endpoint: ModelEndpoint, login: CloudLogin | None) -> Iterator[None]:
    """Wraps a call and the reading of its reply, which from a proxy or a wrong address can be anything."""
    try:
        yield
    except ErrorResponse as error:
        raise error.as_failure(endpoint, login) from None
    except httpx2.RequestError as error:
        raise connection_failure(endpoint, error) from None
    except (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise Failure(
            f"The server of the model {endpoint} sent a reply that is not in the {endpoint.model.provider} format.",
            fix=f"Check {endpoint.setting('provider')} and {endpoint.setting('base_url')}.",
            cause=Cause.NO_ANSWER,
        ) from error


@contextmanager
def ignoring_missing_catalogue() -> Iterator[None]:
    """Wraps a look-up in a catalogue, and suppresses the errors that say nothing about the model."""
    try:
        yield
    except ErrorResponse as error:
        if error.shows_model_is_unusable:
            raise
    except (AttributeError, LookupError, TypeError, ValueError):
        return


def connection_failure(endpoint: ModelEndpoint, error: BaseException) -> Failure:
    """Returns the error for a connection that could not be made, was lost, or was too slow."""
    chain = [error]
    while reason := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(reason)
    if any(isinstance(link, UnusableProxy) for link in chain):
        return Pause("The proxy or certificate settings cannot be used.", fix=PROXY_ADVICE, cause=Cause.NETWORK)
    # Python also reports unanswered keepalive probes, as after a closed lid, as a time-out. Only those have this errno.
    if any(isinstance(link, OSError) and link.errno == errno.ETIMEDOUT for link in chain):
        return fault(endpoint, Cause.NETWORK, "the connection was lost")
    if any(isinstance(link, httpx2.ReadTimeout) for link in chain):
        return fault(endpoint, Cause.TIMEOUT)
    return fault(endpoint, Cause.NETWORK, str(error.__cause__ or error))


def broke_off(endpoint: ModelEndpoint) -> Failure:
    """Returns the error for a stream that ended cleanly, but before its reply did."""
    return fault(endpoint, Cause.NETWORK, "the reply broke off")


def _requested_wait(headers: httpx2.Headers, fields: Json) -> timedelta | None:
    """Reads the headers as the SDKs do, milliseconds first. Google puts the wait in the error's details."""
    details = fields.get("details")
    delays = [str(part.get("retryDelay", "")) for part in details if isinstance(part, dict)] if details else []
    candidates = [(headers.get("retry-after-ms", ""), 0.001), (headers.get("retry-after", ""), 1.0)]
    candidates += [(delay.removesuffix("s"), 1.0) for delay in delays]
    for number, unit in candidates:
        if re.fullmatch(r"\d{1,7}(\.\d+)?", number):
            return timedelta(seconds=float(number) * unit)
    return None
