"""`reviewd init`, `reviewd add` and `reviewd model`."""

from typing import Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_home, open_settings
from reviewd.cli.terminal import say

app = typer.Typer()


@app.command()
def init(
    places: Annotated[
        list[str] | None,
        Argument(metavar="[PATH_OR_URL]...", help="Repositories to watch. Default: those found nearby."),
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Ask nothing: take this repository, and the API keys that work.")
    ] = False,
) -> None:
    """Find repositories, tokens and models, try each, and write the settings. If there are settings, try those."""
    from reviewd.cli import guide

    home = open_home()
    if not home.settings.exists():
        guide.set_up(home, places or [], yes=yes)
    elif not guide.check(home, places or []):
        raise typer.Exit(1)


@app.command()
def add(place: Annotated[str, Argument(metavar="PATH_OR_URL", help="A clone, or a repository's address.")]) -> None:
    """Watch one more repository. A running daemon picks it up at once."""
    from reviewd.cli import guide

    guide.add(open_home(), place)


@app.command()
def model(
    role: Annotated[str, Argument(help="reviewer, critic or triage.")],
    name: Annotated[str, Argument(help="A model's id, at the provider that the role uses now.")],
) -> None:
    """Give a role another model. It writes the settings file, and a running daemon picks that up at once."""
    from reviewd.onboarding.models import change_model

    home, settings = open_settings()
    change_model(home, settings, role.lower(), name)
    say(f"The {role.lower()} is {name}, in {home.settings}.")
