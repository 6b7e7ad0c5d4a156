"""Chooses the reviewer and the critic from the API keys and the agent CLIs on this machine."""

from collections.abc import Callable

from reviewd import agents
from reviewd.agents.interface import Agent
from reviewd.agents.selection import chosen_models
from reviewd.config import Settings
from reviewd.config.models import Models, ModelSettings
from reviewd.config.writing import set_model
from reviewd.errors import Misuse
from reviewd.home import Home

Confirm = Callable[[str, bool], bool]
"""Asks a yes-or-no question. The second argument is the default answer."""


def agents_by_role(settings: Settings) -> dict[str, Agent]:
    """Returns every model that the settings would use. Raises `Misuse` if there is no usable pair."""
    team = agents.team(settings)
    roles = {"Reviewer": team.reviewer, "Critic": team.critic, "Triage": agents.triage(settings)}
    return {role: agent for role, agent in roles.items() if agent}


def choose_models(works: Callable[[Agent], bool], confirm: Confirm) -> tuple[Settings, list[ModelSettings]]:
    """Returns settings with the chosen models, and the models that were found but not chosen.

    The first model that the person accepts is the reviewer, and the next of another family is the critic. An agent
    CLI is never chosen by default.
    """
    with_keys = agents.with_keys()
    by_family: dict[str, ModelSettings] = {}
    unused = []
    for model in [*with_keys, *agents.installed_clis()]:
        agent = agents.connect("reviewer", model)
        role = "critic" if by_family else "reviewer"
        is_candidate = works(agent) and len(by_family) < 2 and agent.model.family not in by_family
        if is_candidate and confirm(f"Use it as the {role}?", model in with_keys):
            by_family[agent.model.family] = model
        else:
            unused.append(model)
    if not by_family:
        return Settings(), unused
    reviewer, *others = by_family.values()
    critic = others[0] if others else None
    question = "There is no second family. Let it critique itself, which every page will say?"
    same_family = critic is None and confirm(question, False)
    models = Models(reviewer=reviewer, critic=critic, triage=agents.mid_tier(reviewer))
    return Settings(allow_same_family=same_family, models=models), unused


def change_model(home: Home, settings: Settings, role: str, name: str) -> None:
    """Writes another model for a role into the settings. Raises `Misuse` if reviews could not be made with it."""
    in_use = chosen_models(settings)
    present = dict(in_use).get(role)
    if present is None:
        roles = ", ".join(other for other, model in in_use if model)
        raise Misuse(f"No model has the role {role}.", fix=f"Name one of: {roles}." if roles else "Run `reviewd init`.")
    changed = in_use.model_copy(update={role: present.model_copy(update={"model": name})})
    agents.team(settings.model_copy(update={"models": changed}))  # Raises if the family is unknown, or the same twice.
    set_model(home.settings, in_use, role, name)
