"""Repairs the reviews in the queue whose page or record is lost. That can cost money, so only the person starts it."""

from collections.abc import Iterator

from reviewd import pages
from reviewd.artifacts import ChangeStore
from reviewd.artifacts.integrity import has_page, has_record
from reviewd.queue import moves
from reviewd.records.item import QueueItem
from reviewd.stages.context import StageContext
from reviewd.storage import write_atomically


def repair(context: StageContext) -> Iterator[str]:
    """Redraws lost pages, and queues lost reviews to be made again. Yields a sentence for each repair."""
    for item in (item for item in context.queue.items() if item.round):
        change_store = context.artifacts[item.key]
        with context.queue.hold(item.key) as held:
            if held and not has_record(change_store, item.round):
                yield _start_afresh(context, item, change_store)
            elif held and not has_page(change_store, item.round):
                review = change_store.review(item.round)
                page = pages.render(review, change_store.stored_code(item.round), context.home.cache)
                write_atomically(change_store.page(item.round), page)
                yield f"The page of {item.key} has been drawn again."


def _start_afresh(context: StageContext, item: QueueItem, change_store: ChangeStore) -> str:
    """Moves the whole folder aside: its decisions name findings by ids that a new first round would give to others."""
    aside = context.home.data / "damaged" / f"{change_store.folder.name}-{context.clock():%Y%m%d-%H%M%S}"
    report = f"The review of {item.key} was lost, and is first in line to be made again."
    if change_store.folder.exists():
        change_store.move_away(aside)
        report += f" What was left of it is in {aside}."
    context.queue.update(item.key, lambda it: moves.wanted(it.but(round=0, reviewed=None, mapped=None)))
    return report
