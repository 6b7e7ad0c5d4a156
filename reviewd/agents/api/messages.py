"""Anthropic's Messages API."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import anthropic

from reviewd.agents.answers import Json
from reviewd.agents.api import http
from reviewd.agents.api.interface import CatalogueEntry, ModelReply, StopReason, ToolCall, ToolOutput, Transcript
from reviewd.agents.endpoint import NO_KEY, ModelEndpoint
from reviewd.agents.faults import fault
from reviewd.errors import Cause
from reviewd.records.usage import Usage

_STOPS = {
    "max_tokens": StopReason.CUT_OFF,
    "model_context_window_exceeded": StopReason.CUT_OFF,
    "refusal": StopReason.REFUSED,
}


class MessagesApi:
    def __init__(self, endpoint: ModelEndpoint) -> None:
        self._endpoint = endpoint
        # The SDK adds /v1 itself, and people copy addresses that have it.
        address = endpoint.settings.base_url and endpoint.settings.base_url.removesuffix("/v1")
        self._client = anthropic.Anthropic(
            api_key=endpoint.key or NO_KEY, base_url=address, max_retries=0, http_client=http.pool()
        )

    def items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": each.call.id, "content": each.text} for each in outputs]
        return [{"role": "user", "content": blocks + ([{"type": "text", "text": text}] if text else [])}]

    def send(self, transcript: Transcript, *, output_tokens: int, seconds: float) -> ModelReply:
        # Streamed, because the API drops a connection that stays silent for as long as a model may think.
        request = self._request(transcript)
        request |= {"max_tokens": output_tokens, "timeout": http.timeout(seconds)}
        with self._calling(), self._client.messages.stream(**request) as stream:
            message: Json = stream.get_final_message().to_dict(mode="json", warnings=False)
            if not message.get("stop_reason"):
                raise fault(self._endpoint, Cause.NETWORK, "the reply broke off")
            return _reply(message)

    def look_up(self, *, seconds: float) -> CatalogueEntry | None:
        with self._calling():
            model = self._client.models.retrieve(self._endpoint.model.name, timeout=http.timeout(seconds))
            retires = model.retires_at.date() if model.retires_at else None
            return (
                CatalogueEntry(model.lifecycle == "retired", model.lifecycle == "deprecated", retires)
                if model.id
                else None
            )

    def _request(self, transcript: Transcript) -> Json:
        cached = {"cache_control": {"type": "ephemeral"}}
        request: Json = {"model": self._endpoint.model.name, "messages": transcript.items, **cached}
        if transcript.system:  # With a breakpoint of its own, which the next change's review can use.
            request["system"] = [{"type": "text", "text": transcript.system, **cached}]
        if transcript.tools:
            # Not strict: Anthropic compiles all strict tools into one grammar, and refuses the request if that is over
            # a size that it does not publish. The loop checks every call itself.
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in transcript.tools
            ]
        if effort := self._endpoint.settings.effort:
            request["output_config"] = {"effort": effort}
        return request

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with http.understood(self._endpoint):
                yield
        except anthropic.APIStatusError as error:
            raise http.rejected(self._endpoint, error.response, error.body) from None
        except anthropic.APIError as error:
            raise http.unreachable(self._endpoint, error) from None


def _reply(message: Json) -> ModelReply:
    # An empty text block may be received, but not sent back.
    blocks = [block for block in message["content"] if block["type"] != "text" or block["text"].strip()]
    return ModelReply(
        stop=_STOPS.get(message["stop_reason"], StopReason.FINISHED),
        items=[{"role": "assistant", "content": blocks}],
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=[ToolCall(b["id"], b["name"], json.dumps(b["input"])) for b in blocks if b["type"] == "tool_use"],
        usage=_usage(message["usage"]),
    )


def _usage(counts: Json) -> Usage:
    read, written = counts.get("cache_read_input_tokens") or 0, counts.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=counts["input_tokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts["output_tokens"],
    )
