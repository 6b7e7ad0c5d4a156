"""A model in a role: its settings, its key, and how messages name it."""

import os
from dataclasses import dataclass, field
from typing import Self

from reviewd.agents.families import canonical, family_of
from reviewd.config.models import ModelSettings
from reviewd.errors import Cause, Misuse
from reviewd.records.usage import Model

NO_KEY = "none"
"""The key for a server that wants none. Given no key at all, an SDK or a CLI would send whichever it finds."""


@dataclass(frozen=True)
class ModelEndpoint:
    role: str
    settings: ModelSettings
    model: Model
    key_env: str | None
    key: str = field(repr=False)
    """Empty for a server that needs none, and for a CLI or a cloud with a login of its own."""

    @classmethod
    def of(cls, role: str, settings: ModelSettings, key_env: str | None) -> Self:
        """Raises `Misuse` if the model's family is unknown, or its key is missing or mangled."""
        model = Model(provider=settings.provider.value, name=settings.model, family=_family(role, settings))
        key = read_key(key_env)
        # A gateway may need no key, unless the settings name a variable for it.
        is_needed = key_env and (settings.key_env or not settings.base_url)
        if is_needed and not key:
            message = f"{key_env} is not set, and models.{role} takes its key from there."
            raise Misuse(message, fix="Set it in the environment or in keys.env.", cause=Cause.NO_MODEL)
        if not (key.isascii() and key.isprintable()):
            message = f"{key_env} holds a line break or another character that no key has."
            raise Misuse(message, fix="Copy the key again.", cause=Cause.BAD_KEY)
        return cls(role, settings, model, key_env, key)

    def __str__(self) -> str:
        return f"{self.model.name} ({self.setting('model')})"

    def setting(self, name: str) -> str:
        """Returns the full name of one of this model's settings."""
        return f"models.{self.role}.{name}"


def read_key(variable: str | None) -> str:
    """Returns the key in an environment variable, or "" if there is none."""
    return os.environ.get(variable, "").strip() if variable else ""


def _family(role: str, settings: ModelSettings) -> str:
    # The id takes precedence, so that the `family` setting cannot pass one family off as two.
    if family := family_of(settings.model) or canonical(settings.family or ""):
        return family
    raise Misuse(
        f"The id {settings.model} does not tell which family of models it belongs to.",
        fix=f'Set models.{role}.family, such as "qwen" or "llama".',
    )
