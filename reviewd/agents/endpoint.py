"""A model in a role: its settings, its key, and how messages speak of it."""

import os
from dataclasses import dataclass, field
from typing import Self

from reviewd.agents.families import canonical, family_of
from reviewd.config.models import ModelSettings, Provider
from reviewd.errors import Cause, Misuse
from reviewd.records.usage import Model

USUAL_KEYS = {Provider.ANTHROPIC: "ANTHROPIC_API_KEY", Provider.OPENAI: "OPENAI_API_KEY"}

NO_KEY = "none"
"""For a server that wants no key. Given none at all, an SDK or a CLI would send whichever it finds."""


@dataclass(frozen=True)
class ModelEndpoint:
    role: str
    settings: ModelSettings
    model: Model
    key_env: str | None
    key: str = field(repr=False)
    """Empty for a server that needs none, and for a CLI with a login of its own."""

    @classmethod
    def of(cls, role: str, settings: ModelSettings) -> Self:
        model = Model(provider=settings.provider.value, name=settings.model, family=_family(role, settings))
        key_env = settings.key_env or USUAL_KEYS.get(settings.provider)
        needed = bool(settings.key_env or not settings.base_url)
        return cls(role, settings, model, key_env, _key(role, key_env, needed=needed) if key_env else "")

    def __str__(self) -> str:
        return f"{self.model.name} ({self.setting('model')})"

    def setting(self, name: str) -> str:
        return f"models.{self.role}.{name}"


def _family(role: str, settings: ModelSettings) -> str:
    """The id has the last word, so that a label cannot pass one family off as two."""
    if family := family_of(settings.model) or canonical(settings.family or ""):
        return family
    raise Misuse(
        f"The id {settings.model} does not tell which family of models it belongs to.",
        fix=f'Set models.{role}.family, such as "qwen" or "llama".',
    )


def _key(role: str, variable: str, *, needed: bool) -> str:
    key = os.environ.get(variable, "").strip()
    if needed and not key:
        message = f"{variable} is not set, and models.{role} takes its key from there."
        raise Misuse(message, fix="Set it in the environment or in keys.env.", cause=Cause.NO_MODEL)
    if not (key.isascii() and key.isprintable()):
        message = f"{variable} holds a line break or another character that no key has."
        raise Misuse(message, fix="Copy the key again.", cause=Cause.BAD_KEY)
    return key
