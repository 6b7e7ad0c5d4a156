"""`reviewd decide` and `reviewd post`, which do in a terminal what the inbox's buttons do.

The commands import their modules when they run, so that `reviewd --help` stays quick.
"""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import interactive, progress, say, say_document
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
  reviewd decide shop#412 add billing/refunds.py:48-52 -m "One query will do."
  reviewd decide shop#412 suggest F3 -m "    total = round(total, 2)"
  reviewd decide shop#412 reply T3f9a1c -m "Yes, that works."
  reviewd decide shop#412 resolve F1
  reviewd decide shop#412 ask F1 -m "Does the queue not retry?"
  reviewd decide shop#412 request-changes -m "One thing to settle first."
"""


@app.command(epilog=EXAMPLES)
def decide(
    key: Key,
    verb: Annotated[
        str | None,
        Argument(
            help="approve, comment, request-changes; keep, drop, edit, regrade, restore, add, suggest; "
            "attach, which adds a finding's proof to its text; "
            "reply, resolve, reopen; tick, untick; ask; reveal, which opens the recommendation early; or "
            "acknowledge, once you have checked a review whose decisions are damaged. Without one: where your review "
            "stands, with the forge's threads."
        ),
    ] = None,
    subjects: Annotated[
        list[str] | None, Argument(help="Findings such as F1, or fit; threads; PATH:LINE[-LINE]; paths for tick.")
    ] = None,
    message: Annotated[
        str | None, Option("--message", "-m", help="Your summary, comment, reply, suggestion, question or note.")
    ] = None,
    reason: Annotated[str | None, Option(help="For drop: wrong, nit or out-of-scope.")] = None,
    title: Annotated[str | None, Option(help="For edit: the first line, or the question of fit.")] = None,
    body: Annotated[str | None, Option(help="For edit: the explanation.")] = None,
    assumption: Annotated[str | None, Option(help="For edit: what it assumes. An empty text removes that.")] = None,
    fix: Annotated[str | None, Option(help="For edit: the suggested fix.")] = None,
    severity: Annotated[Severity | None, Option(case_sensitive=False, help="For regrade and add.")] = None,
    old: Annotated[bool, Option("--old", help="For add: the line is a removed one, by its old number.")] = False,
    round: Round = None,
) -> None:
    """Keep, edit or drop findings, add your own, and make your call. Nothing is posted."""
    from reviewd.cli.verbs import DecideArguments, DecideCommand

    arguments = DecideArguments(verb, subjects or [], message, reason, title, body, assumption, fix, severity, old)
    DecideCommand(*open_settings(), key, round).run(arguments)


@app.command()
def post(
    key: Key,
    dry_run: Annotated[bool, Option("--dry-run", help="Print exactly what would be sent, and send nothing.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print it as Markdown to copy, and send nothing.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before sending.")] = False,
    round: Round = None,
) -> None:
    """Post your review to the forge or, without a call, only your replies. In a terminal it asks first."""
    from reviewd.artifacts import Artifacts
    from reviewd.posting import Poster
    from reviewd.records.decision import Channel

    home, settings = open_settings()
    review = Artifacts(home).find(key).state(round).review
    poster = Poster(home, settings.sources)
    preview = poster.preview(review.key, review.round)
    if as_markdown:
        say_document(preview.markdown.rstrip())
        return
    _show(preview)
    if preview.obstacle and not dry_run:
        raise Failure(preview.obstacle, fix="Nothing was posted. --markdown prints the review to copy.")
    if dry_run:
        progress(f"It cannot be posted. {preview.obstacle}" if preview.obstacle else "Nothing was sent.")
        return
    if interactive() and not yes:
        typer.confirm("Post it?", abort=True, err=True)
    receipt = poster.post(preview.key, preview.digest, preview.round, Channel.TERMINAL)
    for note in receipt.notes:
        if note not in preview.notes:
            progress(note)
    say(f"\n{'It had already been posted' if receipt.repeated else 'Posted'}: {receipt.url}", color="green")


def _show(preview: "Preview") -> None:
    title = preview.call.replace("_", " ").capitalize() if preview.call else "Replies only"
    say(f"{title}: {preview.key} at {preview.head[:10]}", bold=True)
    if preview.body:
        say_document(f"\n{preview.body}")
    for comment in preview.comments:
        lines = f"{comment.start_line}-{comment.line}" if comment.start_line else comment.line
        side = " (old side)" if comment.side == "old" else ""
        say(f"\n{comment.finding} on {comment.path}:{lines}{side}", bold=True)
        for line in preview.code[comment.finding]:
            say(f"  {line.mark} {line.text}")
        say_document(comment.body)
    for reply in preview.replies:
        say(f"\nIn the thread of {reply.finding}" if reply.thread.path else "\nIn the conversation", bold=True)
        say_document(reply.body)
    for resolution in preview.resolutions:
        verb = "Resolve" if resolution.resolved else "Reopen"
        say(f"\n{verb} the thread on {resolution.thread.path}:{resolution.thread.line}", bold=True)
    for note in preview.notes:
        progress(note)
