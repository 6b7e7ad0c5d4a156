"""The inbox's front page, its buttons, and the search over all reviews."""

from contextlib import suppress

from starlette.responses import Response

from reviewd.errors import Cause, Failure, Misuse
from reviewd.guidance.folder import GuidanceFolder
from reviewd.guidance.proposals import Proposals
from reviewd.inbox.habits import Habits
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.inbox.search import matching
from reviewd.inbox.status import InboxSection
from reviewd.records import Record
from reviewd.records.outcome import Stage, Streak
from reviewd.records.proposal import Proposal
from reviewd.stages import tracking
from reviewd.stages.context import StageContext

screen = Screen("Inbox", "/", key="i", count=lambda visit: visit.listing.waiting)

PAGE_SIZE = 50
"""The number of rows on one page of search results."""


class EmptyForm(Record):
    """The form of a button that sends no fields."""


class KeyForm(Record):
    """Names a change by its key."""

    key: str


class UrlForm(Record):
    """Names a pull request by its address."""

    url: str


@screen.get("/")
def inbox(visit: ScreenRequest) -> Response:
    context = visit.context
    return visit.render(
        "inbox.html",
        InboxSection=InboxSection,
        readings=_source_streaks(context),
        habits=Habits.of(visit.listing.entries.values()),
        proposals=open_proposals(visit),
        unguided=not GuidanceFolder(context.home.guidance).own,
    )


@screen.get("/search")
def search(visit: ScreenRequest) -> Response:
    """Lists the changes that match the query. An empty query lists all of them."""
    typed = visit.query.get("q", "").strip()
    rows = matching(visit.listing, typed)
    offset = visit.query.get("from", "")[:9]
    start = int(offset) if offset.isdecimal() else 0
    shown = rows[start : start + PAGE_SIZE]
    return visit.render("search.html", typed=typed, rows=shown, start=start, total=len(rows), step=PAGE_SIZE)


@screen.post("/refresh", EmptyForm)
def refresh(visit: ScreenRequest, _: EmptyForm) -> Toast:
    visit.context.queue.refresh()
    return Toast(message="Reading the sources.")


@screen.post("/review-now", KeyForm)
def review_now(visit: ScreenRequest, form: KeyForm) -> Toast:
    if form.key in visit.listing.items:
        item = visit.context.queue.review_now(form.key)
    elif (entry := visit.listing.entries.get(form.key)) and entry.closed:
        item = tracking.ask_for(visit.context, visit.context.artifacts[form.key].closed() or entry.change)
    else:
        raise Misuse("That change is not in the queue.", fix="Review it with `reviewd review`.", cause=Cause.NOT_FOUND)
    return Toast(message=f"{item.change.label} is {'first in line' if item.wanted else 'already reviewed'}.")


@screen.post("/retry", KeyForm)
def retry(visit: ScreenRequest, form: KeyForm) -> Toast:
    item = visit.context.queue.retry(form.key)
    return Toast(message=f"Trying {item.change.label} again.")


@screen.post("/resume", EmptyForm)
def resume(visit: ScreenRequest, _: EmptyForm) -> Toast:
    visit.context.queue.resume()
    return Toast(message="Trying the paused reviews again.")


@screen.post("/add", UrlForm)
def add(visit: ScreenRequest, form: UrlForm) -> Toast:
    item = tracking.add(visit.context, form.url.strip())
    if not item.wanted and (entry := visit.listing.entries.get(item.key)):
        return Toast(message=f"{item.change.label} is already reviewed.", go=f"/reviews/{entry.folder}")
    return Toast(message=f"{item.change.label} is first in line.", go="/")


def open_proposals(visit: ScreenRequest) -> list[Proposal]:
    """Returns the proposals that await an answer, or none if one is damaged: the guidance page reports that."""
    with suppress(Failure):
        return [proposal for proposal in Proposals(visit.context.home).all() if proposal.open]
    return []


def _source_streaks(context: StageContext) -> dict[str, Streak]:
    """Returns when each source was last read, so that a failing source is not mistaken for one without news."""
    summary = context.outcomes.summary(Stage.DISCOVERY)
    # The summary also holds sources that have been removed from the settings.
    watched = [result.source for result in summary.latest.readings] if summary.latest else []
    return {name: summary.sources[name] for name in watched or summary.sources}
