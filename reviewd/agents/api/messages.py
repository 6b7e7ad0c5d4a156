"""Anthropic's Messages API, at Anthropic or in a cloud."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import anthropic
from pydantic_core import from_json, to_json

from reviewd.agents.answers import Json
from reviewd.agents.api import errors, http
from reviewd.agents.api.caching import CACHE_MARK, with_cache_marks
from reviewd.agents.api.interface import (
    CatalogueEntry,
    CloudLogin,
    ModelReply,
    ReplyEnding,
    ReplyProgress,
    ToolCall,
    ToolOutput,
    Transcript,
)
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.records.usage import Usage

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

_STOP_REASONS = {
    "max_tokens": ReplyEnding.CUT_OFF,
    "model_context_window_exceeded": ReplyEnding.CUT_OFF,
    "schema_enforcement_failed": ReplyEnding.GARBLED,
    "refusal": ReplyEnding.DECLINED,
}


class MessagesApi:
    def __init__(self, endpoint: ModelEndpoint, client: Client, login: CloudLogin | None = None) -> None:
        self._endpoint = endpoint
        self._client = client
        self._login = login

    def user_items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": output.call.id, "content": output.text} for output in outputs]
        if text:
            blocks.append({"type": "text", "text": text})
        return [{"role": "user", "content": blocks}]

    def send(
        self, transcript: Transcript, progress: ReplyProgress, *, output_tokens: int, seconds: float
    ) -> ModelReply:
        request = self._request(transcript)
        request |= {"max_tokens": output_tokens, "timeout": http.timeout(seconds)}
        with (
            errors.translating_errors(self._endpoint, self._login),
            self._calling_sdk(),
            self._client.messages.create(stream=True, **request) as stream,
        ):
            message = _assemble((event.to_dict(mode="json", warnings=False) for event in stream), progress)
            if not message.get("stop_reason"):
                raise errors.broke_off(self._endpoint)
            return _reply(message)

    def look_up(self, *, seconds: float) -> CatalogueEntry | None:
        with (
            errors.translating_errors(self._endpoint, self._login),
            errors.ignoring_missing_catalogue(),
            self._calling_sdk(),
        ):
            if catalogue := getattr(self._client, "models", None):  # The clouds' clients have none.
                model = catalogue.retrieve(self._endpoint.model.name, timeout=http.timeout(seconds))
                retires = model.retires_at.date() if model.retires_at else None
                entry = CatalogueEntry(model.lifecycle == "retired", model.lifecycle == "deprecated", retires)
                return entry if model.id else None
        return None

    def _request(self, transcript: Transcript) -> Json:
        request: Json = {"model": self._endpoint.model.name, "messages": with_cache_marks(transcript.items)}
        if transcript.system:  # It has a mark of its own, which the next change's review can use.
            request["system"] = [{"type": "text", "text": transcript.system, **CACHE_MARK}]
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
    def _calling_sdk(self) -> Iterator[None]:
        if self._login:
            self._login.refresh()
        try:
            yield
        except anthropic.APIStatusError as error:
            raise errors.ErrorResponse.of(error.response, error.body) from None
        except anthropic.APIError as error:
            raise errors.connection_failure(self._endpoint, error) from None


def _assemble(events: Iterable[Json], progress: ReplyProgress) -> Json:
    """Builds the message from its events. A tool call's JSON stays text, under `partial_json`.

    The SDK's own helper would complete JSON that was cut off, and would lose the usage of a reply with broken JSON.
    """
    message: Json = {}
    blocks: dict[int, Json] = defaultdict(dict)
    for event in events:
        match event["type"]:
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for name in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[name] = (block.get(name) or "") + event["delta"][name]
                    progress.received_chars += len(event["delta"][name])
            case "message_delta":
                counts = {name: count for name, count in event["usage"].items() if count is not None}
                message |= event["delta"] | {"usage": message["usage"] | counts}
        if message:
            progress.has_begun = True
            progress.usage = _usage(message["usage"])
    if not message:
        raise ValueError("The reply is not a stream of events.")
    return message | {"content": list(blocks.values())}


def _reply(message: Json) -> ModelReply:
    # An empty text block may be received, but not sent back.
    blocks = [block for block in message["content"] if block["type"] != "text" or block["text"].strip()]
    calls = []
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = block.pop("partial_json", "") or to_json(block["input"]).decode()
            calls.append(ToolCall(id=block["id"], name=block["name"], arguments=arguments))
            with suppress(ValueError):  # The loop discards a reply whose arguments are not JSON.
                block["input"] = from_json(arguments)
    stop = _STOP_REASONS.get(message["stop_reason"], ReplyEnding.FINISHED)
    prose = "".join(block["text"] for block in blocks if block["type"] == "text")
    return ModelReply(
        stop=stop,
        items=[{"role": "assistant", "content": blocks}],
        text=_refusal_reason(message) if stop is ReplyEnding.DECLINED else prose,
        calls=calls,
        usage=_usage(message["usage"]),
    )


def _refusal_reason(message: Json) -> str:
    """A classifier stops the reply wherever it is, so the text before that point is not the reason."""
    details = message.get("stop_details") or {}
    category = f"category `{details['category']}`" if details.get("category") else "no category was given"
    return ". ".join(filter(None, [category, details.get("explanation")]))


def _usage(counts: Json) -> Usage:
    read = counts.get("cache_read_input_tokens") or 0
    written = counts.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=counts["input_tokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts["output_tokens"],
    )
