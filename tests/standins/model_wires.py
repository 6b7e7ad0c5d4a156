"""The three formats of the `ModelServer`, each with the rejections that its provider documents."""

import hashlib
import json
from dataclasses import replace
from uuid import uuid4

from tests.standins.model_replies import (
    NO_CREDIT,
    OVERLOADED,
    RETIRED,
    TOO_LONG,
    BrokenOff,
    CutOff,
    Error,
    ErrorInside,
    Prose,
    Raw,
    Refusal,
    Request,
    Turn,
)

KEYWORDS = {"type", "description", "title", "enum", "const", "anyOf", "items", "properties", "required"}
KEYWORDS |= {"additionalProperties", "$ref", "$defs"}


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def parts_of(schema):
    yield schema
    nested = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for part in nested + ([schema["items"]] if "items" in schema else []):
        yield from parts_of(part)


def check_strict(schemas):
    """The rules of both providers at once, since one schema has to serve both."""
    require(all(schema.get("type") == "object" for schema in schemas), "The root of a schema must be an object.")
    parts = [part for schema in schemas for part in parts_of(schema)]
    for part in parts:
        require(part.keys() <= KEYWORDS, f"Unsupported keywords in a schema: {part.keys() - KEYWORDS}")
        require(part.keys() & {"type", "anyOf", "$ref"}, "A schema must have a type.")
        require(not ("anyOf" in part and "type" in part), "anyOf cannot stand beside type.")
        require(part.get("type") != "array" or "items" in part, "An array must have items.")
        if part.get("type") == "object":
            require(part.get("additionalProperties") is False, "additionalProperties must be false.")
            require(set(part.get("required", [])) == set(part["properties"]), "Every property must be required.")
    require(sum("anyOf" in part for part in parts) <= 16, "Schemas have more than 16 parameters with union types.")


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or [])


def is_marked(content):
    return isinstance(content, list) and any("cache_control" in part for part in content)


def pieces(text, count=3):
    """A text as it is streamed."""
    size = len(text) // count + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def events(*stream):
    """Server-sent events; those with a type are named by it."""
    lines = [f"event: {event['type']}\n" if "type" in event else "" for event in stream]
    body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(lines, stream, strict=True))
    return Raw(body, content_type="text/event-stream")


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:16]}"


class Wire:
    def check(self, request):
        waiting, previous = set(), None
        for turn in request.transcript:
            if turn.role == "tool":
                require(turn.id in waiting, f"A result answers no tool call: {turn.id}")
                waiting.remove(turn.id)
            elif turn.role == "user" or previous == "tool":
                require(not waiting, f"Tool calls were not answered: {waiting}")
            waiting |= {turn.id} if turn.role == "call" else set()
            previous = turn.role
        require(not waiting, f"Tool calls were not answered: {waiting}")
        require(previous in ("user", "tool"), "The conversation must not end with the assistant.")
        strict = [self.schema(tool) for tool in self.tools(request.body) if tool.get("strict")]
        check_strict(strict)
        # Anthropic does not publish its limit. Users have met it with seven simple tools.
        require("claude" not in request.model or len(strict) < 7, "The compiled grammar is too large.")

    def tools(self, body):
        return [tool.get("function", tool) for tool in body.get("tools", [])]

    def schema(self, tool):
        return tool.get("parameters") or tool.get("input_schema")

    def request(self, body, headers, system, turns, system_is_marked=False):
        tools = {tool["name"]: self.schema(tool) for tool in self.tools(body) if "name" in tool}
        return Request(
            type(self).__name__.lower(), body["model"], system, tools, turns, body, headers, system_is_marked
        )

    def write(self, request, reply, thinking=0):
        if isinstance(reply, Raw):
            return reply
        if isinstance(reply, Error):
            return self.error(reply, request.model)
        if thinking and thinking >= request.output_limit:
            return self.success(request, CutOff(""), request.output_limit)
        return self.success(request, reply, thinking)

    def error(self, error, model):
        kind = "insufficient_quota" if error == NO_CREDIT else "invalid_request_error"
        body = {"error": {"type": kind, "code": error.code, "message": error.message}}
        return Raw(json.dumps(body), error.status, retry_after=error.retry_after)

    def entry(self, model):
        return {"id": model, "object": "model", "created": 0, "owned_by": "tests"}

    def said(self, request, reply):
        """The reply's text, and the name and arguments of each call."""
        if isinstance(reply, Prose | Refusal):
            return reply.text, []
        if isinstance(reply, CutOff):
            return "", [(request.submit, reply.arguments)]
        return "", [(call.name, call.arguments) for call in reply] if isinstance(reply, list) else []


class Messages(Wire):
    TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}

    def read(self, body, headers):
        blocks = [(message["role"], block) for message in body["messages"] for block in self._blocks(message)]
        turns = [replace(t, is_marked="cache_control" in b) for role, b in blocks if (t := self._turn(role, b))]
        return self.request(body, headers, text_of(body.get("system")), turns, is_marked(body.get("system")))

    def _blocks(self, message):
        content = message["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    def _turn(self, role, block):
        if block["type"] == "tool_use":
            return Turn("call", f"{block['name']} {json.dumps(block['input'])}", block["id"])
        if block["type"] == "tool_result":
            return Turn("tool", text_of(block.get("content")), block["tool_use_id"])
        return Turn(role, block["text"]) if "text" in block and role != "system" else None

    def check(self, request):
        super().check(request)
        body = request.body
        require(json.dumps(body).count('"cache_control": {') <= 4, "A maximum of 4 blocks may have cache_control.")
        require(not body.keys() & {"temperature", "top_p", "top_k"}, "Sampling parameters are not supported.")
        require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "A tool cannot be forced.")
        require(body.get("thinking", {}).get("type", "adaptive") == "adaptive", "Thinking is always adaptive.")
        for index, message in enumerate(body["messages"]):
            require(message["content"] or message["role"] == "system", "A message must have content.")
            for block in self._blocks(message):
                require(block.get("text", "-").strip(), "A text block must not be empty.")
                require(not block.keys() & {"parsed_output", "partial_json"}, "Extra inputs are not permitted.")
                if block["type"] == "thinking":
                    bound = block["signature"] == self._signature(body, index)
                    require(bound, "The block is bound to a different conversation.")

    def _signature(self, body, length):
        messages = [self._blocks(message) for message in body["messages"][:length]]
        prefix = json.dumps([body.get("system"), body.get("tools"), messages])
        unmarked = json.loads(prefix, object_hook=lambda part: {k: v for k, v in part.items() if k != "cache_control"})
        return hashlib.sha256(json.dumps(unmarked).encode()).hexdigest()

    def error(self, error, model):
        status, message = {
            RETIRED: (404, f"model: {model}"),
            NO_CREDIT: (400, "Your credit balance is too low to access the API."),
            OVERLOADED: (529, "Overloaded"),
            TOO_LONG: (400, "prompt is too long: 1000001 tokens > 1000000 maximum"),
        }.get(error, (error.status, error.message))
        kind = self.TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        body = {"type": "error", "error": {"type": kind, "message": message}}
        return Raw(json.dumps(body), status, retry_after=error.retry_after)

    def entry(self, model):
        created = "2026-01-01T00:00:00Z"
        return {"type": "model", "id": model, "display_name": model, "created_at": created, "lifecycle": "active"}

    def success(self, request, reply, thinking):
        text, calls = self.said(request, reply)
        signature = self._signature(request.body, len(request.body["messages"]))
        blocks = [{"type": "thinking", "thinking": "", "signature": signature}]
        blocks += [{"type": "text", "text": text}] if text else []
        blocks += [{"type": "tool_use", "id": new_id("toolu"), "name": name, "input": given} for name, given in calls]
        counts = request.billing.count(request, blocks, thinking)
        received = counts.received
        usage = {"cache_read_input_tokens": counts.cache_read, "cache_creation_input_tokens": counts.cache_write}
        usage["input_tokens"] = counts.sent - counts.cache_read - counts.cache_write
        stop = {CutOff: "max_tokens", Refusal: "refusal", list: "tool_use"}.get(type(reply), "end_turn")
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request.model, "content": []}
        message |= {"stop_reason": None, "usage": usage | {"output_tokens": received}}
        if not request.body.get("stream"):
            content = [b | {"input": json.loads(b["input"])} if "input" in b else b for b in blocks]
            return Raw(json.dumps(message | {"content": content, "stop_reason": stop}))
        stream = [{"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}]
        stream.append({"type": "ping"})
        stream += [event for index, block in enumerate(blocks) for event in self._streamed(index, block)]
        if isinstance(reply, ErrorInside):
            return events(*stream, {"type": "error", "error": {"type": reply.code, "message": reply.message}})
        end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": received}}
        if isinstance(reply, Refusal):
            explanation = "This request triggered a classifier." if reply.category else None
            end["delta"]["stop_details"] = {"type": "refusal", "category": reply.category, "explanation": explanation}
        return events(*stream) if isinstance(reply, BrokenOff) else events(*stream, end, {"type": "message_stop"})

    def _streamed(self, index, block):
        name, kind, key, empty = {
            "thinking": ("signature", "signature_delta", "signature", ""),
            "text": ("text", "text_delta", "text", ""),
            "tool_use": ("input", "input_json_delta", "partial_json", {}),
        }[block["type"]]
        yield {"type": "content_block_start", "index": index, "content_block": block | {name: empty}}
        for piece in [block[name]] if name == "signature" else pieces(block[name]):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}


class Responses(Wire):
    def read(self, body, headers):
        standing = [text_of(i.get("content")) for i in body["input"] if i.get("role") in ("system", "developer")]
        turns = [turn for item in body["input"] if (turn := self._turn(item))]
        return self.request(body, headers, "\n".join([body.get("instructions", ""), *standing]), turns)

    def _turn(self, item):
        if item.get("type") == "function_call":
            return Turn("call", f"{item['name']} {item['arguments']}", item["call_id"])
        if item.get("type") == "function_call_output":
            return Turn("tool", text_of(item["output"]), item["call_id"])
        return Turn(item["role"], text_of(item["content"])) if item.get("role") in ("user", "assistant") else None

    def check(self, request):
        super().check(request)
        body = request.body
        require(not body.keys() & {"temperature", "top_p"}, "Sampling parameters are not supported.")
        require(body.get("reasoning", {}).get("effort") not in ("none", "minimal"), "Unsupported effort.")
        require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens is below the minimum.")
        if schema := body.get("text", {}).get("format", {}).get("schema"):
            check_strict([schema])
        for item in body["input"]:
            sealed = item.get("type") != "reasoning" or item.get("encrypted_content") == f"sealed for {request.model}"
            require(sealed, "invalid_encrypted_content")

    def write(self, request, reply, thinking=0):
        if isinstance(reply, Refusal) and reply.category:
            reply = Error(400, "This request was flagged.", f"{reply.category}_policy")
        return super().write(request, Error(400, reply.message, reply.code) if reply == RETIRED else reply, thinking)

    def success(self, request, reply, thinking):
        output = self._output(request, reply)
        counts = request.billing.count(request, output, thinking)
        sent, received = counts.sent, counts.received
        usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
        usage["input_tokens_details"] = {"cached_tokens": counts.cache_read, "cache_write_tokens": counts.cache_write}
        response = {"id": new_id("resp"), "object": "response", "model": request.model, "status": "completed"}
        response |= {"output": output, "usage": usage, "error": None}
        if isinstance(reply, CutOff):
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if isinstance(reply, ErrorInside):
            response |= {"status": "failed", "usage": None, "error": {"code": reply.code, "message": reply.message}}
        if not request.body.get("stream"):
            return Raw(json.dumps(response))
        items = [{"type": "response.output_item.done", "output_index": n, "item": i} for n, i in enumerate(output)]
        start = {"type": "response.created", "response": {"id": response["id"]}}
        if isinstance(reply, BrokenOff):
            return events(start, *items)
        return events(start, *items, {"type": f"response.{response['status']}", "response": response})

    def _output(self, request, reply):
        text, calls = self.said(request, reply)
        sealed = f"sealed for {request.model}"
        output = [{"type": "reasoning", "id": new_id("rs"), "summary": [], "encrypted_content": sealed}]
        if text:
            part = {"type": "output_text", "text": text, "annotations": []}
            content = [{"type": "refusal", "refusal": text} if isinstance(reply, Refusal) else part]
            message = {"type": "message", "id": new_id("msg"), "role": "assistant", "phase": "final_answer"}
            output.append(message | {"content": content})
        call = {"type": "function_call"}
        return output + [call | {"call_id": new_id("call"), "name": name, "arguments": given} for name, given in calls]


class Chat(Wire):
    """A model's id selects the habits of its usual server: Mistral's order of turns, and Gemini's counts and calls."""

    def read(self, body, headers):
        system = [message["content"] for message in body["messages"] if message["role"] == "system"]
        turns = [turn for message in body["messages"] if message["role"] != "system" for turn in self._turns(message)]
        return self.request(body, headers, "\n".join(map(text_of, system)), turns, any(map(is_marked, system)))

    def _turns(self, message):
        if (content := message.get("content")) or message["role"] == "tool":
            yield Turn(message["role"], text_of(content), message.get("tool_call_id", ""), is_marked(content))
        for call in message.get("tool_calls", []):
            yield Turn("call", f"{call['function']['name']} {call['function']['arguments']}", call["id"])

    def check(self, request):
        super().check(request)
        messages = request.body["messages"]
        if "mistral" in request.model:
            roles = " ".join(message["role"] for message in messages)
            require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")
        if "gemini" in request.model:
            calls = [call for message in messages for call in message.get("tool_calls", [])]
            require(all("extra_content" in call for call in calls), "Function call is missing a thought_signature.")

    def success(self, request, reply, thinking):
        text, calls = self.said(request, reply)
        is_gemini = "gemini" in request.model
        is_refusal = isinstance(reply, Refusal) and not reply.category
        message = {"role": "assistant", "refusal" if is_refusal else "content": text or None}
        if calls:
            message["tool_calls"] = [
                {"index": n, "id": new_id("call"), "type": "function", "function": {"name": name, "arguments": given}}
                | ({"index": 0, "extra_content": {"google": {"thought_signature": "sealed"}}} if is_gemini else {})
                for n, (name, given) in enumerate(calls)
            ]
        counts = request.billing.count(request, message, thinking)
        usage = {"prompt_tokens": counts.sent, "total_tokens": counts.sent + counts.received}
        usage["completion_tokens"] = counts.text if is_gemini else counts.received
        usage["prompt_tokens_details"] = {"cached_tokens": counts.cache_read}
        if "claude" in request.model:
            usage["prompt_tokens_details"]["cache_write_tokens"] = counts.cache_write
        finish = {CutOff: "length", list: "tool_calls"}.get(type(reply), "stop")
        if isinstance(reply, Refusal) and reply.category:
            finish = "content_filter"
        completion = {"id": new_id("chatcmpl"), "created": 0, "model": request.model}
        if not request.body.get("stream"):
            choice = {"index": 0, "finish_reason": finish, "message": message}
            return Raw(json.dumps(completion | {"object": "chat.completion", "choices": [choice], "usage": usage}))
        completion["object"] = "chat.completion.chunk"
        chunks = [completion | {"choices": [{"index": 0, "delta": delta}]} for delta in self._deltas(message)]
        if isinstance(reply, ErrorInside):
            return events(*chunks, {"error": {"code": reply.code, "message": reply.message}})
        if isinstance(reply, BrokenOff):
            return events(*chunks)
        chunks.append(completion | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if request.body.get("stream_options", {}).get("include_usage"):
            chunks.append(completion | {"choices": [], "usage": usage})
        raw = events(*chunks)
        return replace(raw, body=raw.body + "data: [DONE]\n\n")

    def _deltas(self, message):
        yield {"role": "assistant"}
        for name in ("content", "refusal"):
            yield from ({name: piece} for piece in pieces(message.get(name) or ""))
        for call in message.get("tool_calls", []):
            yield {"tool_calls": [call | {"function": call["function"] | {"arguments": ""}}]}
            for piece in pieces(call["function"]["arguments"]):
                yield {"tool_calls": [{"index": call["index"], "function": {"arguments": piece}}]}
