"""`reviewd operate`."""

import signal
from contextlib import nullcontext, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import complain, progress, say, say_json
from reviewd.clock import now
from reviewd.errors import Failure, Misuse

if TYPE_CHECKING:
    from reviewd.merging import Operator
    from reviewd.merging.figures import OperatorFigures
    from reviewd.merging.journal import OperatorJournal

app = typer.Typer()
commands = typer.Typer(invoke_without_command=True)
app.add_typer(commands, name="operate")

Repo = Annotated[str | None, Argument(help="One repository, as [[operate]] names it. Default: all.")]
Days = Annotated[int, Option(min=1, max=36500, help="How far to look back.")]


@commands.callback()
def operate(
    context: typer.Context,
    once: Annotated[bool, Option("--once", help="Run one cycle, and exit 1 if anything failed or is paused.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what one cycle would do. Nothing is written, and no model is asked.")
    ] = False,
) -> None:
    """Merge what has been reviewed, and look after it, in the repositories that opt in. It runs beside `reviewd up`."""
    if context.invoked_subcommand:
        if once or dry_run:
            raise Misuse(f"`reviewd operate {context.invoked_subcommand}` takes neither --once nor --dry-run.")
        return
    from reviewd import healthcheck, merging

    home, settings = open_settings()
    for _, source in merging.operated_repositories(settings):
        if not dry_run:
            merging.require_token(source)
    operator = merging.Operator(home, lambda current: healthcheck.obstacle(home, current), _say, dry=dry_run)
    with nullcontext() if dry_run else merging.single_instance(home):
        if not (once or dry_run):
            progress(f"Operating {', '.join(policy.repo for policy in settings.operate)}. Ctrl-C stops it.")
            _keep_operating(operator)
            return
        outcome = operator.run(settings)
    if outcome.fault:
        raise Failure(str(outcome.fault))
    progress("A dry run: nothing was written." if dry_run else f"{outcome.summary}.")


@commands.command()
def report(
    repo: Repo = None,
    days: Days = 30,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Show the wait to merge, the time red, the conflicts resolved and the revert rate."""
    from reviewd.merging import RESUME, figures

    found = {name: figures.of(journal, now(), timedelta(days)) for name, journal in _journals(repo).items()}
    if as_json:
        return say_json(
            [{"repo": name, "days": days} | result.model_dump(mode="json") for name, result in found.items()]
        )
    for name, result in found.items():
        say(f"{name}, in the last {days} days", bold=True)
        for label, text in _in_words(result):
            say(f"  {label + ':':<15} {text}")
        for why in result.paused:
            say(f"  Merging is paused. {why} {RESUME}", color="red")
    return None


@commands.command()
def log(repo: Repo = None, days: Days = 7) -> None:
    """Show the journal: what the operator did and saw, and why."""
    start = now() - timedelta(days)
    entries = [(entry, name) for name, journal in _journals(repo).items() for entry in journal if entry.at >= start]
    for entry, name in sorted(entries, key=lambda pair: pair[0].at):
        label = f"{name} #{entry.number}" if entry.number else name
        unconfirmed = entry.state == "begun"
        summary = f"begun, and not yet known to be done: {entry.summary}" if unconfirmed else entry.summary
        say(f"{entry.at.astimezone():%d %b %H:%M}  {label}: {summary}", color="red" if entry.alarming else None)
        for reason in entry.reasons:
            say(f"{'':16}{' '.join(reason.split())}")
    if not entries:
        progress(f"Nothing in the last {days} days.")


@commands.command()
def resume(repo: Repo = None) -> None:
    """End a pause that reverts or an unexpected tree have caused."""
    from reviewd import merging

    for name, journal in _journals(repo).items():
        pauses = merging.resume(journal)
        say(f"{name} merges again from the next cycle." if pauses else f"{name} is not paused.")


def _keep_operating(operator: "Operator") -> None:
    """Runs until Ctrl-C or SIGTERM. The operator is safe to kill at any moment, so it needs no orderly shutdown."""
    from reviewd.merging.loop import keep_operating

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        keep_operating(operator, lambda fault: complain(str(fault)))


def _say(text: str) -> None:
    """Prints, and ignores a closed terminal, which must not stop a cycle half-way."""
    with suppress(OSError):
        say(text)


def _journals(repo: str | None) -> dict[str, "OperatorJournal"]:
    from reviewd import merging
    from reviewd.merging.journal import OperatorJournal

    home, settings = open_settings()
    journals = {
        policy.repo: OperatorJournal(home, source) for policy, source in merging.operated_repositories(settings)
    }
    if not repo:
        return journals
    chosen = {name: journal for name, journal in journals.items() if name.casefold() == repo.casefold()}
    if not chosen:
        raise Misuse(f"[[operate]] does not name {repo}.", fix=f"It names {', '.join(journals)}.")
    return chosen


def _in_words(figures: "OperatorFigures") -> list[tuple[str, str]]:
    from reviewd.healthcheck.words import counted, lasting

    usual, longest, red = (
        lasting(timedelta(seconds=seconds or 0))
        for seconds in (figures.median_seconds_to_merge, figures.longest_seconds_to_merge, figures.seconds_red)
    )
    still = ", and red now" if figures.red_now else ""
    rate = f"{figures.revert_rate or 0:.0%} ({figures.reverted} of {figures.merged})"
    return [
        ("Merged", f"{figures.merged}"),
        ("Wait to merge", f"median {usual}, longest {longest}" if figures.merged else "no merges"),
        ("Time red", f"{red}, after {counted(figures.turned_red, 'merge')}{still}" if figures.seconds_red else "none"),
        ("Fixes opened", f"{figures.fixes_opened}"),
        ("Conflicts", f"{figures.conflicts_resolved} resolved, {figures.conflicts_left} left to their authors"),
        ("Sent back", f"{figures.sent_back}"),
        ("Deployments", f"{figures.deployed}, and {figures.deployments_failed} failed or in doubt"),
        ("Revert rate", rate if figures.merged else "no merges"),
    ]
