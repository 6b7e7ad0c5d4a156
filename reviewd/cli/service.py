"""`reviewd service`."""

import typer

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import complain, say

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Keep the daemon running, with systemd or launchd.")
app.add_typer(commands, name="service")


@commands.command()
def install() -> None:
    """Start the daemon now and at every login, and save the keys that it needs where only you can read them."""
    from reviewd import service

    home, settings = open_settings()
    manager = service.manager()
    if saved := service.install(manager, home, settings):
        say(f"Saved {', '.join(saved)} in {home.keys}, which only you can read.")
    say(f"Installed {manager.path}, and started it. `reviewd open` opens the inbox.\n{manager.advice}")


@commands.command()
def status() -> None:
    """Say whether the service runs, and whether it has its keys. Exit 0 only if both hold."""
    from reviewd import service

    home, settings = open_settings()
    manager = service.manager()
    problems = service.problems(manager, home, settings)
    for problem in problems:
        complain(problem)
    say(f"{manager.path}\n{manager.advice}")
    if problems:
        raise typer.Exit(1)
    say("It is running. `reviewd health` says how well.")


@commands.command()
def uninstall() -> None:
    """Stop the service and remove it. Reviews, settings and keys stay."""
    from reviewd import service

    service.uninstall(service.manager())
    say("The service is not installed any more.")
