"""The Chat Completions API, as llama.cpp, Ollama, vLLM and most gateways speak it."""

import json
import secrets
from collections.abc import Sequence

from reviewd.agents.answers import Json
from reviewd.agents.api import errors
from reviewd.agents.api.caching import with_cache_mark, with_cache_marks
from reviewd.agents.api.chat_stream import assemble_completion
from reviewd.agents.api.interface import ModelReply, ReplyEnding, ReplyProgress, ToolCall, ToolOutput, Transcript
from reviewd.agents.api.openai_sdk import OpenAIServer, read_usage
from reviewd.agents.faults import fault
from reviewd.errors import Cause

_STOP_REASONS = {"length": ReplyEnding.CUT_OFF, "error": ReplyEnding.GARBLED}
# Some servers want a model's reasoning back beside its calls; others refuse any field that they do not know.
_REASONING_FIELDS = ("reasoning_content", "reasoning_details")
_FILLER = {"role": "assistant", "content": "Understood."}


class ChatCompletionsApi(OpenAIServer):
    def user_items(self, outputs: Sequence[ToolOutput], text: str) -> list[Json]:
        items = [{"role": "tool", "tool_call_id": output.call.id, "content": output.text} for output in outputs]
        if text:
            items.append({"role": "user", "content": text})
        return items

    def send(
        self, transcript: Transcript, progress: ReplyProgress, *, output_tokens: int, seconds: float
    ) -> ModelReply:
        request = self._request(transcript, output_tokens)
        with self._translating_errors():
            completion = assemble_completion(self._stream("/chat/completions", request, progress, seconds), progress)
            if completion is None:
                raise errors.broke_off(self._endpoint)
            reply = _reply(completion)
        if _was_truncated(request, reply.usage.input_tokens):
            detail = (
                f"its server kept only {reply.usage.input_tokens:,} tokens."
                " Give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
            raise fault(self._endpoint, Cause.TOO_LARGE, detail)
        return reply

    def _request(self, transcript: Transcript, output_tokens: int) -> Json:
        settings = self._endpoint.settings
        family = self._endpoint.model.family
        system = [{"role": "system", "content": transcript.system}] if transcript.system else []
        messages = _alternating(transcript.items)
        if family == "claude":
            system = [with_cache_mark(message) for message in system]
            messages = with_cache_marks(messages)
        # OpenAI's models refuse the older name, and Ollama knows no other.
        limit_name = "max_completion_tokens" if family == "gpt" else "max_tokens"
        request: Json = {"messages": system + messages, limit_name: output_tokens}
        # Mistral's own API sends the usage unasked, and refuses fields that it does not know.
        if not self._client.base_url.host.endswith("mistral.ai"):
            request["stream_options"] = {"include_usage": True}
        if transcript.tools:
            is_strict = family != "claude"  # A gateway passes it on to Anthropic: see `messages.py`.
            request["tools"] = [
                {"type": "function", "function": {**tool.model_dump(), "strict": is_strict}}
                for tool in transcript.tools
            ]
        if settings.effort:
            request["reasoning_effort"] = settings.effort
        return request


def _alternating(messages: list[Json]) -> list[Json]:
    """Puts an assistant's turn before each later turn of the user. Mistral and many chat templates insist on it."""
    result: list[Json] = []
    for message in messages:
        if message["role"] == "user" and result and result[-1]["role"] != "assistant":
            result.append(_FILLER)
        result.append(message)
    return result


def _was_truncated(request: Json, counted_tokens: int) -> bool:
    """Ollama silently cuts a prompt to its context, or to half of it and two more: fewer tokens than it had words."""
    is_at_a_limit = any(abs(counted_tokens - 2**power) <= 2 for power in range(11, 19))
    words = sum(len(str(message["content"]).split()) for message in request["messages"])
    return is_at_a_limit and counted_tokens < words


def _reply(completion: Json) -> ModelReply:
    choice = completion["choices"][0]
    message = choice["message"]
    calls = [_normalised(call) for call in message.get("tool_calls") or []]
    item = {"role": "assistant", "content": message.get("content") or ""}
    optional = {"tool_calls": calls} | {name: message.get(name) for name in _REASONING_FIELDS}
    item |= {name: value for name, value in optional.items() if value}
    refusal = message.get("refusal")
    if choice.get("finish_reason") in ("content_filter", "refusal"):
        refusal = "category `content_filter`"
    return ModelReply(
        stop=ReplyEnding.DECLINED if refusal else _STOP_REASONS.get(choice.get("finish_reason"), ReplyEnding.FINISHED),
        items=[item],
        text=str(refusal or item["content"]),
        calls=[
            ToolCall(id=call["id"], name=call["function"]["name"], arguments=call["function"]["arguments"])
            for call in calls
        ],
        usage=read_usage(completion.get("usage"), "prompt_tokens", "completion_tokens"),
    )


def _normalised(call: Json) -> Json:
    """A lax server leaves out the id, or gives the arguments as an object or not at all."""
    arguments = call["function"].get("arguments") or {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call_id = call.get("id") or secrets.token_hex(5)[:9]  # Mistral's templates take only ids of nine characters.
    kept = {name: value for name, value in call.items() if name != "index"}
    return kept | {"id": call_id, "type": "function", "function": {"name": call["function"]["name"], "arguments": text}}
