"""Runs one discovery: reads the sources side by side, and applies each one's results as soon as they arrive."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from reviewd.errors import Misuse
from reviewd.queue import QueueTransaction
from reviewd.records.outcome import Fault, Outcome, SourceResult, Stage
from reviewd.stages import recovery
from reviewd.stages.context import StageContext
from reviewd.stages.discovery.reading import SourceUpdate, combine_faults, plan, read
from reviewd.stages.discovery.updating import QueueUpdater
from reviewd.storage import locked


def run(context: StageContext, *, wait: bool = True) -> Outcome:
    """Reads every source once, and updates the queue.

    Another discovery may still be reading a source. Without `wait`, that source is left to it.
    """
    end = context.begin(Stage.DISCOVERY)
    try:
        results, summary = _discover(context, wait)
    except Exception as error:
        return end(fault=Fault.of(error))
    fault = combine_faults([result.fault for result in results if result.fault])
    return end(readings=results, fault=fault, summary=summary)


def _discover(context: StageContext, wait: bool) -> tuple[list[SourceResult], str]:
    """Returns the result of each source, and a summary of what has changed."""
    recovery.restore_if_damaged(context)
    at_start = context.queue.store.read()
    updates = plan(context.settings.sources, at_start)
    if not updates:
        fix = "Run `reviewd up` in a clone, or `reviewd add PATH_OR_URL`."
        raise Misuse("No repository is being watched.", fix=fix)

    updater = QueueUpdater(context, at_start)
    # Each source has a thread of its own, so that none waits for a slow one.
    with ThreadPoolExecutor(len(updates), "discovery") as pool:
        results = list(pool.map(partial(_read_and_apply, context, at_start, updater, wait), updates))

    if not any(result.fault or result.unfinished for result in results):
        if context.settings.sources:
            with context.queue.transaction() as queue:
                updater.remove_unwatched(queue, updates)
        recovery.close_report(context)
    summary = ", ".join(f"{count} {word}" for word, count in updater.counts.items() if count or word == "open")
    return results, summary


def _read_and_apply(
    context: StageContext, at_start: QueueTransaction, updater: QueueUpdater, wait: bool, update: SourceUpdate
) -> SourceResult:
    with ExitStack() as stack:
        try:
            # One reader of a source at a time, or an older answer from the forge could overwrite a newer one.
            stack.enter_context(locked(context.home.runs / "discovery" / update.id, wait=wait))
        except BlockingIOError:
            return _unfinished(context, update.forge.name)
        read(context, at_start, update)
        recovery.restore_if_damaged(context)
        with context.queue.transaction() as queue:
            updater.apply(queue, update)
    return update.result()


def _unfinished(context: StageContext, name: str) -> SourceResult:
    """Repeats the last result of a source that an earlier discovery is still reading."""
    latest = context.outcomes.summary(Stage.DISCOVERY).latest
    earlier = {result.source: result for result in latest.readings} if latest else {}
    return earlier.get(name, SourceResult(source=name)).but(unfinished=True)
