"""Describes a typed answer with a schema that every provider accepts, and reads what a model gives for it."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError

from reviewd.agents.interface import A

Json = dict[str, Any]

_KEPT_KEYWORDS = ("type", "enum", "const")
# Anthropic refuses bounds, and OpenAI refuses defaults. They go into the description, and the type still enforces them.
_DESCRIBED_KEYWORDS = (
    *("default", "minimum", "maximum", "minLength", "maxLength"),
    *("minItems", "maxItems", "pattern", "format"),
)
_EXPECTED_A_CONTAINER = {"list_type", "model_type", "dict_type"}


@lru_cache(maxsize=64)
def strict_schema(kind: type[BaseModel]) -> Json:
    """Returns a schema without references, whose objects are closed and require every property.

    `kind` may not be recursive. Callers share the result, and must not change it.
    """
    # This builds a deferred type under pydantic's lock. `model_json_schema` can fail while another thread builds it.
    kind.model_rebuild()
    schema = kind.model_json_schema()
    schema.pop("description", None)
    return _make_strict(schema, schema.get("$defs", {}))


def parse_answer(kind: type[A], text: str) -> A:
    """Validates a model's JSON, or raises `ValidationError`.

    Some models send a list or an object as JSON inside a string. That is taken if it is whole. Nothing is repaired.
    """
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        unwrapped = _unwrap_strings(text, error)
        if unwrapped is None:
            raise
    return parse_answer(kind, unwrapped)


def describe_mistakes(error: ValidationError) -> str:
    """Returns the first few mistakes in an answer, in words for the model that made them."""
    mistakes = []
    for mistake in error.errors()[:10]:
        field = ".".join(map(str, mistake["loc"])) or "the whole"
        mistakes.append(f"{field}: {mistake['msg']}")
    return "; ".join(mistakes)


def _unwrap_strings(text: str, error: ValidationError) -> str | None:
    """Returns the JSON with one string, which should have been a list or an object, replaced by its content."""
    for mistake in error.errors():
        if mistake["type"] in _EXPECTED_A_CONTAINER and isinstance(mistake["input"], str):
            with suppress(ValueError, LookupError):
                root = [json.loads(text)]
                *path, last = (0, *mistake["loc"])
                parent: Any = root
                for step in path:
                    parent = parent[step]
                parent[last] = json.loads(mistake["input"])
                return json.dumps(root[0])
    return None


def _make_strict(schema: Json, definitions: Json) -> Json:
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]] | schema
    strict = {keyword: schema[keyword] for keyword in _KEPT_KEYWORDS if keyword in schema}
    if description := _description(schema):
        strict["description"] = description
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [_make_strict(choice, definitions) for choice in choices]
    if "items" in schema:
        strict["items"] = _make_strict(schema["items"], definitions)
    if schema.get("type") == "object":
        if "properties" not in schema:
            raise TypeError("A strict schema cannot describe a dictionary: use a list of records.")
        properties = {name: _make_strict(part, definitions) for name, part in schema["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict


def _description(schema: Json) -> str:
    description: str = schema.get("description", "")
    notes = [
        f"{keyword}: {json.dumps(schema[keyword])}"
        for keyword in _DESCRIBED_KEYWORDS
        if schema.get(keyword) not in (None, "", [])
    ]
    return f"{description} ({', '.join(notes)})".strip() if notes else description
