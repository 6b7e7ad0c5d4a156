"""`reviewd decide` and `reviewd post`: what the inbox's buttons do."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import interactive, progress, say
from reviewd.errors import Failure
from reviewd.levels import Severity

if TYPE_CHECKING:
    from reviewd.posting import Preview

app = typer.Typer()

Key = Annotated[str, Argument(help="A key from `reviewd queue`, or its end, such as shop#412.")]
Round = Annotated[int | None, Option(help="An earlier round. Default: the latest.")]

EXAMPLES = """\b
Examples:
  reviewd decide shop#412 keep F1 fit
  reviewd decide shop#412 drop F2 --reason nit -m "We do not document private helpers."
  reviewd decide shop#412 edit F3 --title "Can this run twice?"
  reviewd decide shop#412 regrade F3 --severity warning
  reviewd decide shop#412 add billing/refunds.py:48 -m "Please log the order's id."
  reviewd decide shop#412 ask F1 -m "Does the queue not retry?"
  reviewd decide shop#412 request-changes -m "One thing to settle first."
"""


@app.command(epilog=EXAMPLES)
def decide(
    key: Key,
    verb: Annotated[
        str | None,
        Argument(
            help="approve, comment, request-changes; keep, drop, edit, regrade, restore, add; tick, untick; ask; "
            "or reveal, which opens the recommendation early. Without one: where your review stands."
        ),
    ] = None,
    subjects: Annotated[
        list[str] | None, Argument(help="Findings such as F1, or fit; PATH:LINE for add; paths for tick.")
    ] = None,
    message: Annotated[
        str | None, Option("--message", "-m", help="Your summary, comment or question, or a note on a drop.")
    ] = None,
    reason: Annotated[str | None, Option(help="For drop: wrong, nit or out-of-scope.")] = None,
    title: Annotated[str | None, Option(help="For edit: the first line, or the question of fit.")] = None,
    body: Annotated[str | None, Option(help="For edit: the explanation.")] = None,
    fix: Annotated[str | None, Option(help="For edit: the suggested fix.")] = None,
    severity: Annotated[Severity | None, Option(case_sensitive=False, help="For regrade and add.")] = None,
    old: Annotated[bool, Option("--old", help="For add: the line is a removed one, by its old number.")] = False,
    round: Round = None,
) -> None:
    """Keep, edit or drop findings, add your own, and make your call. Nothing is posted."""
    from reviewd.cli.verbs import DecideArguments, DecideCommand

    order = DecideArguments(verb, subjects or [], message, reason, title, body, fix, severity, old)
    DecideCommand(*open_settings(), key, round).carry_out(order)


@app.command()
def post(
    key: Key,
    dry_run: Annotated[bool, Option("--dry-run", help="Print exactly what would be sent, and send nothing.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print it as Markdown to copy, and send nothing.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before sending.")] = False,
    round: Round = None,
) -> None:
    """Post your review to the forge, once you have made your call. In a terminal it shows the review and asks first."""
    from reviewd.cli.verbs import DecideCommand
    from reviewd.posting import Poster
    from reviewd.records.decision import Channel

    home, settings = open_settings()
    desk, posting = DecideCommand(home, settings, key, round).desk, Poster(home, settings.sources)
    preview = posting.preview(desk.review.key, desk.review.round)
    if as_markdown:
        say(preview.markdown.rstrip())
        return
    _show(preview)
    if preview.obstacle and not dry_run:
        raise Failure(preview.obstacle, fix="Nothing was posted. --markdown prints the review to copy.")
    if dry_run:
        progress(f"It cannot be posted. {preview.obstacle}" if preview.obstacle else "Nothing was sent.")
        return
    if interactive() and not yes:
        typer.confirm("Post it?", abort=True, err=True)
    receipt = posting.post(preview.key, preview.digest, preview.round, Channel.TERMINAL)
    for note in (each for each in receipt.notes if each not in preview.notes):
        progress(note)
    say(f"\n{'It had already been posted' if receipt.repeated else 'Posted'}: {receipt.url}", color="green")


def _show(preview: "Preview") -> None:
    say(f"{preview.call.replace('_', ' ').capitalize()}: {preview.key} at {preview.head[:10]}", bold=True)
    if preview.body:
        say(f"\n{preview.body}")
    for each in preview.comments:
        lines = f"{each.start_line}-{each.line}" if each.start_line else each.line
        say(f"\n{each.finding} on {each.path}:{lines}{' (old side)' * (each.side == 'old')}", bold=True)
        say(each.body)
    for reply in preview.replies:
        say(f"\nIn the thread of {reply.finding}", bold=True)
        say(reply.body)
    for note in preview.notes:
        progress(note)
