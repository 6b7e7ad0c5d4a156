"""Models, behind the seam in `seam.py`. Choosing them touches no network and imports no SDK."""

import os

from reviewd.agents.endpoint import USUAL_KEYS, ModelEndpoint
from reviewd.agents.interface import Agent, Team
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.config.models import Effort, Models, ModelSettings, Provider
from reviewd.errors import Cause, Misuse

STRONGEST = {Provider.ANTHROPIC: "claude-fable-5-2", Provider.OPENAI: "gpt-6.3-astra"}
MID_TIER = {Provider.ANTHROPIC: "claude-sonnet-5-6", Provider.OPENAI: "gpt-6.2-sol"}
_OFFERED = {Provider.CLAUDE_CODE: "claude-opus-5-6", Provider.CODEX: "gpt-6.3-astra", Provider.COPILOT: "gpt-6.1-sol"}
_SDK_VARIABLES = {
    Provider.ANTHROPIC: ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
    Provider.OPENAI: ("OPENAI_BASE_URL", "OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
}

_SAME_FAMILY = "put allow_same_family = true at the top of config.toml, which every page will then state"


def team(settings: Settings, clock: Clock = now) -> Team:
    """The reviewer and its critic. A `Misuse` says what to set."""
    models = _chosen(settings)
    reviewer, critic = models.reviewer, models.critic
    if settings.allow_same_family:
        critic = critic or reviewer
    if not reviewer or not critic:
        raise _missing(models)
    pair = Team(connect("reviewer", reviewer, clock), connect("critic", critic, clock))
    if pair.same_family and not settings.allow_same_family:
        raise Misuse(
            f"The reviewer ({reviewer.model}) and the critic ({critic.model}) are both of the"
            f" {pair.critic.model.family} family, and would share their blind spots.",
            fix=f"Set models.critic.model to a model of another family, or {_SAME_FAMILY}.",
            cause=Cause.NO_MODEL,
        )
    return pair


def triage(settings: Settings, clock: Clock = now) -> Agent | None:
    """The model that writes one-line observations, if there is one."""
    chosen = _chosen(settings).triage
    return connect("triage", chosen, clock) if chosen else None


def installed_clis() -> list[ModelSettings]:
    """The agent CLIs on PATH, each with a model to offer for it. Nothing is run."""
    from reviewd.agents.clis.agent import on_path

    return [ModelSettings(provider=provider, model=_OFFERED[provider]) for provider in on_path()]


def connect(role: str, settings: ModelSettings, clock: Clock = now) -> Agent:
    from reviewd.agents.api.agent import WIRES, ApiAgent

    endpoint = ModelEndpoint.of(role, settings)
    if settings.provider in WIRES:
        return ApiAgent(endpoint, clock)
    from reviewd.agents.clis.agent import CliAgent

    return CliAgent(endpoint)


def with_keys() -> list[ModelSettings]:
    """The strongest model of each maker whose key is set."""
    return [_default(STRONGEST, maker, "high") for maker in _makers_with_keys()]


def mid_tier(beside: ModelSettings | None) -> ModelSettings | None:
    """For triage: a cheaper model of the same maker's API."""
    return _default(MID_TIER, beside.provider, "low") if beside and beside.provider in MID_TIER else None


def variables(settings: Settings) -> set[str]:
    """Those that decide where the chosen models are reached, and as whom."""
    return {name for _, model in _chosen(settings) if model for name in _variables(model) if name}


def _variables(model: ModelSettings) -> list[str | None]:
    from reviewd.agents.clis.agent import CLIS

    key = model.key_env or USUAL_KEYS.get(model.provider)
    cli = CLIS.get(model.provider)
    return [key, *(cli.inherited(model) if cli else _SDK_VARIABLES.get(model.provider, ()))]


def _chosen(settings: Settings) -> Models:
    """Once the settings name any model, code goes to no model that they do not name."""
    if settings.models != Models():
        return settings.models
    keyed = with_keys()
    if len(keyed) < (1 if settings.allow_same_family else 2):
        return Models()
    return Models(reviewer=keyed[0], critic=keyed[-1], triage=mid_tier(keyed[0]))


def _makers_with_keys() -> list[Provider]:
    return [maker for maker in STRONGEST if os.environ.get(USUAL_KEYS[maker], "").strip()]


def _default(tier: dict[Provider, str], maker: Provider, effort: Effort) -> ModelSettings:
    return ModelSettings(provider=maker, model=tier[maker], effort=effort)


def _missing(models: Models) -> Misuse:
    if models.reviewer:
        message = "The settings name a reviewer but no critic, and nothing is drafted without one."
        fix = f"Add [models.critic] with a model of another family, or {_SAME_FAMILY}."
    elif models != Models():
        message = "The settings name models but no reviewer."
        fix = "Add [models.reviewer] and [models.critic] to config.toml."
    elif makers := _makers_with_keys():
        other = next(maker for maker in STRONGEST if maker not in makers)
        message = f"Only {USUAL_KEYS[makers[0]]} is set, and a review needs a critic of another family."
        fix = f"Set {USUAL_KEYS[other]} too, or {_SAME_FAMILY}."
    else:
        message = "No model is set up."
        fix = "Set ANTHROPIC_API_KEY and OPENAI_API_KEY, or run `reviewd init` to use an agent CLI or another server."
    return Misuse(message, fix=fix, cause=Cause.NO_MODEL)
