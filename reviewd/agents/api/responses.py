"""OpenAI's Responses API."""

import hashlib
from collections.abc import Sequence

from reviewd.agents.answers import Json
from reviewd.agents.api.interface import ModelReply, StopReason, ToolCall, ToolOutput, Transcript
from reviewd.agents.api.openai_sdk import OpenAIServer, usage


class ResponsesApi(OpenAIServer):
    def items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        items = [{"type": "function_call_output", "call_id": each.call.id, "output": each.text} for each in outputs]
        return items + ([{"role": "user", "content": text}] if text else [])

    def send(self, transcript: Transcript, *, output_tokens: int, seconds: float) -> ModelReply:
        request = {
            "instructions": transcript.system,
            "tools": [{"type": "function", **tool.model_dump(), "strict": True} for tool in transcript.tools],
            "input": transcript.items,
            "max_output_tokens": output_tokens,
            "prompt_cache_key": hashlib.sha256(transcript.system.encode()).hexdigest()[:32],
            # OpenAI keeps nothing, so the reasoning comes to us encrypted and goes back with each request.
            "store": False,
        }
        if effort := self._endpoint.settings.effort:
            request["reasoning"] = {"effort": effort}
        with self._calling():
            return _reply(self._post("/responses", request, seconds))


def _reply(response: Json) -> ModelReply:
    items = response["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    return ModelReply(
        stop=StopReason.REFUSED if any(part["type"] == "refusal" for part in parts) else _stop(response),
        items=items,
        text=" ".join(part.get("text") or part.get("refusal") or "" for part in parts),
        calls=[ToolCall(i["call_id"], i["name"], i["arguments"]) for i in items if i["type"] == "function_call"],
        usage=usage(response, "input_tokens", "output_tokens"),
    )


def _stop(response: Json) -> StopReason:
    if response.get("status") in ("completed", None):
        return StopReason.FINISHED
    reason = (response.get("incomplete_details") or {}).get("reason")
    return StopReason.REFUSED if reason == "content_filter" else StopReason.CUT_OFF
