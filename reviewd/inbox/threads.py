"""The routes of the forge's threads: reading them again, and what the person does in one."""

from contextlib import closing
from typing import Literal

from reviewd import forges
from reviewd.discussion import store_threads
from reviewd.inbox.review import ROUND, recorder_for
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.records import Record
from reviewd.records.decision import Action

screen = Screen()


class ThreadForm(Record):
    action: Literal[Action.REPLY, Action.RESOLVE, Action.REOPEN]
    thread: str
    text: str = ""


class SeenForm(Record):
    comments: list[str]


@screen.post(f"{ROUND}/threads", ThreadForm)
def answer(visit: ScreenRequest, form: ThreadForm) -> Toast:
    recorder = recorder_for(visit)
    if form.action is Action.REPLY:
        recorder.reply(form.thread, form.text)
    else:
        recorder.resolve(form.thread, resolved=form.action is Action.RESOLVE)
    return Toast()


@screen.post(f"{ROUND}/threads/seen", SeenForm)
def mark_seen(visit: ScreenRequest, form: SeenForm) -> Toast:
    recorder_for(visit).see(form.comments)
    return Toast()


@screen.post(f"{ROUND}/threads/read", Record)
def read_again(visit: ScreenRequest, form: Record) -> Toast:
    """A page calls this when it is opened. Discovery does not notice a resolved thread or an edited comment."""
    change = recorder_for(visit).review.change
    sources = visit.context.settings.sources
    if forges.source_of(change.repo, sources) or _is_added(visit, change.key):
        with closing(forges.serving(change.repo, sources)) as forge:
            store_threads(visit.context.home, change, forge.threads(change))
    return Toast()


def _is_added(visit: ScreenRequest, key: str) -> bool:
    item = visit.board.items.get(key)
    return item is not None and item.added
