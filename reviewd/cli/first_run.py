"""What `reviewd up` prints and asks before it starts: what it will watch, and whether it may send and spend."""

import typer

from reviewd import agents, config, forges
from reviewd.cli.terminal import interactive, progress, say
from reviewd.config import Settings
from reviewd.config.started import StartupSources
from reviewd.errors import Failure, Misuse
from reviewd.home import Home
from reviewd.onboarding.consent import not_yet_agreed
from reviewd.onboarding.models import agents_by_role
from reviewd.onboarding.sources import for_startup, forecast, name_of
from reviewd.records.usage import Model


def prepare(home: Home, places: list[str], *, yes: bool) -> Settings:
    """Returns the settings that the daemon starts with, after asking for any consent that is needed."""
    written = config.load(home.settings)
    previous = StartupSources.read(home)
    started = previous.but(sources=for_startup(places, written, previous))
    settings = started.added_to(written)
    for source in settings.sources:
        progress(f"Watching {name_of(source)}.")
    for note in filter(None, map(forges.how_to_connect, started.sources)):
        progress(note)
    models = _models_by_role(settings)
    if new_pairs := not_yet_agreed(home, settings, models.values()):
        _ask(settings, models, yes=yes)
        started = started.but(agreed=sorted({*previous.agreed, *new_pairs}))
    if started != previous:
        started.write(home)
    if not any(home.guidance.rglob("direction.md")):
        progress("Reviews are better once you have said where the code is heading: `reviewd guidance edit direction`.")
    return settings


def ask_for_consent(settings: Settings, *, yes: bool) -> None:
    """Shows what would be sent to which model, and raises unless the person agrees."""
    if models := _models_by_role(settings):
        _ask(settings, models, yes=yes)


def _models_by_role(settings: Settings) -> dict[str, Model]:
    """Returns no models if there is no usable pair: then nothing is sent or spent, and no consent is needed."""
    try:
        return {role: agent.model for role, agent in agents_by_role(settings).items()}
    except Misuse as error:
        progress(f"{error} Until then, changes show their diagrams and are marked as not reviewed.")
        return {}


def _ask(settings: Settings, models: dict[str, Model], *, yes: bool) -> None:
    say("reviewd will send these repositories' code to these models, at your cost:", bold=True)
    for role, model in models.items():
        say(f"  {role + ':':<12}{model.name} ({model.provider})")
    for source in settings.sources:
        say(f"  {'Repository:':<12}{name_of(source)}: {forecast(source, settings)}")
    say(f"  {'Caps:':<12}{agents.describe_caps(settings)}")
    for notice in agents.retention_notices(settings):
        say(f"  {'Retention:':<12}{notice}")
    if yes:
        return
    if not interactive():
        fix = "Run it again with --yes to agree, or run it in a terminal."
        raise Misuse("Nothing was sent: there is no terminal in which to ask you.", fix=fix)
    if not typer.confirm("Go ahead?", err=True):
        raise Failure("Nothing was sent.", fix="`reviewd init` lets you choose other models and caps.")
