"""The routes of the forge's threads: reading them again, and what the person does in one."""

from contextlib import closing
from typing import Literal

from reviewd import forges
from reviewd.artifacts import ChangeStore
from reviewd.discussion import store_threads
from reviewd.forges.interface import Forge
from reviewd.inbox.review import ROUND, recorder_for
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.records import Record
from reviewd.records.background import StoredLinks
from reviewd.records.change import Change
from reviewd.records.decision import Action
from reviewd.rounds.background import prepare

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
    recorder = recorder_for(visit)
    change = recorder.review.change
    item = visit.listing.items.get(change.key)
    sources = visit.context.settings.sources
    if (item and item.added) or forges.source_of(change.repo, sources):
        with closing(forges.serving(change.repo, sources)) as forge:
            store_threads(visit.context.home, change, forge.threads(change))
            _update_links(recorder.change_store, forge, forge.refresh(change))
    return Toast()


def _update_links(change_store: ChangeStore, forge: Forge, change: Change) -> None:
    stored = change_store.links()
    if stored and (stored.head, stored.ci) == (change.head, change.ci):
        return
    background = prepare(forge.background(change))
    links = StoredLinks(
        head=change.head,
        ci=change.ci,
        linked_issues=[issue.link for issue in background.issues],
        failing_checks=[check.link for check in background.failing_checks],
    )
    change_store.store_links(links)
