"""What `reviewd up` does before it starts: chooses what to watch, and asks before anything is sent or spent."""

from contextlib import closing
from pathlib import Path

import typer

from reviewd import agents, config, forges
from reviewd.cli.terminal import interactive, progress, say
from reviewd.config import Settings
from reviewd.config.sources import Source
from reviewd.config.started import StartupSources
from reviewd.errors import Cause, Failure, Misuse
from reviewd.home import Home
from reviewd.records.usage import Model
from reviewd.stages.discovery import skips


def prepare(home: Home, places: list[str], *, yes: bool) -> Settings:
    written, before = config.load(home.settings), StartupSources.read(home)
    started = before.but(sources=_extra_sources(places, written, before))
    settings = started.added_to(written)
    for source in settings.sources:
        progress(f"Watching {name_of(source)}.")
    for note in filter(None, map(forges.how_to_connect, started.sources)):
        progress(note)
    models = _models(settings)
    pairs = {f"{model.name} {name_of(source)}" for model in models.values() for source in settings.sources}
    if not home.settings.exists() and not pairs <= set(before.agreed):
        _ask(settings, models, yes=yes)
        started = started.but(agreed=sorted({*before.agreed, *pairs}))
    if started != before:
        started.write(home)
    if not any(home.guidance.rglob("direction.md")):
        progress("Reviews are better once you have said where the code is heading: `reviewd guidance edit direction`.")
    return settings


def agree(settings: Settings, *, yes: bool) -> None:
    if models := _models(settings):
        _ask(settings, models, yes=yes)


def _extra_sources(places: list[str], written: Settings, before: StartupSources) -> list[Source]:
    if places or written.sources:
        sources = {name_of(source): source for source in map(forges.source_for, places)}
        return [source for source in sources.values() if not any(covers(each, source) for each in written.sources)]
    try:
        return [forges.source_for(str(Path.cwd()))]
    except Misuse as error:
        if before.sources:
            return before.sources
        fix = "Run `reviewd up` in a clone, or name one: `reviewd up PATH_OR_URL`."
        raise Misuse(f"There is nothing to watch. {error.message}", fix=fix, cause=Cause.NOT_FOUND) from None


def covers(written: Source, source: Source) -> bool:
    if written.path or source.path:
        return name_of(written) == name_of(source)
    return written.host == source.host and all(map(written.names, source.repos))


def name_of(source: Source) -> str:
    with closing(forges.connect(source)) as forge:
        return f"the branches of {forge.name}" if source.path else forge.name


def _models(settings: Settings) -> dict[str, Model]:
    """By role. None if there is no usable pair: then nothing is sent or spent, and there is nothing to agree to."""
    try:
        team = agents.team(settings)
    except Misuse as error:
        progress(f"{error} Until then, changes show their diagrams and are marked as not reviewed.")
        return {}
    roles = {"Reviewer": team.reviewer, "Critic": team.critic, "Triage": agents.triage(settings)}
    return {role: agent.model for role, agent in roles.items() if agent}


def _ask(settings: Settings, models: dict[str, Model], *, yes: bool) -> None:
    budget = settings.budget
    say("reviewd will send these repositories' code to these models, at your cost:", bold=True)
    for role, model in models.items():
        say(f"  {role + ':':<12}{model.name} ({model.provider})")
    for source in settings.sources:
        say(f"  {'Repository:':<12}{name_of(source)}: {forecast(source, settings)}")
    say(f"  {'Caps:':<12}${budget.per_review:g} a review, ${budget.per_day:g} a day")
    if yes:
        return
    if not interactive():
        fix = "Run it again with --yes to agree, or run it in a terminal."
        raise Misuse("Nothing was sent: there is no terminal in which to ask you.", fix=fix)
    if not typer.confirm("Go ahead?", err=True):
        raise Failure("Nothing was sent.", fix="`reviewd init` lets you choose other models and caps.")


def forecast(source: Source, settings: Settings) -> str:
    with closing(forges.connect(source)) as forge:
        scan = forge.scan([])
    for failure in scan.failures.values():
        raise failure
    found, reviewed = skips.forecast(scan.changes, source, settings.discovery)
    return f"{found} open, {reviewed} to be reviewed now"
