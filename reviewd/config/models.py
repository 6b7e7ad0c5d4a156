"""The settings under `[models]` and `[budget]`."""

import re
from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from reviewd.config.section import AnyCase, Duration, SettingsTable

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Provider(StrEnum):
    """The ways to reach a model. Each has a module of the same name in `reviewd.agents.providers`."""

    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    OPENAI_COMPATIBLE = "openai-compatible"
    BEDROCK = "bedrock"
    VERTEX = "vertex"
    AZURE = "azure"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    COPILOT = "copilot"


def _checked_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not re.fullmatch(r"[!-~]+", url):
        raise ValueError('write the whole address, such as "http://127.0.0.1:8080/v1"')
    if "@" in parts.netloc or parts.query:
        raise ValueError("leave keys and parameters out of the address; key_env names the variable with the key")
    if not re.fullmatch(r"(\[.+\]|[^:]+)(:\d{1,5})?", parts.netloc) or parts.port == 0:
        raise ValueError("the port must be a number from 1 to 65535")
    return url.rstrip("/").removesuffix("/chat/completions")


def _checked_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", name):
        raise ValueError('write the name of a variable, such as "GATEWAY_KEY", and not the key itself')
    return name


class Price(SettingsTable):
    input: Dollars
    """USD per million tokens sent."""
    output: Dollars
    """USD per million tokens received."""
    cache_read: Dollars | None = None
    """USD per million tokens read from the prompt cache; as `input` if left out."""
    cache_write: Dollars | None = None
    """USD per million tokens written to the prompt cache; as `input` if left out."""


class ModelSettings(SettingsTable):
    provider: Annotated[Provider, AnyCase]
    """The API or agent CLI through which the model is reached."""
    model: str = Field(min_length=1)
    """The model's id, as the provider spells it."""
    base_url: Annotated[str, AfterValidator(_checked_address)] | None = None
    """The server's address. `openai-compatible` needs it. For `azure` it is the resource, and otherwise a gateway."""
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    """For `bedrock` and `vertex`, if the environment does not give it."""
    project: str | None = Field(None, pattern=r"^[\w.:-]+$")
    """For `vertex`: the Google Cloud project, if the environment does not give it."""
    family: Annotated[str | None, AnyCase] = None
    """The line of models that it belongs to, such as `qwen`. Needed only where the id does not tell."""
    key_env: Annotated[str, AfterValidator(_checked_variable)] | None = None
    """The variable that holds the key: by default the maker's usual one, and none for `openai-compatible`."""
    effort: Annotated[Effort | None, AnyCase] = None
    """How hard the model thinks. If left out, an API uses its own default and an agent CLI uses `high`."""
    context_tokens: int = Field(200_000, ge=2_000)
    """How much of the model's context a conversation may fill."""
    output_tokens: int = Field(32_000, ge=256)
    """The longest reply asked of an API, thinking included."""
    timeout: Duration = Field(timedelta(minutes=20), gt=timedelta(0), le=timedelta(days=1))
    """How long one call to an API, or one run of an agent CLI, may take."""
    price: Price | None = None
    """What the model costs, where reviewd does not know or you pay another rate."""

    @model_validator(mode="after")
    def _has_a_server(self) -> Self:
        if self.provider is Provider.OPENAI_COMPATIBLE and not self.base_url:
            raise ValueError('openai-compatible needs a base_url, such as "http://127.0.0.1:8080/v1"')
        return self


class Models(SettingsTable):
    reviewer: ModelSettings | None = None
    """Drafts each review."""
    critic: ModelSettings | None = None
    """Checks each draft. It must be of another family, unless `allow_same_family` is set."""
    triage: ModelSettings | None = None
    """Writes the queue's one-line observations. Optional."""


class Budget(SettingsTable):
    per_review: float = Field(8, gt=0)
    """USD that one round may cost, over all of its models and all attempts at it."""
    per_day: float = Field(40, ge=0)
    """USD that one day may cost. At the cap, reviews wait for the next day."""
    tokens_per_review: int = Field(2_000_000, gt=0)
    """The cap on one round, for models whose price is unknown."""
    tokens_per_day: int = Field(20_000_000, ge=0)
    """The cap on one day, for models whose price is unknown."""
