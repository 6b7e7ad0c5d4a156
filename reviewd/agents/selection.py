"""Chooses the model for each role, from the settings or else from the keys that are set."""

import shutil

from reviewd.agents.endpoint import ModelEndpoint, read_key
from reviewd.agents.interface import Agent, Team
from reviewd.agents.registry import profile_of, profiles
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.config.models import Models, ModelSettings
from reviewd.errors import Cause, Misuse

_ALLOW_SAME_FAMILY = "put allow_same_family = true at the top of config.toml, which every page will then state"


def team(settings: Settings, clock: Clock = now) -> Team:
    """Returns the reviewer and its critic, or raises a `Misuse` that says what to set."""
    models = chosen_models(settings)
    reviewer = models.reviewer
    critic = models.critic or (reviewer if settings.allow_same_family else None)
    if not reviewer or not critic:
        raise _missing_model(models)
    pair = Team(connect("reviewer", reviewer, clock), connect("critic", critic, clock))
    if pair.same_family and not settings.allow_same_family:
        raise Misuse(
            f"The reviewer ({reviewer.model}) and the critic ({critic.model}) are both of the"
            f" {pair.critic.model.family} family, and would share their blind spots.",
            fix=f"Set models.critic.model to a model of another family, or {_ALLOW_SAME_FAMILY}.",
            cause=Cause.NO_MODEL,
        )
    return pair


def triage(settings: Settings, clock: Clock = now) -> Agent | None:
    """Returns the model that writes one-line observations, if there is one."""
    model = chosen_models(settings).triage
    return connect("triage", model, clock) if model else None


def connect(role: str, settings: ModelSettings, clock: Clock = now) -> Agent:
    endpoint = ModelEndpoint.of(role, settings, _key_variable(settings))
    return profile_of(settings.provider).connect(endpoint, clock)


def chosen_models(settings: Settings) -> Models:
    """Returns the models in use. Once the settings name any model, code goes to no model that they do not name."""
    if settings.models != Models():
        return settings.models
    keyed = with_keys()
    needed = 1 if settings.allow_same_family else 2
    if len(keyed) < needed:
        return Models()
    return Models(reviewer=keyed[0], critic=keyed[-1], triage=mid_tier(keyed[0]))


def with_keys() -> list[ModelSettings]:
    """Returns the default model of each provider whose usual key is set."""
    return [
        ModelSettings(provider=provider, model=profile.default_model, effort="high")
        for provider, profile in profiles().items()
        if profile.default_model and read_key(profile.key_variable)
    ]


def installed_clis() -> list[ModelSettings]:
    """Returns the default model of each agent CLI on PATH. Nothing is run."""
    return [
        ModelSettings(provider=provider, model=profile.default_model)
        for provider, profile in profiles().items()
        if profile.default_model and profile.program and shutil.which(profile.program)
    ]


def mid_tier(reviewer: ModelSettings | None) -> ModelSettings | None:
    """Returns a cheaper model of the reviewer's provider, for triage."""
    if reviewer and (model := profile_of(reviewer.provider).triage_model):
        return ModelSettings(provider=reviewer.provider, model=model, effort="low")
    return None


def variables(settings: Settings) -> set[str]:
    """Returns the environment variables that decide where the chosen models are reached, and as whom."""
    names: set[str] = set()
    for _, model in chosen_models(settings):
        if model:
            names.update(profile_of(model.provider).variables(model))
            names.update(filter(None, [_key_variable(model)]))
    return names


def usual_key_variables() -> list[str]:
    """Returns the variables from which keys are read when the settings name none."""
    return [profile.key_variable for profile in profiles().values() if profile.key_variable]


def _key_variable(model: ModelSettings) -> str | None:
    return model.key_env or profile_of(model.provider).key_variable


def _missing_model(models: Models) -> Misuse:
    usual = usual_key_variables()
    present = [name for name in usual if read_key(name)]
    if models.reviewer:
        message = "The settings name a reviewer but no critic, and nothing is drafted without one."
        fix = f"Add [models.critic] with a model of another family, or {_ALLOW_SAME_FAMILY}."
    elif models != Models():
        message = "The settings name models but no reviewer."
        fix = "Add [models.reviewer] and [models.critic] to config.toml."
    elif present:
        absent = [name for name in usual if name not in present]
        message = f"Only {present[0]} is set, and a review needs a critic of another family."
        fix = f"Set {' or '.join(absent)} too, or {_ALLOW_SAME_FAMILY}."
    else:
        message = "No model is set up."
        fix = f"Set {' and '.join(usual)}, or run `reviewd init` to use an agent CLI or another server."
    return Misuse(message, fix=fix, cause=Cause.NO_MODEL)
