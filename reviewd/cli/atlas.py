"""`reviewd atlas`."""

from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def atlas(
    path_or_repo: Annotated[
        str | None, Argument(help="A clone's path, or a watched repository such as owner/repo. Default: this clone.")
    ] = None,
    since: Annotated[
        str | None, Option(help="A span such as 7d, 2w or 12h, or a date. Default: since you last looked, or 7d.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the atlas as JSON.")] = False,
    open_page: Annotated[bool, Option("--open", help="Open the atlas in the browser.")] = False,
    wait: Annotated[
        bool | None, Option("--wait/--no-wait", help="Read every commit's contracts first. Default: only with --json.")
    ] = None,
) -> None:
    """Show what has landed on the default branch, by component. Needs no model."""
    from reviewd.cli.atlas_report import show_atlas

    show_atlas(path_or_repo, since, as_json=as_json, open_page=open_page, wait=as_json if wait is None else wait)
