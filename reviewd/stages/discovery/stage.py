"""Runs one discovery: reads the sources side by side, and applies each one's results as soon as they arrive."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from reviewd.errors import Misuse
from reviewd.queue import QueueTransaction
from reviewd.records.outcome import Fault, Outcome, SourceResult, Stage
from reviewd.stages import recovery
from reviewd.stages.context import StageContext
from reviewd.stages.discovery.reading import SourceUpdate, combine_faults, plan, read
from reviewd.stages.discovery.updating import QueueUpdater
from reviewd.storage import locked, slug


def run(context: StageContext) -> Outcome:
    """Reads every source once, and updates the queue."""
    end = context.begin(Stage.DISCOVERY)
    try:
        results, summary = _discover(context)
    except Exception as error:
        return end(fault=Fault.of(error))
    fault = combine_faults([result.fault for result in results if result.fault])
    return end(readings=results, fault=fault, summary=summary)


def _discover(context: StageContext) -> tuple[list[SourceResult], str]:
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
        results = list(pool.map(partial(_read_and_apply, context, at_start, updater), updates))

    if not any(result.fault for result in results):
        if context.settings.sources:
            with context.queue.transaction() as queue:
                updater.remove_unwatched(queue, updates)
        recovery.close_report(context)
    summary = ", ".join(f"{count} {word}" for word, count in updater.counts.items() if count or word == "open")
    return results, summary


def _read_and_apply(
    context: StageContext, at_start: QueueTransaction, updater: QueueUpdater, update: SourceUpdate
) -> SourceResult:
    # One reader of a source at a time, or an older answer from the forge could overwrite a newer one.
    with locked(context.home.runs / "discovery" / slug(update.forge.name)):
        read(context, at_start, update)
        recovery.restore_if_damaged(context)
        with context.queue.transaction() as queue:
            updater.apply(queue, update)
    return update.result()
