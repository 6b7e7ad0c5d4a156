"""`reviewd sandbox`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from reviewd.cli.context import open_settings

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="The sandbox in which the changes of chosen repositories are run.")
app.add_typer(commands, name="sandbox")


@commands.command()
def check(
    path: Annotated[
        Path | None, Argument(help="A clone. Default: this one, or else every repository under [[sandbox]].")
    ] = None,
) -> None:
    """Test the sandbox, and run the configured commands on the default branch."""
    from reviewd.cli import sandbox_guide

    if not sandbox_guide.check(*open_settings(), path):
        raise typer.Exit(1)
