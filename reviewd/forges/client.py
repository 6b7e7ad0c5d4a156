"""The client of every forge's API. It retries, obeys rate limits, parses answers and explains failures."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import count
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.connection import Connection
from reviewd.forges.tokens import Token

T = TypeVar("T")

BACKOFF = (0.25, 1.0)
"""Seconds before each further try."""
LONGEST_WAIT = timedelta(seconds=10)
"""A rate limit that lasts longer becomes a `Pause`."""
MAX_PAGES = 200


class ForgeJson(BaseModel):
    """Part of a forge's answer. Forges send null for an empty list or a deleted user, so null means the default."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {name: value for name, value in data.items() if value is not None} if isinstance(data, dict) else data


class CamelCaseJson(ForgeJson):
    model_config = ConfigDict(alias_generator=to_camel)


class RequestRefused(Failure):
    """The forge understood the request and will not do it. `said` is the forge's own explanation."""

    def __init__(self, message: str, *, fix: str, status: int, said: str) -> None:
        super().__init__(message, fix=fix, cause=Cause.NOT_FOUND if status in (404, 410) else Cause.REQUEST_REFUSED)
        self.status = status
        self.said = said


class ForgeClient:
    """Makes requests to one forge with one token. A fault of the network, the server or the token is a `Pause`."""

    def __init__(
        self, host: str, api: str, token: Token, headers: Mapping[str, str], params: Mapping[str, str] = {}
    ) -> None:
        self._host = host
        self._token = token
        headers = {"Accept": "application/json", "User-Agent": "reviewd", **headers}
        self._connection = Connection(host, api, headers, params)
        self._quiet_until = 0.0

    def get(self, kind: type[T], path: str, **params: str | int) -> T:
        return self.parse(kind, self.request("GET", path, params=params))

    def pages(self, kind: type[T], path: str, **params: str | int) -> Iterator[T]:
        """Yields every item of a list. Pages are requested by number, since a `Link` could send the token elsewhere."""
        seen = 0
        for page in count(1):
            response = self.request("GET", path, params={**params, "page": page})
            items: list[T] = self.parse(list[kind] | None, response) or []  # type: ignore[valid-type, arg-type]
            yield from items
            seen += len(items)
            has_more = "next" in response.links or seen < (total(response) or 0)
            if not items or not has_more:
                return
            self.check_page(page)

    def check_page(self, page: int) -> None:
        if page >= MAX_PAGES:
            raise Failure(f"{self._host} sent a list of more than {MAX_PAGES} pages.", cause=Cause.TOO_LARGE)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] = {},
        body: Any = None,
        repeatable: bool = False,
    ) -> httpx2.Response:
        """Retries a read after a fault. A write may have been carried out, so it is retried only after a rate limit."""
        repeatable = repeatable or method == "GET"
        for delay in BACKOFF:
            try:
                return self._request_once(method, path, params, body)
            except Pause as pause:
                if pause.retry_after is not None and pause.retry_after <= LONGEST_WAIT:
                    time.sleep(pause.retry_after.total_seconds())
                    self._quiet_until = 0
                elif repeatable and pause.cause in (Cause.FORGE_DOWN, Cause.NETWORK):
                    time.sleep(delay)
                else:
                    raise
        return self._request_once(method, path, params, body)

    def parse(self, kind: type[T], response: httpx2.Response) -> T:
        try:
            return self.validate(kind, response.json())
        except ValueError:
            fix = "Check the source's url and forge, and that no sign-in page stands in front of it."
            raise Pause(f"{self._host} did not answer with JSON.", fix=fix, cause=Cause.FORGE_DOWN) from None

    def validate(self, kind: type[T], answer: object) -> T:
        try:
            return _adapter(kind).validate_python(answer)  # type: ignore[arg-type, no-any-return]
        except ValidationError as error:
            fault = error.errors()[0]
            what = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            message = f"{self._host} answered in a form that reviewd does not know ({what})."
            raise Pause(message, fix="Check the source's url and forge.", cause=Cause.FORGE_DOWN) from None

    def rate_limit(self, response: httpx2.Response) -> Pause:
        """Returns the pause for a rate limit, and sends nothing more until the time that the forge names."""
        wait = _requested_wait(response.headers)
        self._quiet_until = time.time() + wait
        return self._limited(wait)

    def close(self) -> None:
        self._connection.close()

    def _limited(self, seconds: float) -> Pause:
        span = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
        message = f"{self._host} is limiting the rate of requests."
        wait = timedelta(seconds=seconds)
        return Pause(message, fix=f"Try again in {span}.", cause=Cause.RATE_LIMITED, retry_after=wait)

    def _request_once(self, method: str, path: str, params: Mapping[str, str | int], body: Any) -> httpx2.Response:
        if (wait := self._quiet_until - time.time()) > 0:
            raise self._limited(wait)
        # Following a redirect would turn a write into a read, whose success would be mistaken for the write's.
        response = self._connection.send(method, path, params=params, json=body, follow_redirects=method == "GET")
        # Azure DevOps answers a bad token with its sign-in page and 203, and may ask for a rest after a success.
        if not response.is_success or response.status_code == 203:
            raise self._failure(response)
        if "retry-after" in response.headers:
            self.rate_limit(response)
        return response

    def _failure(self, response: httpx2.Response) -> Failure:
        status = response.status_code
        said = self._without_token(_error_text(response))
        is_quota_spent = response.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in response.headers
        # GitHub marks some of its secondary limits only in the text.
        if status == 429 or (status == 403 and (is_quota_spent or "rate limit" in said.lower())):
            return self.rate_limit(response)
        if status in (203, 401):
            message = (
                f"{self._host} refused {self._token.label}." if self._token.value else f"{self._host} needs a token."
            )
            return Pause(message, fix=self._token.fix, cause=Cause.BAD_TOKEN)
        message = f"{self._host} answered {status} for {response.url.path}{f': {said}' if said else ''}."
        if status >= 500:
            return Pause(message, fix="Try again later.", cause=Cause.FORGE_DOWN)
        if status in (403, 404):
            fix = f"Check the name, and that {self._token.label} has access." if self._token.value else self._token.fix
            return RequestRefused(message, fix=fix, status=status, said=said)
        fix = "Check the source's url." if response.is_redirect else ""
        return RequestRefused(message, fix=fix, status=status, said=said)

    def _without_token(self, text: str) -> str:
        text = text.replace(self._token.value, "[token]") if self._token.value else text
        return " ".join(text.split())[:300].rstrip(".")


def total(response: httpx2.Response) -> int | None:
    """Returns the length of the whole list, if the forge states it."""
    stated = response.headers.get("x-total-count") or response.headers.get("x-total") or ""
    return int(stated) if stated.isdecimal() else None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _error_text(response: httpx2.Response) -> str:
    with suppress(ValueError):
        if isinstance(answer := response.json(), dict):
            return " ".join(str(answer[name]) for name in ("message", "error", "errors") if answer.get(name))
    return ""


def _requested_wait(headers: httpx2.Headers) -> float:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return min(int(seconds), 86400)
    for prefix in ("x-ratelimit", "ratelimit"):
        if headers.get(f"{prefix}-remaining") == "0" and (reset := headers.get(f"{prefix}-reset", "")).isdecimal():
            return min(max(int(reset) - time.time(), 1), 86400)
    return 60
