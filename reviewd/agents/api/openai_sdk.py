"""What OpenAI's two formats share. The SDK's plain `get` and `post` spare the import of its thousand types."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import date
from typing import Any
from urllib.parse import quote

import httpx2
import openai
from pydantic_core import from_json

from reviewd.agents.answers import Json
from reviewd.agents.api import errors, http
from reviewd.agents.api.interface import CatalogueEntry, CloudLogin, ReplyProgress
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.records.usage import Usage

Headers = Mapping[str, str | openai.Omit]


class OpenAIServer:
    """A server that is reached through one of the OpenAI SDK's clients."""

    def __init__(
        self,
        endpoint: ModelEndpoint,
        client: openai.OpenAI,
        login: CloudLogin | None = None,
        *,
        headers: Headers | None = None,
        has_catalogue: bool = True,
    ) -> None:
        self._endpoint = endpoint
        self._client = client
        self._login = login
        self._headers = headers or {}
        self._has_catalogue = has_catalogue

    def look_up(self, *, seconds: float) -> CatalogueEntry | None:
        path = f"/models/{quote(self._endpoint.model.name, safe='')}"
        with self._translating_errors(), errors.ignoring_missing_catalogue(), self._calling_sdk():
            if self._has_catalogue:
                response = self._client.get(path, cast_to=httpx2.Response, options=self._options(seconds))
                model = _without_error(from_json(response.content), response)
                retires = date.fromisoformat(model["shutdown_date"][:10]) if model.get("shutdown_date") else None
                return CatalogueEntry(retires=retires) if "id" in model else None
        return None

    def _stream(self, path: str, request: Json, progress: ReplyProgress, seconds: float) -> Iterator[Json]:
        """Yields the reply's events. A server that does not stream yields its whole reply as one."""
        body = {"model": self._endpoint.model.name, **request, "stream": True}
        options = self._options(seconds)
        with (
            self._calling_sdk(),
            self._client.post(
                path, body=body, cast_to=object, options=options, stream=True, stream_cls=openai.Stream[object]
            ) as stream,
        ):
            response = stream.response
            is_streamed = "event-stream" in response.headers.get("content-type", "")
            events: Iterable[Any] = stream if is_streamed else [from_json(response.read())]
            try:
                for event in events:
                    progress.has_begun = True
                    yield _without_error(event, response)
            except openai.APIConnectionError:
                raise
            except openai.APIError as error:  # The SDK has found an error event.
                progress.has_begun = True
                raise errors.ErrorResponse.of(response, error.body) from None

    def _options(self, seconds: float) -> openai.RequestOptions:
        return {"timeout": http.timeout(seconds), "headers": self._headers}

    def _translating_errors(self) -> AbstractContextManager[None]:
        return errors.translating_errors(self._endpoint, self._login)

    @contextmanager
    def _calling_sdk(self) -> Iterator[None]:
        if self._login:
            self._login.refresh()
        try:
            yield
        except openai.APIStatusError as error:
            raise errors.ErrorResponse.of(error.response, error.body) from None
        except openai.APIError as error:
            raise errors.connection_failure(self._endpoint, error) from None


def _without_error(event: Json, response: httpx2.Response) -> Json:
    """Raises the error in an event, if it has one. A gateway may put it beside the part of the reply that it has."""
    for part in (event, event.get("response") or {}, *(event.get("choices") or [])):
        if part.get("error") or part.get("type") == "error":
            raise errors.ErrorResponse.of(response, part)
    return event


def omitting_openai_account() -> dict[str, str | openai.Omit]:
    """Returns headers that cancel those which the SDK fills from OPENAI_* variables, for any server but OpenAI's."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    return dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.Omit())


def read_usage(counts: Json | None, input_name: str, output_name: str) -> Usage:
    """The two formats count alike, under different names. A lax server leaves out any part."""
    counts = counts or {}
    sent = counts.get(input_name) or 0
    cache = counts.get(f"{input_name}_details") or {}
    # Gemini leaves its thinking out of the output, but not out of the total.
    received = max(counts.get(output_name) or 0, (counts.get("total_tokens") or 0) - sent)
    return Usage(
        input_tokens=sent,
        cache_read_tokens=cache.get("cached_tokens") or 0,
        # The second name is LiteLLM's.
        cache_write_tokens=cache.get("cache_write_tokens") or counts.get("cache_creation_input_tokens") or 0,
        output_tokens=received,
    )
