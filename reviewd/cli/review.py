"""`reviewd review` and `reviewd show`."""

import gc
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_home, open_settings
from reviewd.cli.terminal import complain, say_document
from reviewd.errors import Misuse
from reviewd.levels import Depth, Severity

app = typer.Typer()

AsJson = Annotated[bool, Option("--json", help="Print the record as JSON.")]
AsMarkdown = Annotated[bool, Option("--markdown", help="Print the review as Markdown.")]
OpenPage = Annotated[bool, Option("--open", help="Open the page in the browser.")]


@app.command()
def review(
    target: Annotated[
        str | None,
        Argument(help="BASE...HEAD, a revision such as HEAD~5, or a pull request's URL. Default: this branch."),
    ] = None,
    repo: Annotated[Path, Option(help="The clone to look in.")] = Path(),
    map_only: Annotated[bool, Option("--map-only", help="Diagrams and diff only. Needs no model.")] = False,
    everything: Annotated[bool, Option("--all", help="Review the whole repository, as of TARGET or HEAD.")] = False,
    uncommitted: Annotated[bool, Option("--uncommitted", help="Include staged, unstaged and untracked work.")] = False,
    depth: Annotated[Depth | None, Option(case_sensitive=False, help="Which specialists to call.")] = None,
    again: Annotated[bool, Option("--again", help="Review or map a head once more.")] = False,
    fail_on: Annotated[
        Severity | None, Option(case_sensitive=False, help="Exit 3 if a finding is at least this severe.")
    ] = None,
    open_page: OpenPage = False,
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
    output: Annotated[Path | None, Option(help="Copy index.html, review.json and review.md into this folder.")] = None,
    log: Annotated[
        Path | None, Option(help="Append a line of outcome and cost per role, without code or names.")
    ] = None,
) -> None:
    """Review one change now, without a daemon."""
    gc.set_threshold(1_000_000)  # Mapping creates many long-lived objects, and this process is short-lived.
    from reviewd.cli.reports import OutputOptions
    from reviewd.cli.reviewing import ReviewCommand, ask_for_base
    from reviewd.rounds.choosing import open_change

    if map_only and fail_on:
        raise Misuse("--fail-on would always pass with --map-only, which finds nothing.", fix="Leave one out.")
    home, settings = open_settings()
    command = ReviewCommand(home, settings, OutputOptions(as_json, as_markdown, open_page, output, log))
    chosen = open_change(home, settings, target, repo, ask_for_base, everything=everything, uncommitted=uncommitted)
    with chosen as (change, origin):
        if map_only:
            raise typer.Exit(command.map(change, origin, again))
        raise typer.Exit(command.review(change, origin, depth, again, fail_on))


@app.command()
def show(
    key: Annotated[str, Argument(help="A key from `reviewd queue`, or its end, such as shop#412.")],
    round: Annotated[int | None, Option(help="An earlier round. Default: the latest.")] = None,
    open_page: OpenPage = False,
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
    as_prompt: Annotated[
        bool, Option("--prompt", help="Print the findings that stand as a task for a coding agent.")
    ] = False,
) -> None:
    """Print a change's latest round."""
    from reviewd.artifacts import Artifacts
    from reviewd.cli.reports import OutputOptions
    from reviewd.pages.agent_task import agent_task

    if as_prompt and (as_json or as_markdown or open_page):
        raise Misuse("--prompt cannot be combined with --json, --markdown or --open.", fix="Leave one out.")
    delivery = OutputOptions(as_json, as_markdown, open_page)
    change_store = Artifacts(home := open_home()).find(key)
    rounds = change_store.rounds()
    if round is not None and round not in rounds:
        raise Misuse(f"{key} has no round {round}.", fix=f"Its latest is {rounds[-1]}.")
    number = round or rounds[-1]
    state = change_store.state(number)
    if as_prompt:
        say_document(agent_task(state.review, state.findings).rstrip())
        return
    delivery.deliver(state.review, state)
    if not as_json:
        from reviewd.records.decision import Channel
        from reviewd.records.outcome import Fault
        from reviewd.rounds.deciding import DecisionRecorder

        # The person has now seen the recommendation, and the inbox counts how often that comes before their call.
        if (recorder := DecisionRecorder(home, change_store, number, via=Channel.TERMINAL)).review.recommendation:
            try:
                recorder.reveal()
            except OSError as error:  # The review has been printed, which is all that was asked for.
                complain(f"That you have seen the recommendation was not recorded. {Fault.of(error)}")
