"""OpenAI's Responses API, at OpenAI or in a cloud."""

import hashlib
from collections.abc import Iterable, Sequence

from reviewd.agents.answers import Json
from reviewd.agents.api import errors
from reviewd.agents.api.interface import ModelReply, ReplyEnding, ReplyProgress, ToolCall, ToolOutput, Transcript
from reviewd.agents.api.openai_sdk import OpenAIServer, read_usage

_LAST_EVENTS = ("response.completed", "response.incomplete")


class ResponsesApi(OpenAIServer):
    def user_items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        items = [{"type": "function_call_output", "call_id": out.call.id, "output": out.text} for out in outputs]
        if text:
            items.append({"role": "user", "content": text})
        return items

    def send(
        self, transcript: Transcript, progress: ReplyProgress, *, output_tokens: int, seconds: float
    ) -> ModelReply:
        request = {
            "instructions": transcript.system,
            "tools": [{"type": "function", **tool.model_dump(), "strict": True} for tool in transcript.tools],
            "input": transcript.items,
            "max_output_tokens": output_tokens,
            "prompt_cache_key": hashlib.sha256(transcript.system.encode()).hexdigest()[:32],
            # The provider keeps nothing, so the reasoning comes to us encrypted and goes back with each request.
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if effort := self._endpoint.settings.effort:
            request["reasoning"] = {"effort": effort}
        with self._translating_errors():
            response = _assemble(self._stream("/responses", request, progress, seconds), progress)
            if response is None:
                raise errors.broke_off(self._endpoint)
            return _reply(response)


def _assemble(events: Iterable[Json], progress: ReplyProgress) -> Json | None:
    """Returns the finished response, or None if the stream ended before it."""
    items = []
    response = None
    for event in events:
        if "type" not in event:  # The server did not stream.
            response = event
        elif event["type"] == "response.output_item.done":
            items.append(event["item"])  # Only this copy is sure to have the encrypted reasoning.
        elif event["type"] in _LAST_EVENTS:
            response = event["response"] | {"output": items or event["response"]["output"]}
        elif isinstance(event.get("delta"), str):
            progress.received_chars += len(event["delta"])
    return response


def _reply(response: Json) -> ModelReply:
    items = response["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    refusal = " ".join(part["refusal"] for part in parts if part["type"] == "refusal")
    if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
        refusal = "category `content_filter`"
    is_finished = response.get("status") in ("completed", None)
    stop = ReplyEnding.FINISHED if is_finished else ReplyEnding.CUT_OFF
    return ModelReply(
        stop=ReplyEnding.DECLINED if refusal else stop,
        items=items,
        text=refusal or " ".join(part.get("text") or "" for part in parts),
        calls=[
            ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
            for item in items
            if item["type"] == "function_call"
        ],
        usage=read_usage(response.get("usage"), "input_tokens", "output_tokens"),
    )
