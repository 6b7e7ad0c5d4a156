"""`reviewd gate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import progress, say
from reviewd.errors import Misuse

if TYPE_CHECKING:
    from reviewd.gate import Gate

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="A local merge gate for your own branches. It never merges.")
app.add_typer(commands, name="gate")

Repo = Annotated[Path, Option(help="The clone to look in.")]


@commands.command()
def test(repo: Repo = Path()) -> None:
    """Run the configured tests on the clean checkout, and record a pass for this commit."""
    gate = _gate(repo)
    gate.test(progress)
    say(f"The tests pass for {gate.head}.", color="green")


@commands.command()
def review(
    repo: Repo = Path(),
    builder: Annotated[
        list[str] | None, Option(help="The family that wrote the change, or `human`. Default: the commits' trailers.")
    ] = None,
    base: Annotated[
        str | None, Option(help="What to compare with. Default: the branch that this one is based on.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Review a commit that has been reviewed already.")] = False,
) -> None:
    """Have a family other than the builder's review this commit, and record its verdict."""
    from reviewd import agents
    from reviewd.artifacts import Artifacts
    from reviewd.cli.reports import summarise
    from reviewd.cli.reviewing import PROGRESS, ask_for_base
    from reviewd.gate import builders
    from reviewd.gate.commits import range_since
    from reviewd.rounds.choosing import change_in_clone

    gate = _gate(repo)
    team = agents.team(gate.settings)
    target = change_in_clone(gate.clone, base, ask_for_base)
    if target.change.head != gate.head:
        raise Misuse("The gate judges the commit that is checked out.", fix="Give --base only a base.")
    commits = range_since(gate.clone, target.where.target)
    built_by = builders.named(builder, team) if builder else builders.credited(gate.clone, commits)
    progress(f"Against {target.change.target}. Built by {' and '.join(sorted(built_by)) or 'no model that is named'}.")
    result, ruling = gate.review(target, team, built_by, again=again, callbacks=PROGRESS)
    summarise(result, Artifacts(gate.home)[result.key].state(result.round))
    if ruling.objections:
        say(f"\nRejected. {' '.join(ruling.objections)}", color="red")
        raise typer.Exit(1)
    say(f"\nAccepted by {ruling.reviewer} for {gate.head}.", color="green")


@commands.command()
def check(
    repo: Repo = Path(),
    pre_push: Annotated[
        bool, Option("--pre-push", help="Check the commits that git lists on a pre-push hook's input, and not HEAD.")
    ] = False,
    target: Annotated[
        str | None, Option(help="The branch that it will be merged into. Default: the default branch.")
    ] = None,
) -> None:
    """Exit 0 only if this commit has a test pass, and accepting verdicts cover all that the target lacks."""
    from reviewd.gate.commits import pushed_commits

    gate = _gate(repo)
    pushed = pushed_commits(sys.stdin.read()) if pre_push else [gate.head]
    missing = {commit: gate.missing(commit, target) for commit in pushed}
    for commit, reasons in missing.items():
        if reasons:
            say(f"{commit[:12]} may not be merged:", color="red")
        else:
            say(f"OK {commit}", color="green")
        for reason in reasons:
            say(f"  {reason}")
    raise typer.Exit(1 if any(missing.values()) else 0)


def _gate(repo: Path) -> "Gate":
    from reviewd.forges.clone import Clone
    from reviewd.gate import Gate

    home, settings = open_settings()
    return Gate(home, settings, Clone.at(repo))
