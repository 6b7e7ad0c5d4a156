"""What `reviewd init` and `reviewd add` do: find things, try them, and ask."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import typer

from reviewd import agents, config, forges
from reviewd.agents.interface import Agent
from reviewd.cli import first_run
from reviewd.cli.terminal import interactive, printable, say
from reviewd.config import Settings
from reviewd.config.models import Models, ModelSettings
from reviewd.config.sources import Source
from reviewd.config.started import StartupSources
from reviewd.config.writing import add_sources, first_settings
from reviewd.errors import Failure, Misuse
from reviewd.forges.tokens import read_token
from reviewd.home import Home
from reviewd.records.change import ForgeKind
from reviewd.storage import write_atomically

USUAL_FOLDERS = ("src", "code", "projects", "dev", "work", "repos")
MOST_OFFERED = 8

Ask = Callable[[str, bool], bool]
"""A question, and the answer if there is nobody to ask."""


def set_up(home: Home, places: list[str], *, yes: bool) -> int:
    if not yes and not interactive():
        raise Misuse("There is no terminal in which to ask you.", fix="Run it with --yes to take what is found.")

    def ask(question: str, default: bool) -> bool:
        return default if yes else typer.confirm(f"    {printable(question)}", default, err=True)

    say("Repositories", bold=True)
    sources = _choose_sources(places, ask)
    say("Models", bold=True)
    settings, unused = _choose_models(ask)
    settings = settings.model_copy(update={"sources": sources})
    write_atomically(home.settings, first_settings(settings, unused))
    budget = settings.budget
    say(f"\nWrote {home.settings}, with caps of ${budget.per_review:g} a review and ${budget.per_day:g} a day.")
    _attempt("Reviews", lambda: _describe_team(settings))
    say("Start with `reviewd up`." if sources else "Nothing is watched yet: `reviewd add PATH_OR_URL`.")
    return 0


def check(home: Home, places: list[str]) -> int:
    for place in places:
        add(home, place)
    settings = config.load(home.settings)
    say(f"Trying what {home.settings} names. Move that file away to start afresh.", bold=True)
    results = [_try_source(source, settings) for source in settings.sources]
    if _attempt("Reviews", lambda: _describe_team(settings)):
        team = agents.team(settings)
        results += [_try_model(each) for each in (team.reviewer, team.critic, agents.triage(settings)) if each]
        return 0 if all(results) else 1
    return 1


def add(home: Home, place: str) -> None:
    written, source = config.load(home.settings), forges.source_for(place)
    if any(first_run.covers(each, source) for each in written.sources):
        return say(f"The settings already name {first_run.name_of(source)}.")
    say(f"{first_run.name_of(source)}: {first_run.forecast(source, written)}")
    if note := forges.how_to_connect(source):
        say(note)
    sources = [source]
    if not home.settings.exists():
        # From now on `up` will not ask, and will watch only what the file names.
        sources += [each for each in StartupSources.read(home).sources if not first_run.covers(source, each)]
        first_run.agree(written.model_copy(update={"sources": sources}), yes=not interactive())
    add_sources(home.settings, sources)
    return say(f"Added it to {home.settings}.")


def _choose_sources(places: list[str], ask: Ask) -> list[Source]:
    offers = {first_run.name_of(source): (source, True) for source in map(forges.source_for, places)}
    for folder in () if places else [Path.cwd(), *_clones_nearby()]:
        with suppress(Failure):
            source = forges.source_for(str(folder))
            offers.setdefault(first_run.name_of(source), (source, folder == Path.cwd()))
    requests = Source(forge=ForgeKind.GITHUB)
    if not places and read_token(requests).value:
        offers[first_run.name_of(requests)] = (requests, False)
    if not offers:
        say("  None found here.")
    return [each for each, default in offers.values() if _try_source(each, Settings()) and ask("Watch it?", default)]


def _clones_nearby() -> list[Path]:
    """Those that were worked in last."""
    folders = [Path.cwd(), *(Path.home() / name for name in USUAL_FOLDERS)]
    gits = {git for folder in folders for git in folder.glob("*/.git") if git.is_dir()}
    return [git.parent for git in sorted(gits, key=lambda git: -git.stat().st_mtime)[:MOST_OFFERED]]


def _choose_models(ask: Ask) -> tuple[Settings, list[ModelSettings]]:
    """The first that the person takes reviews, and the next of another family critiques. A CLI needs their word."""
    keyed, chosen, unused = agents.with_keys(), dict[str, ModelSettings](), []
    for model in [*keyed, *agents.installed_clis()]:
        agent = agents.connect("reviewer", model)
        role = "critic" if chosen else "reviewer"
        wanted = _try_model(agent) and len(chosen) < 2 and agent.model.family not in chosen
        if wanted and ask(f"Use it as the {role}?", model in keyed):
            chosen[agent.model.family] = model
        else:
            unused.append(model)
    if not chosen:
        return Settings(), unused
    reviewer, critic = [*chosen.values(), None][:2]
    alone = critic is None and ask(
        "There is no second family. Let it critique itself, which every page will say?", False
    )
    models = Models(reviewer=reviewer, critic=critic, triage=agents.mid_tier(reviewer))
    return Settings(allow_same_family=alone, models=models), unused


def _try_source(source: Source, settings: Settings) -> bool:
    worked = _attempt(first_run.name_of(source), lambda: first_run.forecast(source, settings))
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
    try:
        say(f"  ✓ {name}: {trial()}", color="green")
    except Failure as failure:
        say(f"  ✕ {name}: {failure}", color="red")
        return False
    return True
