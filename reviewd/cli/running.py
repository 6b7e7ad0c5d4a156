"""`reviewd run` and `reviewd queue`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from reviewd.cli.context import open_home, open_settings
from reviewd.cli.terminal import complain, progress, say, say_json
from reviewd.errors import Cause

if TYPE_CHECKING:
    from reviewd.queue import Queue
    from reviewd.records.item import QueueItem
    from reviewd.records.outcome import Outcome
    from reviewd.stages.context import StageContext

app = typer.Typer()
queue_app = typer.Typer(invoke_without_command=True)
app.add_typer(queue_app, name="queue")

_COLORS = {"ready": "green", "running": "cyan", "parked": "red"}


class RunnableStage(StrEnum):
    """The stages that `reviewd run` accepts."""

    DISCOVERY = "discovery"
    REVIEW = "review"
    REFLECTION = "reflection"
    ATLAS = "atlas"
    HOUSEKEEPING = "housekeeping"
    HEALTH = "health"


@app.command()
def run(stage: Annotated[RunnableStage, typer.Argument(case_sensitive=False)]) -> None:
    """Run one pass of a stage, with or without a daemon.

    `review` works until nothing can be claimed. `health` sends the notifications that are due.
    """
    from reviewd.daemon.passes import run_pass
    from reviewd.records.outcome import Stage
    from reviewd.stages.context import StageContext

    outcomes: list[Outcome] = []

    def report(outcome: "Outcome") -> None:
        outcomes.append(outcome)
        if outcome.fault:
            complain(str(outcome))
        elif outcome.stage == stage.value:
            say(str(outcome))
        else:
            progress(str(outcome))

    home, settings = open_settings()
    run_pass(Stage(stage), StageContext(home, settings, report=report))
    causes = {outcome.fault.cause for outcome in outcomes if outcome.fault and outcome.stage == stage.value}
    if causes:
        raise typer.Exit(2 if causes <= {Cause.NO_MODEL, Cause.SETTINGS} else 1)


@queue_app.callback()
def queue(
    command: typer.Context, as_json: Annotated[bool, typer.Option("--json", help="Print the items as JSON.")] = False
) -> None:
    """List the open changes, in the order in which they are reviewed."""
    if command.invoked_subcommand:
        return
    items = _items()
    if as_json:
        say_json([_as_json(item) for item in items])
        return
    for item in items:
        say(f"{item.state:<8}  {item.key}  {' '.join(item.change.title.split())}", color=_COLORS.get(item.state))
        say(f"{'':<8}  {_detail(item)}")
    if not items:
        say(f"The queue is empty. {_last_read()}")


@queue_app.command()
def retry(
    key: Annotated[str | None, typer.Argument(help="By default, every change that has failed or is paused.")] = None,
) -> None:
    """Try a change again now. One that is skipped is reviewed all the same."""
    from reviewd.queue.lookup import find_item

    items = _items()
    chosen = [find_item(key, items)] if key else [item for item in items if item.fault]
    for item in chosen:
        after = _queue().retry(item.key) if item.fault else _queue().review_now(item.key)
        say(f"{after.key} is {after.state}.")
    if not chosen:
        say("Nothing has failed or is paused.")


@queue_app.command()
def restore() -> None:
    """Set a damaged queue aside, and restore it from its newest good snapshot and the stored reviews.

    A lost page is drawn again, and a review whose record is lost is put first in line.
    """
    from reviewd.records.outcome import Stage
    from reviewd.stages import recovery, repair

    context = _bare_context()
    report = recovery.restore_if_damaged(context)
    say(str(report.fault) if report else "The queue is sound, and was left as it is.")
    if context.outcomes.summary(Stage.QUEUE).streak.fault:
        context.begin(Stage.QUEUE)(summary="You have seen the report")
    for line in repair.repair(context):
        say(line)
    context.queue.store.ensure_snapshot()


def _queue() -> "Queue":
    from reviewd.queue import Queue

    return Queue(open_home())


def _items() -> "list[QueueItem]":
    """Returns the queue's items, after restoring the queue if it is damaged."""
    from reviewd.queue import QueueDamaged

    try:
        return _queue().items()
    except QueueDamaged:
        from reviewd.stages import recovery

        if report := recovery.restore_if_damaged(_bare_context()):
            complain(str(report.fault))
        return _queue().items()


def _bare_context() -> "StageContext":
    """Returns a context with default settings, so that the queue can be restored while the settings are broken."""
    from reviewd.config import Settings
    from reviewd.stages.context import StageContext

    return StageContext(open_home(), Settings())


def _detail(item: "QueueItem") -> str:
    if item.state == "running":
        return item.step or "Starting"
    if item.fault and item.state == "parked":
        return f"{item.fault} Failed {item.attempts} times; `reviewd queue retry` tries again."
    if item.fault and item.state == "waiting":
        next_try = f" Next try at {item.retry.until.astimezone():%H:%M}." if item.retry else ""
        return f"{item.fault}{next_try}"
    parts = [item.why]
    if item.new_replies:
        parts.append(f"{item.new_replies} new {'reply' if item.new_replies == 1 else 'replies'}")
    return " · ".join(filter(None, [*parts, item.observation]))


def _as_json(item: "QueueItem") -> dict[str, object]:
    change_fields = {"key", "head", "target", "title", "author", "url"}
    item_fields = {"state", "round", "observation", "step", "fault", "attempts", "new_replies", "head_seen_at"}
    waits = [item.retry, item.settle if item.state == "settling" else None]
    return {
        **item.change.model_dump(mode="json", include=change_fields),
        **item.model_dump(mode="json", include=item_fields),
        "why": item.why,
        "reviewed_head": item.reviewed and item.reviewed.head,
        "not_before": max((wait.until.isoformat() for wait in waits if wait), default=None),
    }


def _last_read() -> str:
    """Says how the last discovery went, so that a failing one is not mistaken for a day without changes."""
    from reviewd.outcomes import Outcomes
    from reviewd.records.outcome import Stage

    streak = Outcomes(open_home()).summary(Stage.DISCOVERY).streak
    if streak.fault:
        return f"The last discovery failed: {streak.fault}"
    if streak.last_success:
        return f"The sources were last read at {streak.last_success.astimezone():%Y-%m-%d %H:%M}."
    return "No source has been read yet: run `reviewd up`."
