"""The questions and the output of `reviewd init` and `reviewd add`."""

from collections.abc import Callable

import typer

from reviewd import agents, config, forges
from reviewd.agents.interface import Agent
from reviewd.cli import sandbox_guide
from reviewd.cli.first_run import ask_for_consent
from reviewd.cli.terminal import interactive, printable, say
from reviewd.config import Settings
from reviewd.config.sources import Source
from reviewd.config.writing import add_sources, first_settings
from reviewd.errors import Failure, Misuse
from reviewd.home import Home
from reviewd.onboarding.models import Confirm, agents_by_role, choose_models
from reviewd.onboarding.sources import for_first_settings, forecast, is_watched, name_of, offers
from reviewd.storage import write_atomically


def set_up(home: Home, places: list[str], *, yes: bool) -> None:
    """Asks which sources and models to use, and writes the first settings file."""
    if not yes and not interactive():
        raise Misuse("There is no terminal in which to ask you.", fix="Run it with --yes to take what is found.")

    def ask(question: str, default: bool) -> bool:
        return default if yes else typer.confirm(f"    {printable(question)}", default, err=True)

    say("Repositories", bold=True)
    sources = _choose_sources(places, ask)
    say("Models", bold=True)
    settings, unused = choose_models(_try_model, ask)
    settings = settings.model_copy(update={"sources": sources, "sandbox": sandbox_guide.offer(sources, ask)})
    write_atomically(home.settings, first_settings(settings, unused))
    say(f"\nWrote {home.settings}, with caps of {agents.describe_caps(settings)}.")
    for notice in agents.retention_notices(settings):
        say(notice)
    _attempt("Reviews", lambda: _describe_team(settings))
    say("Start with `reviewd up`." if sources else "Nothing is watched yet: `reviewd add PATH_OR_URL`.")


def check(home: Home, places: list[str]) -> bool:
    """Adds the places to existing settings, and tries every source and model. Returns whether all of them work."""
    for place in places:
        add(home, place)
    settings = config.load(home.settings)
    say(f"Trying what {home.settings} names. Move that file away to start afresh.", bold=True)
    results = [_try_source(source, settings) for source in settings.sources]
    if not _attempt("Reviews", lambda: _describe_team(settings)):
        return False
    results += [_try_model(agent) for agent in agents_by_role(settings).values()]
    return all(results)


def add(home: Home, place: str) -> None:
    """Adds a clone or a repository's address to the settings, creating the file if there is none."""
    settings = config.load(home.settings)
    source = forges.source_for(place)
    if is_watched(source, settings):
        say(f"The settings already name {name_of(source)}.")
        return
    say(f"{name_of(source)}: {forecast(source, settings)}")
    if note := forges.how_to_connect(source):
        say(note)
    sources = [source]
    if not home.settings.exists():
        # `up` does not ask once there is a settings file, so this is the last chance.
        sources = for_first_settings(home, source)
        ask_for_consent(settings.model_copy(update={"sources": sources}), yes=not interactive())
    add_sources(home.settings, sources)
    say(f"Added it to {home.settings}.")


def _choose_sources(places: list[str], confirm: Confirm) -> list[Source]:
    found = offers(places)
    if not found:
        say("  None found here.")
    return [source for source, default in found if _try_source(source, Settings()) and confirm("Watch it?", default)]


def _try_source(source: Source, settings: Settings) -> bool:
    worked = _attempt(name_of(source), lambda: forecast(source, settings))
    if worked and (note := forges.how_to_connect(source)):
        say(f"    {note}")
    return worked


def _try_model(agent: Agent) -> bool:
    def probe() -> str:
        status = agent.probe()
        status.require()
        retires = f", until {status.retires}" if status.retires else ""
        return f"available{retires}" if status.confirmed else "found; only a first review can tell whether it works"

    return _attempt(f"{agent.model.name} ({agent.model.provider})", probe)


def _describe_team(settings: Settings) -> str:
    team = agents.team(settings)
    return f"drafted by {team.reviewer.model.name}, and critiqued by {team.critic.model.name}"


def _attempt(name: str, trial: Callable[[], str]) -> bool:
    """Runs the trial and prints its result or its failure. Returns whether it succeeded."""
    try:
        say(f"  ✓ {name}: {trial()}", color="green")
    except Failure as failure:
        say(f"  ✕ {name}: {failure}", color="red")
        return False
    return True
