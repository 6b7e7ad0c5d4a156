"""Asks for a typed value with a schema that every provider accepts, and explains what is wrong with one."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.interface import A, CannotResume
from reviewd.records.usage import Conversation

MAX_TURNS = 100
"""Where tokens are free and the context is large, this is what ends a model that reads for ever."""

MENDS = 2
"""How often a model may try again after a reply that is of no use."""

SUBMISSION_TOKENS = 8_000
"""Kept back for a submission, with the thinking before it."""

Json = dict[str, Any]

_KEPT = ("type", "enum", "const")
# Anthropic refuses bounds, and OpenAI defaults. The model is told of them in words, and the type still enforces them.
_IN_WORDS = ("default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern", "format")


def strict_schema(kind: type[BaseModel]) -> Json:
    """Every property is required and every object closed, with no references. `kind` may not be recursive."""
    schema = kind.model_json_schema()
    schema.pop("description", None)
    return _strict(schema, schema.get("$defs", {}))


def _strict(schema: Json, definitions: Json) -> Json:
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]] | schema
    strict = {word: schema[word] for word in _KEPT if word in schema}
    if description := _description(schema):
        strict["description"] = description
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [_strict(choice, definitions) for choice in choices]
    if "items" in schema:
        strict["items"] = _strict(schema["items"], definitions)
    if schema.get("type") == "object":
        if "properties" not in schema:
            raise TypeError("A strict schema cannot describe a dictionary: use a list of records.")
        properties = {name: _strict(part, definitions) for name, part in schema["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict


def _description(schema: Json) -> str:
    notes = [f"{word}: {json.dumps(schema[word])}" for word in _IN_WORDS if schema.get(word) not in (None, "", [])]
    return f"{schema.get('description', '')} {'(' + ', '.join(notes) + ')' if notes else ''}".strip()


def mistakes(error: ValidationError) -> str:
    found = [f"{'.'.join(map(str, each['loc'])) or 'the whole'}: {each['msg']}" for each in error.errors()]
    return "; ".join(found[:10])


def tokens_in(text: str) -> int:
    """A guess that errs high for code and prose, with a little for the wrapping of a message."""
    return len(text.encode()) // 3 + 16


def stored(endpoint: ModelEndpoint, conversation: Conversation, kind: type[A]) -> A:
    """The state of a conversation that this model may resume."""
    if conversation.model != endpoint.model:
        theirs = conversation.model
        raise CannotResume(f"The stored conversation was with {theirs.name} through {theirs.provider}, not {endpoint}.")
    try:
        return kind.model_validate(conversation.state)
    except ValidationError:
        raise CannotResume("The stored conversation is damaged.") from None
