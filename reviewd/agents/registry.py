"""What reviewd knows about each provider.

A provider is one line in the `Provider` enum, and a module of the same name in `providers/` that defines `PROFILE`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.interface import Agent
from reviewd.clock import Clock
from reviewd.config.models import ModelSettings, Provider


@dataclass(frozen=True)
class ProviderProfile:
    """How to reach one provider's models, and what to offer of them."""

    connect: Callable[[ModelEndpoint, Clock], Agent]
    """Must not touch the network or import an SDK."""
    variables: Callable[[ModelSettings], Iterable[str]] = lambda settings: ()
    """Returns the environment variables, besides the key, that decide where a model is reached and as whom."""
    key_variable: str | None = None
    """The variable that holds the key, unless `key_env` names another."""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    bills_tokens: bool = True
    """False for a subscription whose cost has nothing to do with list prices."""
    default_model: str | None = None
    """The model that `reviewd init` offers, and that is used without settings if the key is set."""
    triage_model: str | None = None
    program: str | None = None
    """For an agent CLI, the command to look for on PATH."""


def profile_of(provider: Provider) -> ProviderProfile:
    profile: ProviderProfile = import_module(f"reviewd.agents.providers.{provider.name.lower()}").PROFILE
    return profile


def profiles() -> dict[Provider, ProviderProfile]:
    return {provider: profile_of(provider) for provider in Provider}
