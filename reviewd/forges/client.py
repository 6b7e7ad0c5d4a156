"""The one HTTP client of every forge: one retry policy, and one way to say what went wrong."""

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
from reviewd.forges.tokens import Token

T = TypeVar("T")

BACKOFF = (0.25, 1.0)
"""Seconds before each further try."""
LONGEST_WAIT = timedelta(seconds=10)
"""A rate limit that lasts longer becomes a `Pause`."""
MOST_PAGES = 200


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
    """The forge understood the request and will not do it."""

    def __init__(self, message: str, *, fix: str, status: int, said: str) -> None:
        super().__init__(message, fix=fix, cause=Cause.NOT_FOUND if status in (404, 410) else Cause.REQUEST_REFUSED)
        self.status = status
        self.said = said


class ForgeClient:
    def __init__(
        self, host: str, api: str, token: Token, headers: Mapping[str, str], params: Mapping[str, str] = {}
    ) -> None:
        self._host = host
        self._token = token
        headers = {"Accept": "application/json", "User-Agent": "reviewd", **headers}
        self._http = httpx2.Client(base_url=api, headers=headers, params=params, timeout=httpx2.Timeout(60, connect=10))
        self._quiet_until = 0.0

    def get(self, kind: type[T], path: str, **params: str | int) -> T:
        return self.parse(kind, self.request("GET", path, params=params))

    def pages(self, kind: type[T], path: str, **params: str | int) -> Iterator[T]:
        """Every item of a list. Pages are asked for by number: a `Link` may name a host not meant to see the token."""
        seen = 0
        for page in count(1):
            response = self.request("GET", path, params={**params, "page": page})
            items: list[T] = self.parse(list[kind] | None, response) or []  # type: ignore[valid-type, arg-type]
            yield from items
            seen += len(items)
            if not items or not ("next" in response.links or seen < (total(response) or 0)):
                return
            self.check_page(page)

    def check_page(self, page: int) -> None:
        if page >= MOST_PAGES:
            raise Failure(f"{self._host} sent a list of more than {MOST_PAGES} pages.", cause=Cause.TOO_LARGE)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] = {},
        body: Any = None,
        repeatable: bool = False,
    ) -> httpx2.Response:
        """A read is tried again after a fault. A write may have been carried out, and is not, unless rate-limited."""
        repeatable = repeatable or method == "GET"
        for delay in BACKOFF:
            try:
                return self._once(method, path, params, body)
            except Pause as pause:
                if pause.retry_after is not None and pause.retry_after <= LONGEST_WAIT:
                    time.sleep(pause.retry_after.total_seconds())
                    self._quiet_until = 0
                elif repeatable and pause.cause in (Cause.FORGE_DOWN, Cause.NETWORK):
                    time.sleep(delay)
                else:
                    raise
        return self._once(method, path, params, body)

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
        """Nothing more is sent until the time that the forge names."""
        wait = _told_to_wait(response.headers)
        self._quiet_until = time.time() + wait
        return self._limited(wait)

    def close(self) -> None:
        self._http.close()

    def _limited(self, seconds: float) -> Pause:
        span = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
        message, wait = f"{self._host} is limiting the rate of requests.", timedelta(seconds=seconds)
        return Pause(message, fix=f"Try again in {span}.", cause=Cause.RATE_LIMITED, retry_after=wait)

    def _once(self, method: str, path: str, params: Mapping[str, str | int], body: Any) -> httpx2.Response:
        if (wait := self._quiet_until - time.time()) > 0:
            raise self._limited(wait)
        try:
            # A redirect would turn a write into a read, whose success would then pass for the write's.
            response = self._http.request(method, path, params=params, json=body, follow_redirects=method == "GET")
        except httpx2.ReadTimeout:
            raise Pause(f"{self._host} gave no answer in time.", cause=Cause.TIMEOUT) from None
        except httpx2.RequestError as error:
            message = f"{self._host} could not be reached: {self._clean(str(error)) or type(error).__name__}."
            raise Pause(message, fix="Check the network and the source's url.", cause=Cause.NETWORK) from None
        # Azure DevOps answers a bad token with its sign-in page and 203, and may ask for a rest after a success.
        if not response.is_success or response.status_code == 203:
            raise self._failure(response)
        if "retry-after" in response.headers:
            self.rate_limit(response)
        return response

    def _failure(self, response: httpx2.Response) -> Failure:
        status, said = response.status_code, self._clean(_complaint(response))
        spent = response.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in response.headers
        if status == 429 or (status == 403 and (spent or "rate limit" in said.lower())):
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
        return RequestRefused(
            message, fix="Check the source's url." if response.is_redirect else "", status=status, said=said
        )

    def _clean(self, text: str) -> str:
        text = text.replace(self._token.value, "[token]") if self._token.value else text
        return " ".join(text.split())[:300].rstrip(".")


def total(response: httpx2.Response) -> int | None:
    """How long the whole list is, if the forge says."""
    stated = response.headers.get("x-total-count") or response.headers.get("x-total") or ""
    return int(stated) if stated.isdecimal() else None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _complaint(response: httpx2.Response) -> str:
    with suppress(ValueError):
        if isinstance(answer := response.json(), dict):
            return " ".join(str(answer[name]) for name in ("message", "error", "errors") if answer.get(name))
    return ""


def _told_to_wait(headers: httpx2.Headers) -> float:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return min(int(seconds), 86400)
    for prefix in ("x-ratelimit", "ratelimit"):
        if headers.get(f"{prefix}-remaining") == "0" and (reset := headers.get(f"{prefix}-reset", "")).isdecimal():
            return min(max(int(reset) - time.time(), 1), 86400)
    return 60
