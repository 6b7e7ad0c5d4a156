"""Builds a chat completion from its streamed chunks."""

import json
from collections.abc import Iterable

from reviewd.agents.answers import Json
from reviewd.agents.api.interface import ReplyProgress

# These fields arrive in pieces. Any other is sent whole, and some servers repeat it in every chunk.
_STREAMED_TEXTS = {"content", "refusal", "reasoning_content", "arguments", "text", "summary"}


def assemble_completion(chunks: Iterable[Json], progress: ReplyProgress) -> Json | None:
    """Returns the completion as a server that does not stream would give it, or None if the stream ended early."""
    message: Json = {}
    finish_reason = None
    usage = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk["choices"][:1]:
            if "message" in choice and "delta" not in choice:  # The server did not stream.
                return chunk
            delta = choice.get("delta") or {}
            _merge(message, delta)
            finish_reason = choice.get("finish_reason") or finish_reason
            progress.received_chars += len(delta.get("content") or "")
    if finish_reason is None:
        return None
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _merge(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        if name == "arguments" and isinstance(value, dict):
            whole[name] = json.dumps(value)
        elif isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif name == "content" and isinstance(value, list):  # Mistral's reasoning models send typed parts.
            whole[name] = whole.get(name, "") + "".join(part.get("text", "") for part in value)
        elif name in ("tool_calls", "reasoning_details"):
            for part in value or []:
                _merge(_entry_for(whole.setdefault(name, []), part), part)
        elif name in _STREAMED_TEXTS and value:
            whole[name] = whole.get(name, "") + value
        elif value not in (None, ""):
            whole[name] = value


def _entry_for(entries: list[Json], part: Json) -> Json:
    """Returns the tool call or reasoning block that a part continues, or else appends a new one.

    Parts of one entry share an index. Gemini gives every call the same index or none, so the ids must agree too.
    """
    for entry in reversed(entries):
        if entry.get("index") == part.get("index"):
            if all(not part.get(name) or part[name] == entry.get(name, part[name]) for name in ("id", "type")):
                return entry
            break
    entries.append({})
    return entries[-1]
