"""`reviewd health`."""

from typing import TYPE_CHECKING, Annotated

import typer

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import progress, say, say_json
from reviewd.errors import Failure, Misuse
from reviewd.home import Home

if TYPE_CHECKING:
    from reviewd.records.health import HealthReport

app = typer.Typer()

_COLORS = {"healthy": "green", "degraded": "yellow", "failing": "red"}


@app.command()
def health(
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask the providers and the forges again now.")] = False,
    send: Annotated[bool, typer.Option("--send", help="Also send it as a notification, to try each channel.")] = False,
) -> None:
    """Judge by the stored outcomes whether reviewd is working, with or without a daemon. Exits 0 only if healthy."""
    report = _report(fresh)
    if as_json:
        say_json(report.model_dump(mode="json"))
    else:
        _print(report)
    if send:
        _send(report)
    if report.status != "healthy":
        raise typer.Exit(1)


def _report(fresh: bool) -> "HealthReport":
    from reviewd import healthcheck
    from reviewd.config import Settings
    from reviewd.healthcheck import checkup

    try:
        home, settings = open_settings()
    except (Failure, OSError):
        # The report says what is wrong with them. No provider is asked, since the defaults may name others.
        return healthcheck.report(Home.locate(), Settings())
    return healthcheck.report(home, settings, checkup=checkup.for_command(home, settings, fresh=fresh))


def _send(report: "HealthReport") -> None:
    from reviewd import notify
    from reviewd.healthcheck import messages

    _, settings = open_settings()
    channels = notify.channels(settings.notify)
    if not channels:
        raise Misuse("There is no desktop to notify, and no URL.", fix="Set notify.urls_env.")
    for name, send in channels.items():
        send(messages.of_health(report))
        progress(f"Sent to {name}.")


def _print(report: "HealthReport") -> None:
    from reviewd.healthcheck.figures import in_words
    from reviewd.healthcheck.spending import tables
    from reviewd.healthcheck.words import absence

    for check in sorted(report.checks, key=lambda check: check.status.rank):
        color = None if check.status == "healthy" else _COLORS.get(check.status)
        say(f"{check.status:<8}  {check.name}: {check.detail}", color=color)
        if check.fix:
            say(f"{'':<8}  Fix: {check.fix}")
    if figures := report.figures:
        say("\nThe last 7 days")
        for label, text in in_words(figures):
            say(f"  {label + ':':<14} {text}")
        if report.gaps:
            say(f"  {'Gaps:':<14} {len(report.gaps)}. The latest: {absence(report.gaps[-1], report.at)}")
        if spot := figures.spot_check:
            say(f"  {'Spot-check:':<14} Would you have said the same as round {spot.round} of {spot.key}?")
        for heading, rows in tables(figures.spend).items():
            if rows:
                say(f"  {heading}: {'; '.join(f'{row.name} {row.amount}' for row in rows)}")
    say(f"\nHealth: {report.status}", color=_COLORS.get(report.status), bold=True)
