"""The inbox itself, and the search over everything that has been in it."""

from contextlib import suppress

from starlette.responses import Response

from reviewd.errors import Cause, Failure, Misuse
from reviewd.guidance.folder import GuidanceFolder
from reviewd.guidance.proposals import Proposals
from reviewd.inbox.habits import Habits
from reviewd.inbox.rows import InboxSection
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.inbox.search import matching
from reviewd.records import Record
from reviewd.records.outcome import Stage, Streak
from reviewd.records.proposal import Proposal
from reviewd.stages import tracking
from reviewd.stages.context import StageContext

screen = Screen("Inbox", "/", key="i", count=lambda visit: visit.board.waiting)

PAGE = 50
"""Rows of a search."""


class EmptyForm(Record):
    pass


class KeyForm(Record):
    key: str


class UrlForm(Record):
    url: str


@screen.get("/")
def inbox(visit: ScreenRequest) -> Response:
    context = visit.context
    return visit.render(
        "inbox.html",
        InboxSection=InboxSection,
        readings=_readings(context),
        habits=Habits.of(visit.board.entries.values()),
        proposals=open_proposals(visit),
        unguided=not GuidanceFolder(context.home.guidance).own,
    )


@screen.get("/search")
def search(visit: ScreenRequest) -> Response:
    """With no words, it lists everything."""
    typed = visit.query.get("q", "").strip()
    rows = matching(visit.board, typed)
    start = int(skip) if (skip := visit.query.get("from", "")[:9]).isdecimal() else 0
    shown = rows[start : start + PAGE]
    return visit.render("search.html", typed=typed, rows=shown, start=start, total=len(rows), step=PAGE)


@screen.post("/refresh", EmptyForm)
def refresh(visit: ScreenRequest, _: EmptyForm) -> Toast:
    visit.context.queue.refresh()
    return Toast(message="Reading the sources.")


@screen.post("/review-now", KeyForm)
def review_now(visit: ScreenRequest, form: KeyForm) -> Toast:
    if form.key in visit.board.items:
        item = visit.context.queue.review_now(form.key)
    elif (entry := visit.board.entries.get(form.key)) and entry.closed:
        item = tracking.ask_for(visit.context, visit.context.artifacts[form.key].closed() or entry.change)
    else:
        raise Misuse("That change is not in the queue.", fix="Review it with `reviewd review`.", cause=Cause.NOT_FOUND)
    return Toast(message=f"{item.change.label} is {'first in line' if item.wanted else 'already reviewed'}.")


@screen.post("/retry", KeyForm)
def retry(visit: ScreenRequest, form: KeyForm) -> Toast:
    return Toast(message=f"Trying {visit.context.queue.retry(form.key).change.label} again.")


@screen.post("/resume", EmptyForm)
def resume(visit: ScreenRequest, _: EmptyForm) -> Toast:
    visit.context.queue.resume()
    return Toast(message="Trying the paused reviews again.")


@screen.post("/add", UrlForm)
def add(visit: ScreenRequest, form: UrlForm) -> Toast:
    item = tracking.add(visit.context, form.url.strip())
    if not item.wanted and (entry := visit.board.entries.get(item.key)):
        return Toast(message=f"{item.change.label} is already reviewed.", go=f"/reviews/{entry.folder}")
    return Toast(message=f"{item.change.label} is first in line.", go="/")


def open_proposals(visit: ScreenRequest) -> list[Proposal]:
    """A damaged one is reported on the guidance's own page."""
    with suppress(Failure):
        return [each for each in Proposals(visit.context.home).all() if each.open]
    return []


def _readings(context: StageContext) -> dict[str, Streak]:
    """When each source was last read with success, so that a broken one cannot pass for a quiet one."""
    standing = context.outcomes.standing(Stage.DISCOVERY)
    # The standing also remembers sources that have left the settings.
    watched = [each.source for each in standing.latest.readings] if standing.latest else []
    return {name: standing.sources[name] for name in watched or standing.sources}
