"""What OpenAI's two formats share. The SDK's plain `get` and `post` spare the import of its thousand types."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from urllib.parse import quote

import httpx2
import openai
from pydantic_core import from_json

from reviewd.agents.answers import Json
from reviewd.agents.api import http
from reviewd.agents.api.interface import CatalogueEntry
from reviewd.agents.endpoint import NO_KEY, ModelEndpoint
from reviewd.config.models import Provider
from reviewd.records.usage import Usage


class OpenAIServer:
    def __init__(self, endpoint: ModelEndpoint) -> None:
        self._endpoint = endpoint
        key = endpoint.key or NO_KEY
        self._client = openai.OpenAI(
            api_key=key, base_url=endpoint.settings.base_url, max_retries=0, http_client=http.pool()
        )
        compatible = endpoint.settings.provider is Provider.OPENAI_COMPATIBLE
        self._headers = {**_account_left_out(), "Authorization": f"Bearer {key}"} if compatible else {}

    def look_up(self, *, seconds: float) -> CatalogueEntry | None:
        path = f"/models/{quote(self._endpoint.model.name, safe='')}"
        with self._calling():
            model = self._read(self._client.get(path, cast_to=httpx2.Response, options=self._options(seconds)))
            retires = date.fromisoformat(model["shutdown_date"][:10]) if model.get("shutdown_date") else None
            return CatalogueEntry(retires=retires) if "id" in model else None

    def _post(self, path: str, request: Json, seconds: float) -> Json:
        body = {"model": self._endpoint.model.name, **request}
        return self._read(self._client.post(path, body=body, cast_to=httpx2.Response, options=self._options(seconds)))

    def _options(self, seconds: float) -> openai.RequestOptions:
        return {"timeout": http.timeout(seconds), "headers": self._headers}

    def _read(self, response: httpx2.Response) -> Json:
        body: Json = from_json(response.content)
        # A gateway may put the error beside the part of the reply that it had already received.
        for part in (body, *(body.get("choices") or [])):
            if part.get("error"):
                raise http.rejected(self._endpoint, response, part)
        return body

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with http.understood(self._endpoint):
                yield
        except openai.APIStatusError as error:
            raise http.rejected(self._endpoint, error.response, error.body) from None
        except openai.APIError as error:
            raise http.unreachable(self._endpoint, error) from None


def _account_left_out() -> dict[str, str | openai.Omit]:
    """The SDK fills these headers from OPENAI_* variables, which are not meant for another's server."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    return dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.Omit())


def usage(body: Json, sent: str, received: str) -> Usage:
    """The two formats count alike, under different names. A lax server leaves out any part."""
    counts = body.get("usage") or {}
    cache = counts.get(f"{sent}_details") or {}
    return Usage(
        input_tokens=counts.get(sent) or 0,
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
        output_tokens=counts.get(received) or 0,
    )
