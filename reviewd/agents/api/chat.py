"""Chat Completions, as llama.cpp, Ollama, vLLM and most gateways speak it."""

import json
import secrets
from collections.abc import Sequence

from reviewd.agents.answers import Json
from reviewd.agents.api.interface import ModelReply, StopReason, ToolCall, ToolOutput, Transcript
from reviewd.agents.api.openai_sdk import OpenAIServer, usage
from reviewd.agents.faults import fault
from reviewd.errors import Cause

_STOPS = {"length": StopReason.CUT_OFF, "content_filter": StopReason.REFUSED, "error": StopReason.GARBLED}
# Some servers want a model's reasoning back beside its calls; others refuse any field that they do not know.
_REASONING = ("reasoning_content", "reasoning_details")


class ChatCompletionsApi(OpenAIServer):
    def items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        items = [{"role": "tool", "tool_call_id": each.call.id, "content": each.text} for each in outputs]
        return items + ([{"role": "user", "content": text}] if text else [])

    def send(self, transcript: Transcript, *, output_tokens: int, seconds: float) -> ModelReply:
        system = [{"role": "system", "content": transcript.system}] if transcript.system else []
        # OpenAI's models refuse the older name, and Ollama knows no other.
        limit = "max_completion_tokens" if self._endpoint.model.family == "gpt" else "max_tokens"
        request: Json = {"messages": system + transcript.items, limit: output_tokens}
        if transcript.tools:
            strict = self._endpoint.model.family != "claude"  # A gateway passes it on: see `messages`.
            request["tools"] = [
                {"type": "function", "function": {**tool.model_dump(), "strict": strict}} for tool in transcript.tools
            ]
        if effort := self._endpoint.settings.effort:
            request["reasoning_effort"] = effort
        with self._calling():
            reply = _reply(self._post("/chat/completions", request, seconds))
        if _was_truncated(request, reply.usage.input_tokens):
            said = f"its server kept only {reply.usage.input_tokens:,} tokens; give the server a larger context"
            raise fault(self._endpoint, Cause.TOO_LARGE, said)
        return reply


def _was_truncated(request: Json, counted: int) -> bool:
    """Ollama silently cuts a prompt to its context, or to half of it and two more: fewer tokens than it had words."""
    at_a_limit = any(abs(counted - 2**power) <= 2 for power in range(11, 19))
    return at_a_limit and counted < sum(len(str(message["content"]).split()) for message in request["messages"])


def _reply(completion: Json) -> ModelReply:
    choice = completion["choices"][0]
    message = choice["message"]
    calls = [_regular(call) for call in message.get("tool_calls") or []]
    item = {"role": "assistant", "content": message.get("content") or "", "tool_calls": calls}
    item |= {name: message.get(name) for name in _REASONING}
    return ModelReply(
        stop=StopReason.REFUSED
        if message.get("refusal")
        else _STOPS.get(choice.get("finish_reason"), StopReason.FINISHED),
        items=[{name: value for name, value in item.items() if value or name == "content"}],
        text=str(message.get("refusal") or item["content"]),
        calls=[ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls],
        usage=usage(completion, "prompt_tokens", "completion_tokens"),
    )


def _regular(call: Json) -> Json:
    """A lax server leaves out the id, or gives the arguments as an object or not at all."""
    arguments = call["function"].get("arguments") or {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": call["function"]["name"], "arguments": text}
    return call | {"id": call.get("id") or secrets.token_hex(8), "type": "function", "function": function}
