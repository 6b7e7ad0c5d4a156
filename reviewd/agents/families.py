"""Reads a model's id. The same model is served under many prefixes and spellings, by many kinds of server."""

import re

# The first match wins, so a model that was distilled or tuned from another comes before its base.
_NAMES = {
    "deepseek": "deepseek",
    "claude": "claude|opus|sonnet|haiku|fable",
    "gemini": "gemini|(?:code)?gemma",
    "qwen": "qwen|qwq",
    "mistral": "mistral|mixtral|codestral|devstral|magistral|ministral",
    "llama": "(?:code)?llama",
    "grok": "grok",
    "kimi": "kimi",
    "glm": "glm",
    "minimax": "minimax",
    "phi": "phi",
    "nova": "nova",
    "granite": "granite",
    "command": "command",
    "gpt": r"(?:chat)?gpt|codex|^o[134]",
}

_MAKERS = {"anthropic": "claude", "openai": "gpt", "google": "gemini", "meta": "llama", "xai": "grok"}


def family_of(model: str) -> str | None:
    """Returns the family that a model's id names, or None."""
    name = _last_part(model)
    for family, pattern in _NAMES.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", name):
            return family
    return None


def canonical(family: str) -> str:
    """Returns the one name for a family that people call by its maker or by one of its models."""
    return _MAKERS.get(family) or family_of(family) or family


def makers_id(model: str) -> str:
    """Returns the id as its maker spells it, without what a gateway or a cloud adds before and after it."""
    name = re.sub(r"^(\w[\w-]*\.)?(anthropic|openai)\.", "", _last_part(model))
    name = re.sub(r"(-v\d+)?[:@].*", "", name)
    return name.replace(".", "-") if name.startswith("claude") else name


def _last_part(model: str) -> str:
    """The earlier parts of a path name a gateway, an uploader or a folder."""
    return model.lower().rstrip("/").rpartition("/")[2]
